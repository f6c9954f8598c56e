"""Starting pytest for a command."""

from collections.abc import Generator

import pytest

from pytest_veris.text import visible

from .words import FLAGS, no_option


def run_pytest(arguments: list[str], *plugins: object) -> int:
    return int(pytest.main(arguments, plugins=[_Spelling(), *plugins]))


class _Spelling:
    """Puts a suggestion in place of pytest's usage. Only once it has failed are all plugins' options known."""

    _parser: pytest.Parser | None = None

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        self._parser = parser

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self, args: list[str]) -> Generator[None, object, object]:
        try:
            return (yield)
        except pytest.UsageError:
            unknown = self._parser.parse_known_and_unknown_args(args)[1] if self._parser else []
            if flag := next((word for word in unknown if word.startswith("-")), None):
                raise pytest.UsageError(visible(str(no_option(flag, FLAGS, "veris")))) from None
            raise
