"""One sound package, and each way to break it. The problem: split n into two positive parts."""

import random
import re

import pytest
from sample_problem import HEAD, RIGHT, cases, validator

from pytest_veris.judge.jury import bounds
from pytest_veris.modes.verify.audits import damage
from pytest_veris.report.packages import bounds as bounds_row

VALIDATOR = """\
import sys
text = sys.stdin.buffer.read()
n, most = int(text.split()[0]), 300
if "--constraints_file" in sys.argv:
    print("place n", int(n == 1), int(n == most), n, n, 1, most, file=open(sys.argv[-1], "w"))
sys.exit(42 + (n > most or text != b"%d x\\n" % n))
"""
CHECKER = """\
import sys
n, answer = int(open(sys.argv[1]).read().split()[0]), open(sys.argv[2], "rb").read()
output = sys.stdin.buffer.read()
words = output.split()
is_split = len(words) == 2 and all(word.isdigit() and int(word) for word in words) and sum(map(int, words)) == n
if is_split and answer.split() == [b"impossible"]:
    sys.exit("the jury's answer is wrong")
sys.exit(42 if is_split or words == answer.split() == [b"impossible"] else 43)
"""
SOLUTION = "n = int(input().split()[0])\nprint(*[1, n - 1] if n > 1 else ['impossible'])\n"


def split(name, n):
    return {f"data/{name}.in": f"{n} x\n", f"data/{name}.ans": f"1 {n - 1}\n" if n > 1 else "impossible\n"}


def judging(verdict):
    return {"output_validator/check.py": CHECKER[: CHECKER.index("is_split")] + f"sys.exit(42 if {verdict} else 43)\n"}


SAMPLE, SECRET = split("sample/1", 5), split("secret/one", 1) | split("secret/most", 300)
CUSTOM = {"output_validator/check.py": CHECKER}
SOUND = {
    "problem.yaml": HEAD + "limits: {time_limit: 9}\n",
    "statement/problem.en.md": "Split it.\n",
    "input_validators/v.py": VALIDATOR,
    "submissions/accepted/right.py": SOLUTION,
    **SAMPLE,
    **SECRET,
}
# What is changed, the item that fails by default if there is one, and what is said.
BREAKAGES = {
    "impossible": (CUSTOM | {"data/secret/most.ans": "impossible\n"}, "accepted/right.py", "jury's answer is wrong"),
    "newline": ({"data/secret/most.in": "300 x"}, "validator/v.py", "an input has no final newline: secret/most"),
    "beyond": (split("secret/over", 301), "validator/v.py", "v.py rejects 1 input: secret/over"),
    "crlf": ({"data/secret/one.in": b"1 x\r\n"}, "validator/v.py", "an input has carriage returns: secret/one"),
    "passes": ({"submissions/wrong_answer/a.py": SOLUTION}, "wrong_answer/a.py", "should get WA, but passes"),
    "rejected": (CUSTOM | {"data/secret/most.ans": "1 1\n"}, None, "rejects some answers as outputs: secret/most"),
    "anything": (judging("True"), "checker", "a program that prints nothing would pass"),
    "mark": (
        CUSTOM | {"data/secret/most.ans": b"\xef\xbb\xbf1 299\r\n"},
        None,
        "an answer has a byte-order mark: secret/most.*an answer has carriage returns",
    ),
    "no-secret": (dict.fromkeys(SECRET), "data", "there is no secret case"),
    "lax": ({"input_validators/v.py": "raise SystemExit(42)"}, None, 'sample/1 with nothing at all: ""'),
    "spaces": (
        {"input_validators/v.py": validator(r"[0-9]+ +x\n")},
        None,
        r'with a leading zero: "05 x\\n".*with a double space: "5  x\\n"',
    ),
    "equal": (split("secret/same", 300), None, "secret/most = secret/same"),
    "garbage": (
        judging("words[: len(answer.split())] == answer.split()"),
        None,
        r'accepts 2 damaged outputs\n.* a word after the end: "1 4\\ngarbage\\n"',
    ),
    "answers": ({"answer_validators/a.py": "raise SystemExit(43)"}, "answer-validator/a.py", "rejects 3 answers"),
    "no-sample": (dict.fromkeys(SAMPLE), None, "there is no sample"),
    "sample-only": (
        {"submissions/wrong_answer/a.py": SOLUTION + "if n == 5: print(0)\n"},
        None,
        "a.py passes every secret case, and is caught only by sample/1",
    ),
    "bound": (
        {"input_validators/v.py": VALIDATOR.replace("300", "3000")},
        None,
        r"no case reaches these bounds of v.py: n \(upper\)",
    ),
    "zip": (judging("all(a == b for a, b in zip(words, answer.split()))"), "checker", "prints nothing would pass"),
    "bytes": (judging("output == answer"), None, 'rejects 4 harmless changes\n.* no final newline: "1 4"'),
}


def failures(result):
    return {line.split()[1] for line in result.outlines if line.startswith(("FAILED ", "ERROR "))}


def test_every_breakage_is_caught_and_the_sound_package_is_not(project, verify):
    sound = CUSTOM | {"answer_validators/a.py": validator(r"(impossible|[1-9][0-9]* [1-9][0-9]*)\n")}
    for name, changes in {"sound": sound, **{name: each[0] for name, each in BREAKAGES.items()}}.items():
        project.write({f"c/{name}/{path}": text for path, text in (SOUND | changes).items() if text is not None})
    project.write({"quick.toml": '[python]\nflags = "-S"\n'})  # it is started a thousand times
    result = verify("--veris-languages=quick.toml", "--html=page.html", path="c")
    packages = {each["path"].removeprefix("c/"): each for each in result.report["packages"]}
    assert failures(result) == {f"c/{name}::{item}" for name, (_, item, _) in BREAKAGES.items() if item}
    assert packages["sound"]["warnings"] == []
    for name, (_, item, said) in BREAKAGES.items():
        assert re.search(said, result.text if item else "\n".join(packages[name]["warnings"]), re.DOTALL), name

    [variable] = packages["bound"]["bounds"]["validator/v.py"]
    assert (variable["high"], variable["largest"], variable["reaches_high"]) == (3000, 300, False)
    result.stdout.fnmatch_lines(["  n  *1 to 3,000  1 to 300  *the upper bound is not reached"])
    assert "1 to 3,000" in (project.path / "page.html").read_text("utf-8")

    strict = verify("--veris-languages=quick.toml", "--veris-strict", path="c")
    assert {each.partition("::")[0] for each in failures(strict)} == {f"c/{name}" for name in BREAKAGES}


def test_a_second_run_starts_neither_the_validator_nor_the_checker(project, verify):
    log = project.path / "log"
    note = f"open({str(log)!r}, 'a').write('x')\n"
    programs = {"input_validators/v.py": note + VALIDATOR, "output_validator/check.py": note + CHECKER}
    project.write({f"p/{path}": text for path, text in (SOUND | programs).items()})
    first = verify()
    log.unlink()
    assert (verify().package["bounds"], log.exists()) == (first.package["bounds"], False)


def test_what_is_meant_draws_no_warning(package, project, verify):
    """A linked case, a sample among the secret cases, and a sample that a rule names."""
    root = package(
        cases(secret__again=1)
        | {
            "submissions/submissions.yaml": "wrong_answer/a.py: {sample: {required: [WA]}}\n",
            "submissions/wrong_answer/a.py": "import sys\nprint(0) if sys.argv[1:] else " + RIGHT,
            "data/sample/1.yaml": "args: [x]\n",
        }
    )
    for extension in (".in", ".ans"):
        (root / f"data/secret/link{extension}").symlink_to(f"a{extension}")
    assert verify("--veris-strict").ret == 0


def test_testlibs_report_and_subtasks():
    report = (
        '"k": max-value-hit\n"n": min-value-hit{}\nconstant-bounds "k": 0 ?\nconstant-bounds "n": 1 {}\nvariable "n"\n'
    )
    reports = [
        (("small",), report.format(" max-value-hit", 10).encode()),
        (("large",), report.format("", 1000).encode()),
    ]
    assert list(map(bounds_row, bounds.variables("--testOverviewLogFileName", reports))) == [
        ("k", "0 to ?", "?", "the lower bound is not reached"),
        ("n", "1 to 1,000", "1 to ?", "the upper bound is not reached"),
    ]
    assert bounds.variables("--constraints_file", [((), b"\xff\nnot a report\n")]) == []


@pytest.mark.parametrize("seed", range(3))
def test_respacing_keeps_the_tokens_and_every_other_change_shows(seed):
    rng = random.Random(seed)
    for _ in range(50):
        rows = [rng.choices(["0", "7", "-12", "300", "ab"], k=rng.randint(1, 4)) for _ in range(rng.randint(1, 4))]
        text = "".join(" ".join(row) + "\n" for row in rows).encode()
        assert all(change.apply(text).split() == text.split() for change in damage.RESPACED)
        for change in (damage.EMPTIED, *damage.LOST):
            copy = change.apply(text)
            assert len(text.split()) == 1 if copy is None else len(copy.split()) != len(text.split())
        for copy in filter(None, (change.apply(text) for change in damage.MISSPELT)):
            assert (len(copy), len(copy.split())) == (len(text) + 1, len(text.split()))
