"""The terminal while veris runs: progress in place of pytest's dots, failures, and the final verdict."""

import os
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

from ..judge.results import SolutionResult
from ..judge.visible import visible
from ..report import grid
from ..report.live import Live
from ..report.style import Style, plural, seconds, size
from ..report.summary import tally, times
from ..suites.suite import Suite
from .reports import Failure, Findings

FAILURES_IN_FULL = 3
WARNING_LINES = 12
SECONDS_BETWEEN_LOG_LINES = 30


class Terminal:
    """It is also the suite's console."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._reporter: Any = config.pluginmanager.get_plugin("terminalreporter")
        self._is_shown = self._reporter is not None and not hasattr(config, "workerinput")
        self._is_screen = self._is_shown and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._live: Live | None = None
        self.can_ask = self._is_shown and sys.stdout.isatty() and self._has_keyboard()
        writer = config.get_terminal_writer() if self._is_shown else None
        has_unicode = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
        self._style = Style(writer.fullwidth, writer.hasmarkup, has_unicode) if writer else Style()
        self._progress = ""
        self._is_drawing = False
        self._unprinted: list[SolutionResult] = []
        self._logged = time.monotonic()
        self._held_back: dict[str, list[Any]] = {}

    def attach(self, suite: Suite, findings: Findings) -> None:
        self._suite, self._findings = suite, findings
        if self._is_shown:
            self._config.pluginmanager.register(self, "veris-terminal")

    def say(self, text: str) -> None:
        with self._uncaptured():
            self._print(visible(text).splitlines())

    def ask(self, prompt: str) -> str:
        with self._uncaptured():
            self._reporter.ensure_newline()
            return input(visible(prompt))

    def progress(self, text: str) -> None:
        self._progress = text

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        has_own_tests = self._suite.context.has_own_tests
        self._is_drawing = self._reporter.verbosity == 0 and not self._config.option.collectonly and not has_own_tests
        if not self._is_drawing:
            return (yield)
        self._session = session
        self._reporter.showfspath = False
        self._unprinted = list(self._suite.run.solutions) if self._suite.shows_grid else []
        self._print([""])
        with ExitStack() as stack:
            stack.callback(self._finish_drawing)
            if self._is_screen and not self._config.option.usepdb:
                # While an item runs, pytest points the usual descriptor at a file.
                stream = stack.enter_context(
                    open(os.dup(sys.stdout.fileno()), "w", encoding=sys.stdout.encoding, errors="replace")
                )
                self._live = Live(stream, self._draw)
                stack.callback(self._live.stop)
            return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not (finding := self._findings.carried_by(report)):
            return
        if report.failed:
            report.longrepr = Failure(finding, self._style)  # type: ignore[assignment]
        if self._is_drawing:
            self._advance()

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        status = yield
        if self._is_drawing:
            return status[0], "", ""
        finding = self._findings.carried_by(report) if self._reporter.verbosity > 0 and not self._held_back else None
        if finding and (case := finding.case) and isinstance(status[2], str):
            return status[0], status[1], f"{status[2]} {case.verdict} {seconds(case.time)}, {size(case.memory)}"
        return status

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self) -> Generator[None, None, None]:
        """The first few failures are shown in full. pytest's short summary then gives every one a line."""
        stats = self._reporter.stats
        self._held_back = {kind: stats.get(kind, []) for kind in ("failed", "error")}
        for kind, reports in self._held_back.items():
            if reports and self._reporter.verbosity < 2:
                stats[kind] = self._worth_showing(reports)
        yield
        if not self._config.option.collectonly:
            notes = [self._style.paint(f"note: {visible(note)}", "33") for note in self._suite.run.notes]
            self._print(["", *notes, *self._suite.summary(self._style)])

    @pytest.hookimpl(tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_after_failures(self) -> None:
        self._reporter.stats.update({kind: reports for kind, reports in self._held_back.items() if reports})

    def _worth_showing(self, reports: list[Any]) -> list[Any]:
        """The user's own tests, and the first of ours; among those, each solution's first failure has priority."""
        ours = [report for report in reports if report.nodeid in self._findings]
        firsts = list({self._findings.jobs[report.nodeid].group: report for report in ours[::-1]}.values())[::-1]
        shown = list(dict.fromkeys(report.nodeid for report in firsts + ours))[:FAILURES_IN_FULL]
        return [report for report in reports if report.nodeid in shown or report.nodeid not in self._findings]

    def _advance(self) -> None:
        while self._unprinted and _is_finished(self._unprinted[0]):
            self._print_grid(self._unprinted.pop(0))
        if not self._live and time.monotonic() - self._logged > SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            self._print([self._status()])

    def _finish_drawing(self) -> None:
        self._live, self._is_drawing = None, False
        for solution in self._unprinted:
            if solution.results or solution.build:
                self._print_grid(solution)

    def _print_grid(self, solution: SolutionResult) -> None:
        lines = [grid.heading(solution, self._style)]
        if solution.build and solution.build.ok:
            lines += map(self._style.dim, visible(solution.build.output).splitlines()[:WARNING_LINES])
        if solution.results:
            lines += grid.rows(solution, self._style)
        self._print([*lines, ""] if self._unprinted else lines)

    def _draw(self) -> list[str]:
        if not (waiting := self._unprinted[:]):
            return [self._status()]
        solution = self._suite.snapshot(next((each for each in waiting if each.results), waiting[0]))
        figures = self._style.join(tally(solution), *times(solution)) if solution.results else ""
        return [grid.heading(solution, self._style), *grid.rows(solution, self._style), figures]

    def _status(self) -> str:
        failed = self._session.testsfailed
        done = f"{len(self._findings):,} of {plural(self._session.testscollected, 'item')} done"
        return visible(self._progress) or self._style.join(done, f"{failed:,} failed" if failed else "")

    def _print(self, lines: list[str]) -> None:
        if not self._is_shown:
            return
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        with self._live.hidden() if self._live else ExitStack():
            for line in lines:
                self._reporter.write_line(line.encode(encoding, "backslashreplace").decode(encoding))
            self._reporter.flush()

    @contextmanager
    def _uncaptured(self) -> Iterator[None]:
        capture: Any = self._config.pluginmanager.get_plugin("capturemanager")
        with self._live.hidden() if self._live else ExitStack():
            if capture is None:
                yield
                return
            with capture.global_and_fixture_disabled():
                capture.suspend_global_capture(in_=True)
                try:
                    yield
                finally:
                    capture.resume_global_capture()
                    capture.suspend_global_capture(in_=False)

    def _has_keyboard(self) -> bool:
        with self._uncaptured():
            return sys.stdin is not None and sys.stdin.isatty()


def _is_finished(solution: SolutionResult) -> bool:
    return len(solution.results) == len(solution.case_names) or bool(solution.build and not solution.build.ok)
