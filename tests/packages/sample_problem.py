"""A problem to vary: read a number, and print its double."""

HEAD = "problem_format_version: 2025-09\nname: Doubling\nuuid: 0\n"
RIGHT = "print(2 * int(input()))\n"


def except_on(numbers, action):
    return f"n = int(input())\nif n in {tuple(numbers)}:\n    {action}\nelse:\n    print(2 * n)\n"


def wrong_on(*numbers):
    return except_on(numbers, "print(-1)")


def slow_on(*numbers):
    return except_on(numbers, "while True: pass")


def busy_for(seconds):
    return f"import time\nwhile time.process_time() < {seconds}: pass\n{RIGHT}"


def cases(**numbers):
    """`secret__g1__a=4` is the case secret/g1/a, whose input is 4."""
    return {
        f"data/{name.replace('__', '/')}.{extension}": f"{number * factor}\n"
        for name, number in numbers.items()
        for extension, factor in (("in", 1), ("ans", 2))
    }


def checker(body):
    """A Kattis output validator. `body` sees n, answer, output and write(file, text)."""
    return (
        "import sys\n"
        "n, answer = (int(open(path).read()) for path in sys.argv[1:3])\n"
        "output = sys.stdin.buffer.read().decode(errors='replace').strip()\n"
        "def write(name, text):\n"
        "    with open(sys.argv[3] + name, 'w') as file:\n"
        "        file.write(str(text))\n"
        f"{body}\n"
        "sys.exit(42 if output == str(answer) else 43)\n"
    )


def validator(pattern):
    return f"import re, sys\nsys.exit(42 if re.fullmatch(rb'{pattern}', sys.stdin.buffer.read()) else 43)\n"


NO_SECRET = dict.fromkeys(cases(secret__a=0, secret__b=0))
LEGACY = {"problem.yaml": "name: Doubling\n", "statement/problem.en.md": None, "problem_statement/problem.en.tex": "x"}
DOUBLING = {
    "problem.yaml": HEAD,
    "statement/problem.en.md": "Double it.\n",
    "input_validators/positive.py": validator(r"[1-9][0-9]*\n"),
    "submissions/accepted/right.py": RIGHT,
    **cases(sample__1=1, secret__a=2, secret__b=3),
}
