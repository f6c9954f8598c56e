import pytest
from sample_problem import DOUBLING


@pytest.fixture
def package(project):
    """Writes a sound 2025-09 package into `p`, with changes. None leaves out a file."""

    def write(changes=(), folder="p"):
        files = DOUBLING | dict(changes)
        project.write({f"{folder}/{name}": content for name, content in files.items() if content is not None})
        return project.path / folder

    return write


@pytest.fixture
def verify(project):
    """As `project.run`, with `failed` (item names), `solutions` (by submission) and `package` (from the report)."""

    def run(*args, path="p"):
        result = project.run(f"--veris-package={path}", "--veris-json=report.json", "-rfE", *args)
        lines = [line.split()[1] for line in result.outlines if line.startswith(("FAILED ", "ERROR "))]
        result.failed = {line.partition("::")[2] for line in lines}
        report = result.report or {"solutions": [], "packages": []}
        result.solutions = {each["path"].rpartition("submissions/")[2]: each for each in report["solutions"]}
        result.package = next(iter(report["packages"]), None)
        return result

    return run
