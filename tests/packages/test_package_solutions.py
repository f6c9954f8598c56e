import shutil

import pytest
from sample_problem import HEAD, RIGHT

LENIENT = {
    "problem.yaml": HEAD + "limits: {time_limit: 3}\n",
    "data/secret/test_group.yaml": "output_validator_args: [float_absolute_tolerance, 0.1]\n",
    "submissions/accepted/other.scala": "",
}


def test_the_packages_settings_apply_unless_an_option_replaces_them(package, project):
    package(LENIENT)
    project.write({"sol.py": "print(2 * int(input()) + 0.05)\n"})
    result = project.judge("sol.py", "--veris-data=p/data")
    assert result.verdicts == {"sample/1": "WA", "secret/a": "AC", "secret/b": "AC"}
    assert result.solution["time_limit"] == 3
    assert "p is a problem package (2025-09), so its settings apply" in result.text
    result = project.judge("sol.py", "--veris-data=p/data/secret", "--veris-checker=token", "--veris-time-limit=2")
    assert (result.verdicts, result.solution["time_limit"]) == ({"a": "WA", "b": "WA"}, 2)
    assert project.judge("sol.py", "--veris-package=p", "--veris-data-regex=b").verdicts == {"secret/b": "AC"}


def test_a_zip_with_a_derived_limit(package, project):
    shutil.make_archive(project.path / "p", "zip", package())
    project.write({"sol.py": RIGHT})
    result = project.judge("sol.py", "--veris-data=p.zip")
    assert (result.solution["verdict"], result.solution["time_limit"]) == ("AC", 1)
    assert "derived from 1 submission" in result.text


def test_domjudges_file_gives_the_limit(package, project):
    package({".timelimit": b"2.5\r\n"})
    project.write({"sol.py": RIGHT})
    assert project.judge("sol.py", "--veris-data=p").solution["time_limit"] == 2.5


def test_constants_leave_a_contestants_code_alone(package, project):
    package({"problem.yaml": HEAD + "constants: {n: 5}\nlimits: {time_limit: 1}\n"})
    project.write({"sol.py": f"assert len('{{{{n}}}}') == 5\n{RIGHT}"})
    assert project.judge("sol.py", "--veris-package=p").solution["verdict"] == "AC"


@pytest.mark.parametrize("options", [["--veris-package=."], ["--veris-package=p", "--veris-data=q/data"]])
def test_it_has_to_be_clear_which_package_is_meant(package, project, options):
    package(), package(folder="q"), project.write({"sol.py": RIGHT})
    assert project.judge("sol.py", *options).ret == pytest.ExitCode.USAGE_ERROR
