"""What the page says, where no browser is needed to tell."""

import html
import json
import re

import pytest
from report import pages

from pytest_veris import options
from pytest_veris.judge.build.languages import Languages
from pytest_veris.report.html.overview import overview
from pytest_veris.report.html.views import ShownItem
from pytest_veris.report.packages import margins
from pytest_veris.results.case import Build, CaseResult, Evidence, Excerpt, Verdict
from pytest_veris.results.package import Bound, PackageResult, TimeLimit
from pytest_veris.results.run import ItemResult, RunResult
from pytest_veris.results.solution import SolutionResult

PASSED, SKIPPED = ItemResult(outcome="passed"), ItemResult(outcome="skipped")


def answer(page):
    state, text = re.search(r'class="answer (\w+)".*?<h1>(.*?)</h1>', page, re.DOTALL).groups()
    return state, html.unescape(re.sub("<.*?>", "", text))


def judged(verdicts, final, solutions=1, more=(), other_tests=None, **fields):
    given = Excerpt(b"a long input\n" * 200, 2600)
    cases = [CaseResult(name=str(n), verdict=x, evidence=Evidence(input=given)) for n, x in enumerate(verdicts, 1)]
    fields |= {"case_names": [x.name for x in cases], "results": {x.name: x for x in cases}, "verdict": final}
    run = RunResult(is_judging=True)
    run.solutions = [SolutionResult(path=f"{n}.py", complete=bool(final), **fields) for n in range(solutions)]
    items = [ShownItem(each.path, x.name, ItemResult.of_case(each.path, x)) for each in run.solutions for x in cases]
    return overview(run, options.SOLUTION, [*items, *more], other_tests or {})


def test_only_a_full_run_without_a_failure_is_green():
    right, error = [Verdict.AC], ShownItem("0.py", "(data)", ItemResult.of_text("error", "IE: 2.in has no answer"))
    assert answer(judged(right, Verdict.AC)) == ("pass", "Accepted")
    assert answer(judged(right, Verdict.AC, solutions=3)) == ("pass", "All 3 solutions are accepted")
    assert answer(judged(right, None)) == ("skip", "Partial run: no case has failed")
    assert answer(judged([Verdict.AC, Verdict.RE], None)) == ("fail", "Runtime error on case 2")
    assert answer(judged([Verdict.UNCHECKED], Verdict.UNCHECKED))[0] == "doubt"
    assert answer(judged(right, Verdict.AC, more=[error])) == ("fail", "The run failed")
    assert answer(judged(right, Verdict.AC, other_tests={"t": True})) == ("fail", "Accepted, but other tests failed")
    assert answer(judged([], None)) == ("skip", "Nothing was judged")


@pytest.mark.parametrize(
    ("result", "said"),
    [
        (PASSED, ("pass", "The package is sound")),
        (ItemResult(outcome="passed", warnings=["w"]), ("doubt", "The package is sound, with warnings")),
        (SKIPPED, ("doubt", "The package is only partly checked")),
        (None, ("doubt", "The package is only partly checked")),
        (ItemResult.of_failed_build("a.c", Build(ok=False)), ("fail", "The package is not sound")),
    ],
)
def test_whether_a_package_is_sound(result, said):
    items = [ShownItem("p", "configuration", PASSED), ShownItem("p", "a.c", result)]
    assert answer(overview(RunResult(), options.PACKAGE, items, {})) == said


def test_the_page_holds_a_file_once_and_every_case_has_a_cell():
    page = judged([Verdict.AC] * 1999 + [Verdict.RE], Verdict.RE, solutions=2)
    assert page.count("a long input") == 200 and len(page) < 4000 * 150
    assert page.count('<a class="AC"') == 2 * 1999 and page.count('<a class="RE"') == 2


@pytest.mark.parametrize(("verdict", "title"), [(Verdict.AC, "slowest accepted"), (Verdict.WA, "slowest in time")])
def test_a_wrong_submission_is_not_called_the_slowest_accepted(verdict, title):
    package = PackageResult(path="p", format="2023-07", is_scored=False, outline=[], time_limit=TimeLimit(1, "given"))
    package.submissions = [SolutionResult(path="p/a.c", name="a.c", verdict=verdict)]
    package.slowest_accepted = Bound("a.c", CaseResult(name="1", verdict=Verdict.AC, time=0.1), 2)
    assert [row[0] for row in margins(package)] == [title]


def test_a_debug_headline_is_a_whole_sentence(tmp_path):
    said = (
        "Error: attempt to subscript container with out-of-bounds index 7, but \ncontainer only holds 3 elements.\n\nOb"
    )
    (tmp_path / "a.cpp").touch()
    assert Languages().of(tmp_path / "a.cpp").crash_in(said).endswith("7, but container only holds 3 elements.")


def test_the_rerun_command_after_lf_in_another_folder(tmp_path):
    check = "def check(given, output, answer): return False"
    files = {"pytest.ini": "", "sol.sh": "echo 0", "sub/check.py": check, **pages.cases({1: ("", "1"), 2: ("", "1")})}
    pages.write(tmp_path, files)
    pages.run(tmp_path, "--veris-solution=sol.sh", "--veris-data=data")
    pages.publish(tmp_path / "sub", "--lf", "--veris-checker=check.py")
    data = json.loads(re.search('id="veris-data">(.*?)</script>', (tmp_path / "sub/page.html").read_text("utf-8"))[1])
    body = "".join(data["html"][part] for part in data["views"][1][-1])
    rerun = pages.run(tmp_path / "sub", html.unescape(re.search("<code>(cd .*?)</code>", body)[1]))
    assert "sol.sh::2 - WA: the checker rejects" in rerun and " 1 failed, 1 deselected" in rerun
