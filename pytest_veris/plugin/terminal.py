"""The terminal while veris runs: progress in place of pytest's dots, failures, and the final verdict."""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import pytest
from msgspec.structs import replace

from pytest_veris.modes.mode import Mode
from pytest_veris.report.style import Style
from pytest_veris.report.summary import grounds, tally, times
from pytest_veris.report.terminal import grid
from pytest_veris.report.terminal.accounts import grounds_lines, unchecked_lines
from pytest_veris.report.terminal.conclusion import conclusion_lines, decided_line
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.solution import SolutionResult
from pytest_veris.text import plural, seconds, size, visible

from .items import Failure, ItemResults, JobItem

if TYPE_CHECKING:
    from rich.live import Live

FAILURES_IN_FULL = 3
MOST_GRIDS = 8
WARNING_LINES = 12
SECONDS_BETWEEN_LOG_LINES = 30
SECONDS_OF_A_QUICK_RUN = 2


class Terminal:
    """It is also the mode's console."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._is_shown = self._reporter is not None and not hasattr(config, "workerinput")
        self._is_screen = self._is_shown and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._live: Live | None = None
        self.can_ask = self._is_shown and sys.stdout.isatty() and self._has_keyboard()
        writer = config.get_terminal_writer() if self._is_shown else None
        has_unicode = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
        self._style = Style(writer.fullwidth, writer.hasmarkup, has_unicode) if writer else Style()
        self._progress = ""
        self._is_drawing = self._has_grids = False
        self._unprinted: list[SolutionResult] = []
        self._logged = time.monotonic()
        self._has_ended = False
        self._began = self._logged
        self._is_foretold: dict[str, bool] = {}
        """Of each solution that has failed a case."""

    @property
    def _reporter(self) -> Any:
        return self._config.pluginmanager.get_plugin("terminalreporter")

    @property
    def _is_shared(self) -> bool:
        """A plugin such as pytest-sugar has replaced the reporter. It draws while items run, and we draw afterwards."""
        return type(self._reporter).__module__ != "_pytest.terminal"

    def attach(self, mode: Mode, results: ItemResults, is_filtered: bool) -> None:
        self._mode, self._results = mode, results
        self._foretells = mode.run.is_judging and not is_filtered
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
        is_collected = bool(session.items)  # under xdist, the workers collect
        has_own_tests = self._mode.context.has_own_tests
        has_own_tests &= not is_collected or not all(isinstance(item, JobItem) for item in session.items)
        self._is_drawing = self._reporter.verbosity == 0 and not self._config.option.collectonly and not has_own_tests
        if not self._is_drawing:
            return (yield)
        self._session, self._has_grids = session, True
        run = self._mode.run
        is_long = run.is_contest and len(run.solutions) > MOST_GRIDS
        self._unprinted = [each for each in run.solutions if each.case_names] if run.is_judging and not is_long else []
        if self._is_shared:
            self._is_drawing = False
            try:
                return (yield)
            finally:
                self._print([""])
                self._finish_drawing()
        self._reporter.showfspath = False
        self._print([""])
        with ExitStack() as stack:
            stack.callback(self._finish_drawing)
            if self._is_screen and not self._config.option.usepdb:
                # While an item runs, pytest points the usual descriptor at a file.
                stream = stack.enter_context(
                    open(os.dup(sys.stdout.fileno()), "w", encoding=sys.stdout.encoding, errors="replace")
                )
                self._live = _live(stream, self._draw)
                stack.callback(self._live.stop)
                self._live.start()
            return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not (result := self._results.carried_by(report)):
            return
        if report.failed and result.outcome != "passed":
            report.longrepr = Failure(result, self._style)  # type: ignore[assignment]
        if self._foretells and result.case and result.solution in self._mode.solutions:  # a package has none there
            self._foretell(self._mode.solutions[result.solution], result.case)
        if self._is_drawing:
            self._advance()

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        status = yield
        if self._is_drawing:
            return status[0], "", ""
        result = self._results.carried_by(report) if self._reporter.verbosity > 0 and not self._has_ended else None
        if result and (case := result.case) and isinstance(status[2], str):
            return status[0], status[1], f"{status[2]} {case.verdict} {seconds(case.time)}, {size(case.memory)}"
        return status

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self) -> Generator[None, None, None]:
        """Of many failures the first few are shown in full. pytest's short summary then gives every one a line."""
        option, stats = self._config.option, self._reporter.stats
        failures, style = [*stats.get("error", []), *stats.get("failed", [])], option.tbstyle
        self._has_ended = True
        if (
            style != "no"
            and not self._is_shared
            and self._reporter.verbosity < 2
            and len(shown := self._worth_showing(failures)) < len(failures)
        ):
            option.tbstyle = "no"
            self._reporter.write_sep("=", "FAILURES")
            for report in shown:
                self._reporter.write_sep("_", report.head_line, red=True, bold=True)
                report.toterminal(self._config.get_terminal_writer())
                self._print([f"{title}\n{text}" for title, text in report.sections])
        yield
        option.tbstyle = style
        if not option.collectonly:
            run, verbosity = self._mode.run, self._reporter.verbosity
            if verbosity > 0 or not (self._has_grids or run.is_contest or verbosity):
                self._print([*grounds_lines(run, self._style, with_commands=verbosity > 0)])
            most = FAILURES_IN_FULL * (style != "no" and not run.is_contest)
            self._print([*unchecked_lines(run, self._style, most)])
            self._print(["", *conclusion_lines(self._mode.run, self._style)])

    def _worth_showing(self, reports: list[Any]) -> list[Any]:
        """The user's own tests, and the first of ours; among those, each solution's first failure has priority."""
        ours = [report.nodeid for report in reports if report.nodeid in self._results]
        firsts: dict[str, str] = {}
        for node in ours:
            firsts.setdefault(self._results.jobs[node].group, node)
        shown = list(dict.fromkeys([*firsts.values(), *ours]))[:FAILURES_IN_FULL]
        return [report for report in reports if report.nodeid in shown or report.nodeid not in self._results]

    def _foretell(self, solution: SolutionResult, case: CaseResult) -> None:
        """Give the final verdict as soon as it is decided, unless the run may well be over in a moment."""
        if case.verdict.is_failure:
            self._is_foretold.setdefault(solution.path, False)
        is_slow = case.verdict is Verdict.TLE or time.monotonic() - self._began > SECONDS_OF_A_QUICK_RUN
        if is_slow and self._is_foretold.get(solution.path) is False and (line := decided_line(solution, self._style)):
            self._is_foretold[solution.path] = True
            self._print([line])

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
        lines = [grid.heading(solution, self._style), self._style.dim(self._style.join(*grounds(solution)))]
        if solution.build and solution.build.ok:
            lines += map(self._style.dim, visible(solution.build.output).splitlines()[:WARNING_LINES])
        if solution.results:
            lines += grid.rows(solution, self._style)
        self._print([*lines, ""] if self._unprinted else lines)

    def _draw(self) -> list[str]:
        if not (waiting := self._unprinted[:]):
            return [self._status()]
        solution = next((each for each in waiting if each.results), waiting[0])
        solution = replace(solution, results=dict(solution.results))  # this is another thread
        figures = self._style.join(tally(solution), *times(solution)) if solution.results else ""
        return [grid.heading(solution, self._style), *grid.rows(solution, self._style), figures]

    def _status(self) -> str:
        failed = self._session.testsfailed
        done = f"{len(self._results):,} of {plural(self._session.testscollected, 'item')} done"
        return visible(self._progress) or self._style.join(done, f"{failed:,} failed" if failed else "")

    def _print(self, lines: list[str]) -> None:
        if not self._is_shown:
            return
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        with self._without_live():
            for line in lines:
                self._reporter.write_line(line.encode(encoding, "backslashreplace").decode(encoding))
            self._reporter.flush()

    @contextmanager
    def _without_live(self) -> Iterator[None]:
        """Take it off the screen, so that lasting lines can be printed in its place."""
        if not self._live or not self._live.is_started:
            yield
            return
        self._live.stop()
        try:
            yield
        finally:
            self._live.start(refresh=True)

    @contextmanager
    def _uncaptured(self) -> Iterator[None]:
        capture: Any = self._config.pluginmanager.get_plugin("capturemanager")
        with self._without_live():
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


def _live(stream: TextIO, draw: Callable[[], list[str]]) -> "Live":
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    return Live(
        console=Console(file=stream, force_terminal=True, color_system="256"),
        get_renderable=lambda: Text.from_ansi("\n".join(draw()), no_wrap=True, overflow="crop"),
        refresh_per_second=8,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )


def _is_finished(solution: SolutionResult) -> bool:
    return len(solution.results) == len(solution.case_names) or bool(solution.build and not solution.build.ok)
