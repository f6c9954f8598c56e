"""Making the inputs and answers that a standard Polygon package leaves out. They go to the cache."""

import shlex
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ..judge import cleaning
from ..judge.build import Program
from ..judge.cache import digest
from ..judge.causes import describe_exit
from ..judge.checkers import NoChecker
from ..judge.errors import SetupError
from ..judge.judging import Judge
from ..judge.results import Verdict
from .bench import TOOL_LIMITS, Bench, case_of
from .model import Recipe, Test

PRINTED = ".printed"


class Generation:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._workshop = bench, bench.workshop

    def complete(self, tests: list[Test]) -> list[Test]:
        bench = self._bench
        # One run of a generator may write the files of many tests.
        runs = list(dict.fromkeys(replace(test.recipe, file=None) for test in tests if test.recipe))
        for recipe in runs:
            bench.build(recipe.generator)
        generators = {recipe.generator: bench.tool(recipe.generator) for recipe in runs}
        folders = dict(
            zip(runs, bench.map(lambda run: self._generate(generators[run.generator], run), runs), strict=True)
        )
        tests = [replace(test, input=_generated(test, folders)) if test.recipe else test for test in tests]
        tests = bench.map(self.cleaned, tests)
        if all(test.answer for test in tests):
            return tests
        if not bench.package.answerer:
            raise SetupError("The package has no answers, and no solution tagged main to make them.")
        main, problem = bench.tool(bench.package.answerer, is_submission=True), bench.problem()
        limits = replace(problem.limits, time=TOOL_LIMITS.time)
        judge, judged_by = (
            Judge(self._workshop, replace(problem, checker=NoChecker(), limits=limits)),
            bench.judged_by(),
        )
        return bench.map(lambda test: test if test.answer else self._answered(test, main, judge, judged_by), tests)

    def cleaned(self, test: Test) -> Test:
        """Polygon stores tests with CRLF, which a validator that is built here rejects."""
        return replace(test, input=self._clean(test.input), answer=test.answer and self._clean(test.answer))

    def _clean(self, path: Path) -> Path:
        def write(folder: Path) -> None:
            with open(folder / path.name, "wb") as file:
                file.writelines(cleaning.cleaned(path))

        return (
            path if cleaning.is_clean(path) else self._made((path.name, self._bench.content(path)), write) / path.name
        )

    def _generate(self, generator: Program, recipe: Recipe) -> Path:
        def write(folder: Path) -> None:
            command = self._workshop.command(generator, folder, TOOL_LIMITS, recipe.args, stdout=folder / PRINTED)
            if not (run := self._workshop.runner.run(command)).succeeded:
                line = shlex.join([recipe.generator.path.stem, *recipe.args])
                why = f"it passed its {run.stopped_by} limit" if run.stopped_by else describe_exit(run, generator)
                raise SetupError(f"The generator failed on `{line}`: {why}\n{run.stderr.decode(errors='replace')}")

        return self._made((generator.build.fingerprint, recipe.args), write)

    def _answered(self, test: Test, main: Program, judge: Judge, judged_by: list[str]) -> Test:
        def write(folder: Path) -> None:
            result = judge.judge(main, case_of(test), save_output=folder / "answer")
            if result.verdict is not Verdict.AC:
                raise SetupError(f"The main solution made no answer to {test.name}: {result.verdict}, {result.message}")

        files = (judge.problem.input_file, judge.problem.output_file)
        folder = self._made((main.build.fingerprint, judged_by, files, self._bench.content(test.input)), write)
        return replace(test, answer=folder / "answer")

    def _made(self, parts: object, write: Callable[[Path], None]) -> Path:
        cache, key = self._workshop.cache, digest("polygon", parts)
        if self._bench.is_rejudging:
            (folder := self._workshop.scratch.path()).mkdir()
            write(folder)
            return folder
        if entry := cache.find(key):
            return entry
        with cache.draft() as draft:
            write(draft)
            return cache.publish(draft, key)


def _generated(test: Test, folders: dict[Recipe, Path]) -> Path:
    assert test.recipe
    folder, name = folders[replace(test.recipe, file=None)], test.recipe.file
    if name is None:
        return folder / PRINTED
    for path in sorted(folder.iterdir()):
        if path.name.lstrip("0") == name.lstrip("0"):
            return path
    raise SetupError(f"{test.recipe.generator.path.name} did not write the file {name}, which is test {test.name}.")
