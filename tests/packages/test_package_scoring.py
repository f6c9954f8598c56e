import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_problem import HEAD, LEGACY, NO_SECRET, cases, checker, wrong_on

from pytest_veris.formats.reading import read_package
from pytest_veris.problem import timing
from pytest_veris.problem.cases import ROOT, Case
from pytest_veris.problem.model import Timing
from pytest_veris.problem.scoring import grade, vetted
from pytest_veris.results.case import CaseResult, Verdict

GROUPS = NO_SECRET | cases(secret__g1__a=2, secret__g1__b=3, secret__g2__a=4, secret__g2__b=5, secret__g2__c=6)
MODERN = GROUPS | {
    "problem.yaml": HEAD + "type: scoring\n",
    "data/secret/g1/test_group.yaml": "max_score: 40\n",
    "data/secret/g2/test_group.yaml": "max_score: 60\nscore_aggregation: sum\nrequire_pass: secret/g1\n",
}
SUBTASKS = (LEGACY | GROUPS) | {
    "problem.yaml": "type: scoring\n",
    "data/testdata.yaml": "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample\n",
    "data/secret/testdata.yaml": "grader_flags: first_error accept_if_any_accepted\n",
    "data/secret/g1/testdata.yaml": "on_reject: break\naccept_score: 40\ngrader_flags: min\n",
    "data/secret/g2/testdata.yaml": "accept_score: 20\ngrader_flags: sum\n",
}


def final(root, failing):
    def result_of(test):
        return CaseResult(name=test.name, verdict=failing.get(test.name.removeprefix("secret/"), Verdict.AC))

    overall = grade(read_package(root), result_of, None)[ROOT]
    return overall.verdict, overall.score


@pytest.mark.parametrize(
    ("files", "failing", "expected"),
    [
        (MODERN, {}, ("AC", 100)),
        (MODERN, {"sample/1": Verdict.WA}, ("WA", 100)),
        (MODERN, {"g2/b": Verdict.TLE}, ("TLE", 80)),
        (MODERN, {"g1/b": Verdict.WA}, ("WA", 0)),
        (MODERN | {"data/secret/test_group.yaml": "score_aggregation: min"}, {}, ("AC", 40)),
        (MODERN | {"data/secret/test_group.yaml": "require_pass: [sample]"}, {"sample/1": Verdict.WA}, ("WA", 0)),
        (MODERN | {"data/secret/test_group.yaml": "max_score: 90"}, {}, ("IE", 0)),
        (SUBTASKS, {"sample/1": Verdict.WA}, ("AC", 100)),
        (SUBTASKS, {"g1/b": Verdict.WA, "g2/a": Verdict.RE}, ("WA", 40)),
        (SUBTASKS, {"g2/a": Verdict.RE}, ("AC", 80)),
        (SUBTASKS, {"g2/a": Verdict.IE}, ("IE", 0)),
        (SUBTASKS | {"data/secret/testdata.yaml": "grader_flags: max avg"}, {"g2/a": Verdict.WA}, ("WA", 40)),
        (
            SUBTASKS | {"data/secret/testdata.yaml": "grader_flags: ''"},
            {"g1/a": Verdict.WA, "g2/a": Verdict.RE},
            ("RE", 40),
        ),
        (
            SUBTASKS | {"data/secret/testdata.yaml": "on_reject: break\ngrader_flags: ''"},
            {"g1/b": Verdict.WA},
            ("WA", 0),
        ),
    ],
)
def test_groups_combine(package, files, failing, expected):
    assert final(package(files), failing) == expected


@pytest.mark.parametrize(
    ("rule", "points", "verdict", "score", "multiplier", "is_sound"),
    [
        ("capped", 10, "AC", 10, None, True),
        ("capped", 10, "AC", None, 0.5, True),
        ("capped", 10, "AC", 11, None, False),
        ("capped", 10, "AC", -1, None, False),
        ("capped", 10, "AC", None, 1.5, False),
        ("capped", 10, "AC", 1, 0.5, False),
        ("capped", 10, "WA", 0, None, False),
        ("capped", float("inf"), "AC", None, 1, False),
        ("capped", float("inf"), "AC", 1e9, None, True),
        ("required", 1, "AC", None, None, False),
        ("required", 1, "TLE", None, None, True),
        ("forbidden", 1, "AC", 1, None, False),
        ("ignored", 0, "AC", 5, None, True),
    ],
)
def test_a_checker_keeps_the_rules_for_scores(rule, points, verdict, score, multiplier, is_sound):
    test = Case(name="a", input=None, answer=None, points=points, checker_scores=rule)
    result = CaseResult(name="a", verdict=Verdict(verdict), score=score, score_multiplier=multiplier)
    assert vetted(test, result).verdict == (verdict if is_sound else "IE")


@settings(derandomize=True, database=None)
@given(st.integers(0, 20_000), st.sampled_from([1, 1.3, 2, 5]), st.sampled_from([0.1, 0.25, 1]))
def test_the_derived_limit_is_the_least_that_keeps_the_margin(milliseconds, factor, resolution):
    limit = timing.derive(Timing(below=factor, resolution=resolution), milliseconds / 1000)
    needed = round(milliseconds / 1000 * factor, 9)
    assert limit >= needed
    assert limit == resolution or round(limit - resolution, 9) < needed
    assert timing.off_grid(Timing(limit, resolution=resolution)) is None


def test_demanded_scores_with_a_multiplier(package, verify):
    rules = "partial/a.py: {score: [85, 95], secret/g2: {score: 50}}\npartial/b.py: {score: 100}\n"
    halves = checker("if output == '-1' and n > 3:\n    write('score_multiplier.txt', 0.5)\n    sys.exit(42)")
    solutions = {"submissions/partial/a.py": wrong_on(4), "submissions/partial/b.py": wrong_on(5)}
    package(MODERN | solutions | {"submissions/submissions.yaml": rules, "output_validator/check.py": halves})
    result = verify()
    assert result.failed == {"partial/b.py"}
    assert "should score 100, but scores 90" in result.text


def test_a_custom_grader_with_custom_scores(package, project, verify):
    grader = "import sys\nprint('AC', int(sys.argv[1]) + sum(float(line.split()[1]) for line in sys.stdin))\n"
    package(
        SUBTASKS
        | {
            "problem.yaml": "type: scoring\nvalidation: custom score\n",
            "output_validators/check.py": checker("if output == str(answer): write('score.txt', n)"),
            "data/secret/g2/testdata.yaml": "grading: custom\ngrader_flags: 7\n",
            "graders/bonus.py": grader,
            "submissions/partially_accepted/a.py": wrong_on(5),
        }
    )
    result = verify()
    assert (result.ret, [each["score"] for each in result.solutions.values()]) == (0, [24, 19])
    assert project.judge("p/submissions/partially_accepted/a.py", "--veris-package=p").solution["score"] == 19
    project.write({"p/graders/bonus.py": "print('fine')"})
    assert "the grader gave no verdict and score" in verify().text


def test_a_subtask_with_a_grader_shows_its_points_and_not_the_inner_score(package, project):
    inner = {f"data/secret/g3/inner/1.{kind}": GROUPS[f"data/secret/g1/a.{kind}"] for kind in ("in", "ans")}
    grading = {
        "data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample\n",
        "data/secret/g3/testdata.yaml": "grading: custom\ngrader_flags: 23\nrange: 0 23\n",
        "data/secret/g3/inner/testdata.yaml": "grading: default\ngrader_flags: min\naccept_score: 1000\nrange: 0 1000",
        "graders/scale.py": "import sys\nprint('AC', int(sys.argv[1]) * float(input().split()[1]) / 1000)\n",
    }
    package(SUBTASKS | inner | grading)
    result = project.write({"sol.py": wrong_on(6)}).judge("sol.py", "--veris-data=p")
    result.stdout.fnmatch_lines(["  g3 * AC * 23 of 23"])
    assert "of 1000" not in result.text


def test_one_solution_shows_its_score_by_group(package, project):
    package(MODERN)
    project.write({"sol.py": wrong_on(6)})
    result = project.judge("sol.py", "--veris-data=p", "--html=page.html")
    assert (result.solution["verdict"], result.solution["score"]) == ("WA", 80)
    result.stdout.fnmatch_lines(["  g1 * AC * 40 of 40", "  g2 * WA * 40 of 60"])
    assert "40 of 60" in (project.path / "page.html").read_text("utf-8")
    assert project.judge("sol.py", "--veris-data=p/data/secret/g1").solution["score"] == 40
