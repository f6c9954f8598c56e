"""Looking for holes as a mode: one job for each problem."""

import shlex
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.formats.reading import read_problem
from pytest_veris.modes.mode import Context, Job, Mode, backstop
from pytest_veris.modes.overrides import request_for
from pytest_veris.modes.stress.subject import Subject, for_search, subjects
from pytest_veris.problem.model import Problem
from pytest_veris.results.run import ItemResult

from .inquiry import Inquiry, obstacle


class MutateMode(Mode):
    def __init__(self, context: Context) -> None:
        context = for_search(context)
        super().__init__(context)
        settings = self.settings
        if not settings.solution and not settings.package:
            raise SetupError("There is nothing to mutate. Name a package, or a right solution and its data.")
        if settings.generator_args and not settings.generator:
            raise SetupError("--veris-generator-args needs --veris-generator=PATH.")
        if not settings.solution and (settings.language or settings.flags or settings.debug or settings.grader):
            raise SetupError("The options that say how a solution is built need one: --veris-solution=PATH.")
        found = list(self._subjects())
        reasons = [obstacle(subject.problem, context) for subject in found]
        if all(reasons):
            raise SetupError(f"{context.label(found[0].seen_at)} cannot be searched for holes: {reasons[0]}.")
        for subject, reason in zip(found, reasons, strict=True):
            label, timeout = context.label(subject.seen_at), backstop(settings.mutate or 60)
            if reason:
                self.run.left_out.setdefault(f"Not searched for holes, as {reason}", []).append(label)
                skip = partial(ItemResult.of_text, "skipped", reason)
                self.jobs.append(Job(group=label, name="holes", work=skip))
            else:
                inquiry = Inquiry(subject, context, partial(self._read_again, subject), self._closing_command(label))
                self.jobs.append(Job(group=label, name="holes", work=inquiry.run, timeout=timeout))
        named = (settings.generator, settings.reference, settings.validator, settings.package, settings.data)
        self.run.inputs += [str(path) for path in (*named, *settings.solution) if path]

    def record(self, job: Job, result: ItemResult) -> None:
        self.run.holes += filter(None, [result.holes])
        self.run.notes += result.warnings

    def _subjects(self) -> Iterator[Subject]:
        for subject in subjects(self.context):
            # A stress test does without cases, and so overlooks their faults.
            whole = subject.problem.whole or read_problem(request_for(self.context))
            yield replace(subject, problem=replace(subject.problem, errors=whole.errors, scoring=whole.scoring))

    def _read_again(self, subject: Subject) -> Problem:
        return next(each.problem for each in self._subjects() if each.seen_at == subject.seen_at)

    def _closing_command(self, label: str) -> str:
        if self.settings.solution or self.settings.validator or self.settings.checker or self.settings.skip_language:
            return "the same command, with --veris-close-holes in place of --veris-mutate"
        return shlex.join(["veris", label, "--close-holes"])
