"""Gathering the settings: from the ini file, the last run if it is being repeated, and the command line."""

import re
import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.options import LAST_SETTINGS, OPTIONS, STARTERS, Option
from pytest_veris.settings import CHECKERS_OF_OPTION, Settings, read_values

FORMAT = 1
BY_NAME = {option.name: option for option in OPTIONS}
ONE_RUN_ONLY = ("case", "write_answers", "rejudge")
# With a flag from one of these groups, the command line asks for another use than the ini file does.
RIVALS = (("skeleton", "submissions"), ("package",), ("solution", "data", "generator"))


class Configuration:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._cache = getattr(config, "cache", None)
        self._folder = config.invocation_params.dir
        self._typed = {option: text for option in OPTIONS if (text := getattr(config.option, option.key)) is not None}
        self._repeated_from, self._repeated = self._last_run()
        chosen = read_values(self._repeated, self._repeated_from, False) | read_values(self._typed, self._folder, False)
        from_file = _without_overruled(_from_file(config), chosen)
        self.settings = Settings(
            **read_values(from_file, (config.inipath or self._folder / "ini").parent, True) | chosen
        )
        self._refuse_idle_options()

    @property
    def is_ours(self) -> bool:
        return any(getattr(self.settings, name) for name in STARTERS)

    def remember(self) -> None:
        """For a bare `pytest --lf`."""
        if self._cache:
            lasting = {option.name: text for option, text in self._given().items() if option.name not in ONE_RUN_ONLY}
            record = {"format": FORMAT, "folder": str(self._repeated_from), "options": lasting}
            self._cache.set(LAST_SETTINGS, record)

    def command(self, solution: str, more: Sequence[str]) -> str:
        """This run's command for one solution, less what applies to this run alone, and with `more`."""
        words = []
        for option, given in self._given().items():
            if option.name not in (*ONE_RUN_ONLY, "json"):
                texts = [solution] if option.name == "solution" else given if option.repeats else [given]
                words += [f"{option.flag}={text}" if option.kind else option.flag for text in texts]
        return shlex.join(["pytest", *words, *more])

    def _given(self) -> dict[Option, Any]:
        return self._repeated | self._typed

    def _last_run(self) -> tuple[Path, dict[Option, Any]]:
        config = self._config
        is_bare = config.args_source != pytest.Config.ArgsSource.ARGS and not any(
            BY_NAME[name] in self._typed for name in STARTERS if name != "data"
        )
        last = self._cache.get(LAST_SETTINGS, None) if self._cache and config.option.lf and is_bare else None
        try:
            if last and last["format"] == FORMAT:
                return Path(last["folder"]), {BY_NAME[name]: text for name, text in last["options"].items()}
        except (KeyError, TypeError, AttributeError) as error:
            raise SetupError("The last run's settings cannot be read. Give the options again.") from error
        return self._folder, {}

    def _refuse_idle_options(self) -> None:
        for option in self._typed:
            if not self.is_ours:
                raise SetupError(f"{option.flag} needs something to judge. Name it with --veris-solution=PATH.")
            if self.settings.use not in option.uses:
                raise SetupError(
                    f"{option.flag} is for {' or '.join(option.uses)}, but this run is {self.settings.use}."
                )


def _from_file(config: pytest.Config) -> dict[Option, Any]:
    given: dict[Option, Any] = {}
    is_ini = bool(config.inipath and config.inipath.suffix != ".toml")
    for option in OPTIONS:
        try:
            value = config.getini(option.key)
        except (TypeError, pytest.UsageError):
            value = _native_toml_value(config, option.key)
        if value in (None, "", []):
            continue
        texts = [*map(str, value if isinstance(value, list) else [value])]
        texts = [*map(_bare, texts)] if is_ini else texts
        given[option] = texts if option.repeats else shlex.join(texts) if isinstance(value, list) else texts[0]
    return given


def _bare(text: str) -> str:
    """An ini file knows neither comments after a value nor quotes around it, but people type both."""
    quoted = re.fullmatch(r"""(["'])([^"']*)\1(\s+[#;].*)?""", text)
    return quoted[2] if quoted else re.sub(r"\s+[#;](\s.*)?$", "", text)


def _native_toml_value(config: pytest.Config, key: str) -> Any:
    """pytest 9 holds a key to one TOML type, but `2`, `2.5` and `"2"` are all fine time limits."""
    assert config.inipath
    tables = tomllib.loads(config.inipath.read_text("utf-8"))
    table = tables.get("pytest") or tables["tool"]["pytest"]
    return table.get("ini_options", table)[key]


def _without_overruled(from_file: dict[Option, Any], chosen: dict[str, Any]) -> dict[Option, Any]:
    """The command line wins, also over the keys that only make sense with what it replaces."""
    overruled = set(chosen)
    if "checker" in chosen:
        overruled |= {name for name, owners in CHECKERS_OF_OPTION.items() if chosen["checker"] not in owners}
        if BY_NAME["interactor"] not in from_file:
            overruled |= {"protocol", "passes"}
    if overruled & {*RIVALS[0]}:
        overruled |= {*RIVALS[1], *RIVALS[2]}
    elif overruled & {*RIVALS[1], *RIVALS[2]}:
        overruled |= {*RIVALS[0], *(RIVALS[2] if "package" in chosen else ())}
    return {option: text for option, text in from_file.items() if option.name not in overruled}
