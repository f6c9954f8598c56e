"""Jobs as pytest's nodes."""

import os
import re
import traceback
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

import pytest

from pytest_veris.errors import JudgeError, SetupError
from pytest_veris.modes.mode import Job
from pytest_veris.report.style import Style
from pytest_veris.report.terminal.failure import explain
from pytest_veris.results.run import ItemResult
from pytest_veris.text import quoted

# `--lf` loses ids that hold the first two, and pytest-html takes the next three for markup.
TROUBLESOME = re.compile(r"[\[:\\<&]|%(?=[0-9A-F]{2})|[^ -~]")


def id_part(name: str) -> str:
    def encode(found: re.Match[str]) -> str:
        is_harmless = not found[0].isascii() and found[0].isprintable()
        return found[0] if is_harmless else quote(found[0], safe="", errors="surrogateescape")

    return TROUBLESOME.sub(encode, name)


def group_id(group: str, config: pytest.Config) -> str:
    """Like a test file's, it is relative to pytest's root folder, so that `--lf` works from anywhere below that."""
    path = Path(os.path.normpath(config.invocation_params.dir / group))
    is_moved = config.invocation_params.dir != config.rootpath and path.is_relative_to(config.rootpath)
    return id_part(path.relative_to(config.rootpath).as_posix() if is_moved else group)


def keyword(*names: str) -> str:
    """-k matches parts of names, so `student_1` finds `student_10` too. This word finds one group or item alone."""
    return "[" + "::".join(re.sub(r"[^\w.+/-]", "_", name) for name in names) + "]"


class JobGroup(pytest.Collector):
    """The jobs of one solution, package or student."""

    def __init__(self, *, jobs: list[Job], interrupt: Callable[[], None], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._jobs, self.interrupt = jobs, interrupt
        self.extra_keyword_matches.add(keyword(jobs[0].group))

    def collect(self) -> Iterator[pytest.Item]:
        marks = {each: pytest.mark.timeout(each, func_only=False) for each in {job.timeout for job in self._jobs}}
        for job in self._jobs:
            item = JobItem.from_parent(self, name=id_part(job.name), job=job)
            item.add_marker(marks[job.timeout])
            if self.config.option.keyword:
                item.extra_keyword_matches.add(keyword(job.group, job.name))
            yield item


class JobItem(pytest.Item):
    """The work is the set-up, since pytest counts a failure there as an error. The test is whether it passed."""

    parent: JobGroup

    def __init__(self, *, job: Job, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.job = job
        self.result: ItemResult | None = None

    def setup(self) -> None:
        result = self.result = self._work()
        if verdict := result.verdict:
            self.user_properties.append(("verdict", str(verdict)))
        if case := result.case:
            self.user_properties += [("time", round(case.time, 6)), ("memory", case.memory)]
        if result.outcome == "skipped":
            pytest.skip(quoted(result.message))
        if result.outcome == "error":
            pytest.fail(quoted(result.headline), pytrace=False)

    def runtest(self) -> None:
        if self.result and self.result.outcome == "failed":
            pytest.fail(quoted(self.result.headline), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        is_ours = self.result and self.result.outcome != "passed"
        return Failure(self.result, Style()) if self.result and is_ours else super().repr_failure(excinfo, style)

    @cached_property
    def location(self) -> tuple[str, int, str]:
        """As pytest's own, which would work out a relative path for each item."""
        return self.nodeid.partition("::")[0], 0, self.reportinfo()[2]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath / self.nodeid.partition("::")[0], 0, f"{id_part(self.job.group)}: {self.name}"

    def _work(self) -> ItemResult:
        try:
            return self.job.work()
        except SetupError as error:
            return ItemResult.of_text("error", error)
        except (JudgeError, OSError) as error:
            return ItemResult.of_text("error", f"IE: {error}")
        except pytest.fail.Exception as error:
            self.parent.interrupt()
            return ItemResult.of_text("error", f"IE: the judge gave up waiting ({error})")
        except Exception as error:
            return ItemResult.of_text("error", f"IE: a fault in veris: {error!r}\n{traceback.format_exc()}")


class Failure:
    """Stands where pytest expects a traceback."""

    def __init__(self, result: ItemResult, style: Style) -> None:
        self._result, self._style = result, style
        self.reprcrash = _Crash(message=quoted(result.headline)[:500])

    def __str__(self) -> str:
        return "\n".join(explain(self._result, Style()))

    def toterminal(self, writer: Any) -> None:
        for line in [*explain(self._result, self._style), ""]:
            writer.line(line)


class _Crash(SimpleNamespace):
    def __str__(self) -> str:
        return str(self.message)


class ItemResults(dict[str, ItemResult]):
    """By node id, in the order in which they came."""

    def __init__(self, jobs: list[Job], config: pytest.Config) -> None:
        super().__init__()
        groups = {group: group_id(group, config) for group in {job.group for job in jobs}}
        self.jobs = {f"{groups[job.group]}::{id_part(job.name)}": job for job in jobs}

    def carried_by(self, report: pytest.TestReport) -> ItemResult | None:
        return self.get(report.nodeid) if has_outcome(report) else None


def has_outcome(report: pytest.TestReport) -> bool:
    """Of an item's three reports, one has."""
    return report.when == "call" or (report.when == "setup" and not report.passed)
