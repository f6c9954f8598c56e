import random
import sys

import pytest

from pytest_veris.shrink.splitting import split_tests

SUMS = "total = 0\nfor _ in range(int(input())):\n    input()\n    a = [*map(int, input().split())]\n    {}\n"
TESTS = "4\n2\n0 0\n3\n1 2 3\n4\n5 -9 7 8\n1\n6\n"
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="the samplers and the flush are tested on Linux")


def test_inputs_are_split_into_the_tests_they_were_made_of(monkeypatch):
    monkeypatch.setattr("pytest_veris.shrink.splitting.SECONDS", 600)
    for seed in range(8):
        draw = random.Random(seed).randint

        def graph(draw=draw):
            nodes, edges = draw(2, 9), draw(1, 6)
            return b"%d %d\n" % (nodes, edges) + b"".join(b"%d %d\n" % (draw(1, 9), draw(1, 9)) for _ in range(edges))

        files = [[graph() for _ in range(draw(2, 7))] for _ in range(3)]
        texts = [b"%d\n" % len(tests) + b"".join(tests) for tests in files]
        assert split_tests(texts[0], texts[1:]) == files[0]
    assert split_tests(b"3\n1 2 3\n", []) == []


def test_the_failing_one_of_t_tests_is_named(project):
    bodies = {
        "wrong.py": "print(sum(map(abs, a)))",
        "stale.py": "total += sum(a); print(total)",
        "crash.py": "print(sum(a)); a[1]",
    }
    project.write({name: SUMS.format(body) for name, body in bodies.items()}).cases({"1": (TESTS, "0\n6\n11\n6\n")})
    result = project.judge("wrong.py", "--veris-solution=stale.py", "--veris-solution=crash.py", "--veris-data=data")
    wrong, stale, crash = (each["cases"][0]["clues"]["test"] for each in result.report["solutions"])
    alone = {"input": "1\n4\n5 -9 7 8\n", "expected": "11\n", "output": "29\n", "fails_alone": True}
    assert wrong == {"number": 3, "count": 4, "line": 6, **alone}
    assert [(each["number"], each["fails_alone"]) for each in (stale, crash)] == [(3, False), (4, True)]
    assert "Test 3 of 4 is the first to fail" in result.text and "Alone it passes" in result.text


def test_a_list_is_not_taken_for_tests(project):
    source = "print(*sorted((input() for _ in range(int(input())))), sep='\\n')"
    project.write({"sol.py": source}).cases({"1": ("3\n9\n10\n8\n", "8\n9\n10\n")})
    result = project.judge("sol.py")
    assert result.verdicts == {"data/1": "WA"} and "first to fail" not in result.text


@ON_LINUX
@pytest.mark.needs("g++", "addr2line")
def test_a_debug_build_tells_all(project):
    source = """\
        #include <iostream>
        int main() {
            std::ios::sync_with_stdio(false);
            std::cin.tie(nullptr);
            int n, unused, *nowhere = nullptr;
            std::cin >> n;
        #ifdef LOCAL
            std::cerr << "n is " << n << "\\n";
        #endif
            std::cout << "so far\\n";
            if (n == 2) for (volatile unsigned i = 0;;) i = i + 1;
            if (n == 3) return *nowhere;
            if (n == 4) throw 4;
        }
    """
    project.write({"sol.cpp": source}).cases({str(n): (f"{n}\n", "so far\n") for n in (1, 2, 3, 4)})
    result = project.judge("sol.cpp", "--veris-data=data", "--veris-debug", "--veris-time-limit=0.4")
    assert [*result.verdicts.values()] == ["AC", "TLE", "RE", "RE"]
    assert "unused variable" in result.text and "n is 1" in result.text
    assert [line["number"] for line in result.cases["2"]["clues"]["profile"]["lines"]] == [11]
    assert [project.veris("show", case, "output").stdout for case in "34"] == [b"so far\n"] * 2


@ON_LINUX
def test_where_pythons_time_went(project):
    source = "def slow(a):\n    return sorted(a)\nwhile True:\n    slow(range(50000))\n"
    project.write({"sol.py": source}).cases({"1": ("1\n", "1\n")})
    result = project.judge("sol.py", "--veris-debug", "--veris-time-limit=0.4")
    assert result.cases["data/1"]["clues"]["profile"]["lines"][0]["number"] == 2
    assert "sol.py, line 2: return sorted(a)" in result.text


def test_any_failing_case_is_shrunk(project):
    numbers = [[random.Random(n * 50 + i).randint(-99, 99) for i in range(n)] for n in (40, 3, 5, 7)]
    project.cases({len(a): (f"{len(a)}\n{' '.join(map(str, a))}\n", f"{sum(a)}\n") for a in numbers})
    reading = "input()\na = [*map(int, input().split())]\n"
    project.write({"sol.py": reading + "print(sum(a[:3]))", "brute.py": reading + "print(sum(a))"})
    assert b"nothing to shrink" in project.veris("shrink", "data/3").stdout
    done = project.veris("shrink", "40")
    (saved,) = project.path.glob("stress/*.in")
    assert done.returncode == 1 and saved.read_text().startswith("4\n") and len(saved.read_text().split()) == 5
    project.write({"brute.py": reading + "print(sum(a[:3]))"})
    assert b"the reference brute.py disagrees with" in project.veris("shrink", "40").stdout


def test_the_items_of_one_test_are_not_taken_for_tests(project):
    sums = "total = 0\nfor i in range(int(input())):\n    total += int(input())\n    print(total % 10)"
    project.write({"sol.py": sums, "1.in": "4\n3\n4\n5\n6\n", "1.ans": "3\n7\n12\n18\n"})
    result = project.judge("sol.py")
    assert result.verdicts == {"1": "WA"} and "first to fail" not in result.text


def test_a_numbered_output_is_shown_as_it_is_alone(project):
    numbered = "for i in range(int(input())):\n    print(f'Case #{i + 1}:', min(int(input()), 6))"
    project.write({"sol.py": numbered, "1.in": "2\n1\n7\n", "1.ans": "Case #1: 1\nCase #2: 7\n"})
    assert "output    Case #1: 6" in project.judge("sol.py").text
