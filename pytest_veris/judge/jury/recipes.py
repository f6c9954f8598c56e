"""Making cases by their recipes, in parallel and into the cache, and holding the files on disk against them."""

import hashlib
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.files.cache import digest
from pytest_veris.judge.build import Program
from pytest_veris.judge.environment import Environment
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.run.scheduler import as_done
from pytest_veris.problem.cases import Case, Code, Recipe, Words
from pytest_veris.problem.model import Problem
from pytest_veris.text import some

from .generation import ANSWERED, compiled, generate, generated_input, make_answer

PRINTED = ".printed"
MOST_RERUNS = 5
"""Of each generator."""
Made = dict[str, Path]
"""A case's files, by extension."""

STALE_INPUT = "these inputs differ from the generated ones (delete them, run `veris generate`, or seed the generator)"
STALE_ANSWER = "these answers differ from the generated ones, but are used anyway"
WRONG_HASH = "these files do not have the hash that the package records"


class Call(Struct, frozen=True):
    """One run of a generator, which may write the files of many cases."""

    generator: Code
    attempts: tuple[Words, ...]
    stdin: Path | None
    answers: bool


class Generated(Struct):
    cases: list[Case]
    made: dict[str, Made] = {}
    """By the name of the case."""
    errors: list[str] = []
    warnings: list[str] = []


class Generation:
    """One batch of cases. It waits for tasks, so it is for one thread that is none."""

    def __init__(
        self,
        problem: Problem,
        environment: Environment,
        build: Callable[[Code, bool], Future[Program]],
        answering: Callable[[], Judge],
    ) -> None:
        self._problem, self._environment, self._build, self._answering = problem, environment, build, answering
        self._runs: dict[Call, Future[Path]] = {}
        self._reruns: dict[Call, Future[Path]] = {}
        self._errors: dict[str, list[str]] = defaultdict(list)
        self._warnings: dict[str, list[str]] = defaultdict(list)

    def run(self, cases: list[Case], compares: bool) -> Generated:
        """Raises SetupError or JudgeError if a case can neither be made nor is on disk."""
        recipes = {case.name: recipe for case in cases if (recipe := self._recipe(case))}
        started: dict[object, Future[Made]] = {}
        making: list[tuple[Case, Future[Made]]] = []
        try:
            self._start(recipes.values())
            for case in cases:
                if recipe := recipes.get(case.name):
                    same = (recipe, case.args, case.files)  # as a case is in each group that includes it
                    started[same] = started.get(same) or self._finish(recipe, case)
                    making.append((case, started[same]))
            made = {case.name: self._result(case, future) for case, future in making}
            self._compare_reruns()
        finally:
            for futures in (self._runs, self._reruns, started):
                for future in futures.values():
                    future.cancel()
        ready = [self._ready(case, made[case.name], compares) if made.get(case.name) else case for case in cases]
        return Generated(ready, made, _listed(self._errors), _listed(self._warnings))

    def _recipe(self, case: Case) -> Recipe | None:
        if case.recipe or case.answer or not self._problem.answerer:
            return case.recipe
        return Recipe(given=((".in", case.input),), answerer=self._problem.answerer)

    def _start(self, recipes: Iterable[Recipe]) -> None:
        """A generator's calls are queued as soon as it is built."""
        calls: dict[Future[Program], dict[Call, Recipe]] = defaultdict(dict)
        answerers = []
        for recipe in recipes:
            if recipe.generator:
                calls[self._build(recipe.generator, False)][_call(recipe)] = recipe
            if recipe.answerer and ".ans" not in dict(recipe.given):
                answerers.append(recipe.answerer)
        for answerer in answerers:
            self._build(answerer, True)
        submit = self._environment.scheduler.submit
        for building in as_done(calls):
            self._runs |= {call: submit(self._generate, building, call) for call in calls[building]}
            # Arguments that differ in more than numbers may choose other code, which may forget the seed.
            kinds: dict[str, Call] = {}
            for call in (call for call, recipe in calls[building].items() if not recipe.hashes):
                kinds.setdefault(re.sub(r"[-+.\d]", "", " ".join(call.attempts[0])), call)
            for call in islice(kinds.values(), MOST_RERUNS):
                self._reruns[call] = submit(self._generate, building, call, "again")

    def _generate(self, building: Future[Program], call: Call, attempt: str = "") -> Path:
        generator, stdin, answers = compiled(building.result()), call.stdin, call.answers

        def run(args: Words) -> Path:
            return self._cached(
                (generator.build.fingerprint, args, attempt, stdin and self._environment.content(stdin), answers),
                lambda folder: generate(
                    self._environment, generator, args, folder, folder / PRINTED, stdin=stdin, answers=answers
                ),
            )

        for args in call.attempts[:-1]:
            with suppress(JudgeError):
                return run(args)
        return run(call.attempts[-1])

    def _finish(self, recipe: Recipe, case: Case) -> Future[Made]:
        """Waits for the input, and queues the answer."""
        done: Future[Made] = Future()
        try:
            made = self._gather(recipe, case.name)
            if recipe.answerer and ".in" in made and ".ans" not in made:
                main = compiled(self._build(recipe.answerer, True).result())
                return self._environment.scheduler.submit(self._answer, self._answering(), main, case, made)
            done.set_result({".ans": self._file_of("")} | made if recipe.empty_answer else made)
        except (SetupError, JudgeError) as error:
            done.set_exception(error)
        return done

    def _gather(self, recipe: Recipe, name: str) -> Made:
        made: Made = {}
        if recipe.generator:
            folder = self._runs[_call(recipe)].result()
            if recipe.stem:
                made = {path.name.removeprefix(recipe.stem): path for path in folder.glob(f"{recipe.stem}.*")}
            if ".yaml" in made and b"args" in made[".yaml"].read_bytes():
                raise SetupError(f"{name}: arguments in a .yaml file that a generator writes are not supported.")
            made[".in"] = generated_input(recipe, folder, folder / PRINTED)
            made |= {".ans": folder / ANSWERED} if recipe.answers_on_stderr else {}
        return made | {kind: each if isinstance(each, Path) else self._file_of(each) for kind, each in recipe.given}

    def _file_of(self, text: str) -> Path:
        return self._cached(text, lambda folder: (folder / PRINTED).write_bytes(text.encode())) / PRINTED

    def _answer(self, judge: Judge, main: Program, case: Case, made: Made) -> Made:
        case, problem = replace(case, input=made[".in"], answer=None), self._problem
        contents = [path and self._environment.content(path) for path in (case.input, case.files)]
        rules = (problem.input_file, problem.output_file, problem.passes, problem.cleans_inputs)
        interactor = problem.interactor and self._build(problem.interactor, False).result().build.fingerprint
        folder = self._cached(
            (main.build.fingerprint, contents, case.args, rules, interactor),
            lambda folder: make_answer(judge, main, case, folder / PRINTED, "main solution"),
        )
        return made | {".ans": folder / PRINTED}

    def _cached(self, depends_on: object, fill: Callable[[Path], object]) -> Path:
        if not self._environment.is_rejudging:
            return self._environment.cache.folder(digest("generated", depends_on), fill)
        (folder := self._environment.scratch.path()).mkdir()
        fill(folder)
        return folder

    def _result(self, case: Case, making: Future[Made]) -> Made:
        try:
            made = making.result()
        except (SetupError, JudgeError) as error:
            if not (case.answer and case.input.is_file()):
                raise
            self._errors[f"{error}\nThese cases are used as they are on disk"].append(case.name)
            return {}
        links = case.recipe.links if case.recipe else ()
        return made | {link: made[target] for link, target in links if target in made}

    def _compare_reruns(self) -> None:
        for call, rerun in self._reruns.items():
            if not (self._runs[call].exception() or rerun.exception()):
                first, second = (self._contents(each.result()) for each in (self._runs[call], rerun))
                if first != second:
                    text = "these generators give different data on each run (seed them from arguments)"
                    self._errors[text].append(shlex.join([call.generator.path.name, *call.attempts[0]]))

    def _contents(self, folder: Path) -> list[str]:
        return [self._environment.content(path) for path in (folder / PRINTED, *sorted(folder.glob("[!.]*")))]

    def _ready(self, case: Case, made: Made, compares: bool) -> Case:
        """The answer on disk stands if its input does, so that the main solution is judged against it."""
        if ".in" not in made:
            return case
        recipe, content, answer = case.recipe or Recipe(), self._environment.content, made.get(".ans")
        if compares and case.input.is_file() and content(case.input) != content(made[".in"]):
            self._errors[STALE_INPUT].append(case.name)
        elif compares and case.answer and answer and content(case.answer) != content(answer):
            self._warnings[STALE_ANSWER].append(case.name)
            answer = case.answer
        for kind, expected in recipe.hashes:
            with open(made[kind], "rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                    self._errors[WRONG_HASH].append(case.name + kind)
        for kind, pattern in recipe.patterns:
            if kind not in made or not re.search(pattern, made[kind].read_text("utf-8", "replace"), re.M | re.S):
                self._warnings[f"these files have no match for {pattern!r}"].append(case.name + kind)
        answer = answer or case.answer
        shown = case.shown_output and made.get(".out", answer)
        return replace(case, input=made[".in"], answer=answer, shown_output=shown)


def _call(recipe: Recipe) -> Call:
    assert recipe.generator
    return Call(recipe.generator, (recipe.args, *recipe.retries), recipe.stdin, recipe.answers_on_stderr)


def _listed(findings: dict[str, list[str]]) -> list[str]:
    return [f"{text}: {some(names)}" for text, names in findings.items()]
