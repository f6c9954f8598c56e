"""The contest's limit, time factors, flags, and what a filtered run leaves alone."""

import pytest
from sample_problem import HEAD, LEGACY, RIGHT, busy_for, cases, slow_on

ONE_CASE = dict.fromkeys(cases(sample__1=0, secret__b=0))


def test_a_package_is_verified_at_its_contests_limit(package, verify):
    package(LEGACY | ONE_CASE | {".timelimit": "0.2\n", "submissions/accepted/a.py": busy_for(0.3)}, folder="c/slow")
    package(LEGACY | ONE_CASE | {".timelimit": "0.4\n", "submissions/accepted/a.py": busy_for(0.21)}, folder="c/near")
    result = verify(path="c")
    near, slow = result.report["packages"]
    assert (near["time_limit"], slow["time_limit"]) == (0.4, 0.2)
    assert [each["path"] for each in result.report["solutions"] if not each["expected"]] == [
        "c/slow/submissions/accepted/a.py"
    ]
    assert result.failed == {"accepted/a.py"}
    assert any("the limit of 0.4 s should be at least 2 times" in warning for warning in near["warnings"])


def test_margins_use_the_time_factor_and_the_matrix_names_the_python(package, project, verify):
    limits = "limits: {time_limit: 0.2, time_resolution: 0.1}\n"
    package(ONE_CASE | {"problem.yaml": HEAD + limits, "submissions/accepted/right.py": busy_for(0.25)})
    project.write({"table.toml": "[python]\ntime_factor = 10\n"})
    result = verify("--veris-languages=table.toml")
    assert (result.ret, result.solutions["accepted/right.py"]["time_limit"]) == (0, 2)
    assert result.package["interpreters"]["accepted/right.py"].lower().startswith("python")
    result.stdout.fnmatch_lines(["*accepted/right.py (?ython*)*AC*", "*slowest accepted*(time factor 10)*x under*"])


@pytest.mark.needs("g++")
def test_flags_for_one_submission(package, verify):
    old = '#include <cstdio>\nint main() throw(int) { int n; scanf("%d", &n); printf("%d\\n", 2 * n); }\n'
    package({"submissions/accepted/old.cpp": old})
    assert "--veris-flags-for=accepted/old.cpp:FLAGS" in verify("-k", "old").text
    assert verify("--veris-flags-for=p/*/old.cpp:-std=gnu++14", "-k", "old").ret == 0
    assert "no program is called old.cpp" in verify("--veris-flags-for=old.cpp:-O1").text


def test_submissions_that_are_left_out_do_not_run(package, project, verify):
    log = project.path / "log"
    package({"submissions/time_limit_exceeded/a.py": f"open({str(log)!r}, 'w')\n{slow_on(1)}"})
    result = verify("-k", "not time_limit_exceeded")
    assert (result.ret, result.parseoutcomes()["skipped"], log.exists()) == (0, 1, False)


def test_collecting_derives_no_limit(package, project):
    log = project.path / "log"
    package({"submissions/accepted/right.py": f"open({str(log)!r}, 'w')\n{RIGHT}"})
    project.write({"sol.py": RIGHT})
    assert (project.run("--veris-package=p", "--veris-solution=sol.py", "--collect-only").ret, log.exists()) == (
        0,
        False,
    )
