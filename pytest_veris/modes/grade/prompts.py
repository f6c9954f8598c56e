"""Questions for the grader. With no terminal, or on an empty line, the answer is None: nothing is ever guessed."""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal

from pytest_veris.modes.mode import Console
from pytest_veris.text import quoted, visible

SCORE = re.compile(r"[+-]?(?:[0-9]{1,6}(?:\.[0-9]{1,6})?|\.[0-9]{1,6})")


class PlainConsole:
    """The terminal outside pytest."""

    @property
    def can_ask(self) -> bool:
        return bool(sys.stdin and sys.stdin.isatty())

    def say(self, text: str) -> None:
        print(visible(text))

    def ask(self, prompt: str) -> str:
        return input(visible(prompt))

    def progress(self, text: str) -> None:
        self.say(text)


def ask(console: Console, question: str, is_valid: Callable[[str], object]) -> str | None:
    with suppress(EOFError):
        while console.can_ask and (answer := console.ask(f"{quoted(question)} ").strip()):
            if is_valid(answer):
                return answer
    return None


def choose(console: Console, title: str, options: Sequence[str]) -> int | None:
    """The index of the option that the grader picks."""
    if not console.can_ask:
        return None
    numbered = {str(number): option for number, option in enumerate(options, 1)}
    console.say("\n".join([quoted(title), *(f"{number:>4}  {quoted(option)}" for number, option in numbered.items())]))
    answer = ask(console, f"Type a number from 1 to {len(options)}, or Enter for none:", numbered.__contains__)
    return int(answer) - 1 if answer else None


def ask_for_score(console: Console, title: str) -> Decimal | None:
    question = f"{title}: points to add, such as 2.5 or -1 (Enter decides later):"
    return Decimal(answer) if (answer := ask(console, question, SCORE.fullmatch)) else None
