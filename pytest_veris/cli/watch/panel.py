"""The lines under a run: the chosen case, the keys, and whichever part of that case is asked for."""

import shlex
import sys

from pytest_veris.cli.show import show, terminal_style
from pytest_veris.errors import SetupError
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.results.naming import labels
from pytest_veris.results.run import RunResult
from pytest_veris.text import quoted, size, visible

PARTS = {"i": "input", "o": "output", "e": "expected", "s": "stderr", "d": "diff"}
HELP = (
    (*PARTS.items(), ("n p 1-9", "choose a case")),
    (("r", "rerun it"), ("f", "rerun the failing"), ("a", "rejudge all"), ("q", "quit")),
    (("+", "add a case"), ("=", "accept its output as the answer")),
)
CLEAR_SCREEN, CLEAR_LINE = "\x1b[H\x1b[2J", "\r\x1b[K"
LONGEST_SHOWN = 20_000
NONE = -1


class Panel:
    def __init__(self) -> None:
        self._cases: dict[int, CaseResult] = {}
        self._number = NONE
        self._digits = ""
        self._is_screen = sys.stdout.isatty()

    @property
    def case(self) -> CaseResult | None:
        return self._cases.get(self._number)

    def clear(self) -> None:
        print(CLEAR_SCREEN if self._is_screen else "\n", end="", flush=True)

    def open(self, run: RunResult, keeps_choice: bool) -> None:
        """The first failing case is chosen. With several solutions, a case is shown for the first that failed it."""
        self._cases = {}
        for solution in reversed(run.solutions):
            for label, name in zip(labels(solution.case_names), solution.case_names, strict=True):
                number, case = int(label.lstrip("@")), solution.results.get(name)
                if case and (case.verdict is not Verdict.AC or number not in self._cases):
                    self._cases[number] = case
        if not (keeps_choice and self.case):
            self._number = min(self._cases, key=lambda n: (self._cases[n].verdict is Verdict.AC, n), default=NONE)
        self._digits = ""
        self.print_keys()

    def press(self, key: str) -> None:
        self._digits = self._digits + key if key.isdecimal() else ""
        if key.isdecimal():
            # Digits add up to a number for as long as a case's number starts so.
            self._digits = self._digits if any(str(n).startswith(self._digits) for n in self._cases) else key
            self._choose(int(self._digits))
        elif key == "n":
            self._choose(min((number for number in self._cases if number > self._number), default=NONE))
        elif key == "p":
            self._choose(max((number for number in self._cases if number < self._number), default=NONE))
        elif key in PARTS and self.case:
            self._view(self.case, PARTS[key])

    def _choose(self, number: int) -> None:
        if number in self._cases:
            self._number = number
            self._print_choice()

    def _view(self, case: CaseResult, part: str) -> None:
        style, evidence = terminal_style(), case.evidence
        self.clear()
        print(style.bold(f"{part} of {quoted(case.name)}"))
        excerpt = {"input": evidence.input, "output": evidence.output, "expected": evidence.answer}.get(part)
        if excerpt and excerpt.size > LONGEST_SHOWN:
            print(visible(excerpt.data))
            command = shlex.join(["veris", "show", case.name, part])
            print(style.dim(f"That is from line {excerpt.line:,} of {size(excerpt.size)}. For all: {quoted(command)}"))
        else:
            try:
                show(case, part)
            except SetupError as error:
                print(visible(str(error)))
        self.print_keys()

    def print_keys(self) -> None:
        style = terminal_style()
        print()
        for row in HELP if self._cases else [(*HELP[1][2:], HELP[2][0])]:
            print("  ".join(f"{style.bold(keys)} {style.dim(does)}" for keys, does in row))
        self._print_choice()

    def _print_choice(self) -> None:
        style, case = terminal_style(), self.case
        line = "Waiting for a save."
        if case:
            name = style.clip(quoted(case.name), style.width - 45)
            line = f"Case {self._number}: {name} {style.badge(case.verdict)}  {line}"
        print(CLEAR_LINE + line if self._is_screen else line + "\n", end="", flush=True)
