"""argparse, with examples in its help and suggestions for mistyped options."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from pytest_veris.errors import SetupError

from .words import no_option, suggestion


class Parser(argparse.ArgumentParser):
    """Its examples keep their lines."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.formatter_class = argparse.RawDescriptionHelpFormatter

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices and value not in action.choices and (hint := suggestion(value, action.choices)):
            raise SetupError(f"`{self.prog}` does not take {value}.{hint}")
        super()._check_value(action, value)

    def read(self, argv: Sequence[str]) -> argparse.Namespace:
        options, rest = self.parse_known_args(argv)
        if rest:
            self.refuse(rest)
        return options

    def refuse(self, rest: list[str]) -> NoReturn:
        if flag := next((word for word in rest if word.startswith("-")), None):
            raise no_option(flag, self._option_string_actions, self.prog)
        raise SetupError(f"{rest[0]} is one word too many. See `{self.prog} --help`.")
