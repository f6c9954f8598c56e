"""An answer beside an output, as the page and the terminal lay it out."""

import random
import re

import pytest

from pytest_veris.judge import excerpts
from pytest_veris.judge.check import DiffChecker, EpsilonChecker, TokenChecker
from pytest_veris.judge.check.showing import shown_parts
from pytest_veris.problem.cases import Case
from pytest_veris.report.diff import side_by_side
from pytest_veris.report.html.panels import case_fragments
from pytest_veris.report.style import Style
from pytest_veris.report.terminal.failure import explain, explain_case
from pytest_veris.results.case import Build, CaseResult, Decision, Evidence, Verdict
from pytest_veris.results.run import ItemResult
from pytest_veris.skeleton.matching import mismatch
from pytest_veris.skeleton.model import SkeletonTest

NUMBERS = b"".join(b"%d\n" % number for number in range(1, 31))
MANY = b"".join(b"%d\n" % number for number in range(1, 3001))


class Rejecting:
    """Like a checker program, it names no place."""

    def check(self, case, output):
        return Decision(Verdict.WA, "no")


class Exact:
    """A skeleton's exact_match."""

    def check(self, case, output):
        return Decision(Verdict.WA, excerpts=excerpts.at_difference(case.answer.read_bytes(), output.read_bytes()))


@pytest.fixture
def judged(tmp_path):
    def judge(checker, answer, output, given=b""):
        for name, data in {"in": given, "ans": answer, "out": output}.items():
            (tmp_path / name).write_bytes(data)
        case = Case(name="1", input=tmp_path / "in", answer=tmp_path / "ans")
        decision = checker.check(case, tmp_path / "out")
        shown = dict(zip(("answer", "output"), shown_parts(case, tmp_path / "out", decision), strict=True))
        evidence = Evidence(input=excerpts.start_of(case.input), input_path="in", output_path="out", **shown)
        return CaseResult(name="1", verdict=decision.verdict, message=decision.message, evidence=evidence)

    return judge


def differences(case):
    """The rows that differ, with brackets around what is marked, and None for a missing line."""

    def drawn(line):
        return line and "".join(f"[{piece.text}]" if piece.is_marked else piece.text for piece in line.pieces)

    return [tuple(map(drawn, row)) for row in side_by_side(case.evidence.answer, case.evidence.output) if row.differs]


def page(case):
    return "".join(case_fragments(case, lambda part: f"(get {part})"))


def terminal(case):
    return "\n".join(explain_case(case, Style(), "a.py"))


@pytest.mark.parametrize("checker", [TokenChecker(), DiffChecker(), EpsilonChecker(), Rejecting(), Exact()])
@pytest.mark.parametrize("answer", [NUMBERS, MANY], ids=["small", "large"])
def test_a_missing_or_extra_line_is_one_row(judged, checker, answer):
    shorter = judged(checker, answer, answer.replace(b"\n20\n", b"\n"))
    assert differences(shorter) == [("[20]", None)]
    assert "missing line" in page(shorter) and "(missing line)" in terminal(shorter)
    assert differences(judged(checker, answer, answer.replace(b"\n20\n", b"\ndebug\n20\n"))) == [(None, "[debug]")]


@pytest.mark.parametrize(
    ("checker", "answer", "output", "rows"),
    [
        (TokenChecker(), b"1 2 3 4 5\n6\n", b"1 3 4 5\n6\n", [("1 [2] 3 4 5", "1 []3 4 5")]),
        (TokenChecker(), b"1 2 3\n4 5\n", b"1 2\n4 5\n", [("1 2 [3]", "1 2[]")]),
        (TokenChecker(), b"1 2 3\n", b"1 2\n", [("1 2 [3]", "1 2[]")]),
        (TokenChecker(), b"1 2 3\n", b"1\n2\n4\n", [("1 2 [3]", "[4]")]),
        (TokenChecker(), b"1\n\n2\n\n3\n", b"9\n2\n3\n", [("[1]", "[9]")]),
        (TokenChecker(), b"a\nb\nc\nd\n", b"a\nc\nx\n", [("[b]", None), ("[d]", "[x]")]),
        (TokenChecker(), b"1\n2\n", b"", [("[1]", None), ("[2]", None)]),
        (EpsilonChecker(), b"0.5\n1.5\n2.5\n3.5\n", b"0.50\n2.500\n3.500\n", [("[1.5]", None)]),
        (DiffChecker(), b"a\n", b"a\n\n", [(None, "[]")]),
        (DiffChecker(), b"a\n\nb\nc\n", b"a\nb\nc\n", [("[]", None)]),
        (DiffChecker(), b"a b\n", b"a b \n", [("a b[]", "a b[ ]")]),
        (Rejecting(), NUMBERS, NUMBERS.replace(b"20", b"x"), [("[20]", "[x]")]),
        (Rejecting(), MANY, MANY.replace(b"2000", b"x"), [("[2000]", "[x]")]),
        (Rejecting(), b"0.5\n1\n", b"0.5000\n2\n", [("[1]", "[2]")]),
        (Exact(), NUMBERS, NUMBERS.replace(b"17", b"17 "), [(r"17[\n]", "17[ ]")]),
        (Exact(), MANY, MANY.replace(b"2000", b"2000 "), [(r"2000[\n]", "2000[ ]")]),
        (Exact(), b"a\n", b"a", [(r"a[\n]", "a[]")]),
        (Exact(), b"a\nb\nc\nd\n", b"x\nb\ny\n", [("[a]", "[x]"), ("[c]", "[y]"), ("[d]", None)]),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_is_marked(judged, checker, answer, output, rows):
    assert differences(judged(checker, answer, output)) == rows


def test_runs_of_yes_and_no_are_not_shifted(judged):
    rng = random.Random(1)
    for count in (40, 3000):
        answer, output = (b"".join(rng.choices([b"YES\n", b"NO\n"], k=count)) for _ in range(2))
        assert all(None not in row for row in differences(judged(TokenChecker(), answer, output)))


@pytest.mark.parametrize("checker", [TokenChecker(), DiffChecker(), Exact()])
def test_every_rejection_shows_a_difference_and_every_line(judged, checker):
    rng = random.Random(2)
    words = [b"a", b"b", b"1", b" ", b" ", b"\n", b"\n", b"\n", "é".encode(), b"\0"]
    for _ in range(250):
        answer = rng.choices(words, k=rng.randrange(12))
        place = rng.randrange(len(answer) + 1)
        output = answer[:place] + rng.choices(words, k=rng.randrange(3)) + answer[place + rng.randrange(3) :]
        texts = b"".join(answer), b"".join(output)
        if texts[0] != texts[1] and (case := judged(checker, *texts)).verdict is Verdict.WA:
            rows = side_by_side(case.evidence.answer, case.evidence.output)
            assert any(row.differs for row in rows), texts
            for side, text in enumerate(texts):
                assert [row[side].data.removesuffix(b"\n") for row in rows if row[side]] == text.splitlines(), texts


def test_equal_files_are_one_panel(judged):
    case = judged(Rejecting(), NUMBERS, NUMBERS)
    assert page(case).count("<li>20<") == 1 and "The expected output is the same." in page(case)
    assert terminal(case).count("│ 20") == 1


def test_a_checker_program_is_not_said_to_have_marked_anything(judged):
    assert "A checker judged this" in page(judged(Rejecting(), b"1\n", b"2\n"))
    assert "A checker judged this" not in page(judged(TokenChecker(), b"1\n", b"2\n"))


def test_small_files_are_whole_and_large_ones_say_how_to_get_the_rest(judged):
    small = judged(TokenChecker(), NUMBERS, NUMBERS.replace(b"20", b"x"), given=NUMBERS)
    assert len(re.findall(r"[>│] ?30\b(?!<td)", page(small))) == terminal(small).count("│ 30") == 3
    assert "left out" not in page(small) and "veris show" not in terminal(small)
    large = judged(TokenChecker(), MANY, MANY.replace(b"2000", b"x"), given=MANY)
    for words in ("the start of 14 KiB", "13 KiB are left out. (get input)", "lines 1,994 to 2,017", "(get output)"):
        assert words in page(large)
    assert "veris show a.py::1 input" in terminal(large) and "veris show a.py::1 output" in terminal(large)


@pytest.mark.parametrize("checker", [TokenChecker(), DiffChecker(), Exact()])
@pytest.mark.parametrize("shift", range(3))
def test_no_cut_splits_a_character(judged, checker, shift):
    answer = ("x" * shift + "語" * 2000 + "-" * shift + "a" + "-" * shift + "語" * 2000).encode()
    case = judged(checker, answer, answer.replace(b"a", b"b"), given=answer)
    assert "\\x" not in page(case) + terminal(case)


def test_a_nul_does_not_look_like_a_backslash_and_a_zero(judged):
    case = judged(TokenChecker(), b"\\0\n", b"\0\n")
    assert case.message == r"token 1: expected \\0, got \0"
    assert r"<mark>\0</mark>" in page(case) and r"<mark><u>\0</u></mark>" in page(case)


def test_a_compilers_tabs_are_layout():
    result = ItemResult.of_failed_build("A.java", Build(ok=False, output="A.java:2: error\r\n\tint x\r\n"))
    assert "    int x" in explain(result, Style())


def test_no_badge_repeats_its_initial():
    assert [Style().badge(Verdict[name]) for name in ("CE", "OLE", "MLE", "WA")] == ["CE", "OLE", "MLE", "✗ WA"]


def test_a_long_exact_match_names_the_line():
    check = SkeletonTest("t", "sh", output_match=NUMBERS.decode(), exact_match=True)
    said = r"line 17 of the output should be exactly '17\n', but is '17 \n': only the whitespace differs"
    assert mismatch(check, NUMBERS.decode().replace("17", "17 ")) == said


def test_the_terminal_wraps_a_small_inputs_long_line(judged):
    shown = terminal(judged(TokenChecker(), b"1\n", b"2\n", given=NUMBERS.replace(b"\n", b"000 ")))
    assert re.findall(r"(\d+)000", shown) == NUMBERS.decode().split() and "veris show" not in shown
