"""Gathering the settings: from the ini file, the last run if it is being repeated, and the command line."""

import functools
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.options import LAST_SETTINGS, OPTIONS, PACKAGE, STARTERS, Option
from pytest_veris.settings import CHECKERS_OF_OPTION, Settings, read_values

from .ini_files import as_given, ini_files, toml_table

FORMAT = 1
BY_NAME = {option.name: option for option in OPTIONS}
ONE_RUN_ONLY = ("case", "write_answers", "rejudge", "close_holes")
OF_THE_RUN = (
    "solution",
    "command",
    "jobs",
    "json",
    "generator",
    "reference",
    "stress",
    "mutate",
    "close_holes",
    "skeleton",
    "submissions",
    "rejudge",
)
"""A problem's own ini file cannot change these."""
# With a flag from one of these groups, the command line asks for another use than the ini file does.
RIVALS = (("skeleton", "submissions"), ("package",), ("solution", "command", "data", "generator"))


class Configuration:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._cache = getattr(config, "cache", None)
        self._folder = config.invocation_params.dir
        self._typed = {option: text for option in OPTIONS if (text := getattr(config.option, option.key)) is not None}
        self.repeated_tests: list[str] = []
        self.base, self._repeated = self._last_run()
        self._chosen = read_values(self._repeated, self.base, False)
        self._chosen |= read_values(self._typed, self._folder, False)
        self._from_file = _from_file(config)
        self.ini = config.inipath if self._from_file else None
        self.settings = self._under(self._from_file, self.ini)
        self._nearest_ini = functools.cache(lambda folder: next(ini_files(folder), None))
        self._refuse_idle_options()

    @property
    def is_ours(self) -> bool:
        """An ini file that only says where the data is asks for no judging."""
        return any(getattr(self.settings, name) for name in STARTERS if name != "data") or "data" in self._chosen

    @property
    def is_from_ini(self) -> bool:
        """The ini file alone says what to judge, so the project's ordinary tests are wanted too."""
        return self._chosen.keys().isdisjoint(STARTERS)

    @property
    def command_folder(self) -> Path:
        if "command" not in self._chosen and self.ini:
            return self.ini.parent
        return self._folder if BY_NAME["command"] in self._typed else self.base

    def own_settings(self, solution: Path) -> tuple[Settings, Path | None]:
        """As if pytest had been started in the solution's problem. The ini file of data that is named comes first."""
        data = self._chosen.get("data")
        places = [data if data.is_dir() else data.parent] if data else []
        # Code that needs the sandbox must not choose its own checker.
        places += [solution if solution.is_dir() else solution.parent] * (self.settings.sandbox != "on")
        # Started in `a`, pytest reads a's ini file, which says nothing about `../b/sol.py`.
        is_elsewhere = self.ini is not None and not solution.is_relative_to(self.ini.parent)
        is_foreign = is_elsewhere and "solution" in self._chosen and not (self.settings.data or self.settings.package)
        if self._config.option.inifilename:
            return self.settings, self.ini
        for path, given in filter(None, map(self._nearest_ini, places)):
            if is_foreign or not (self.ini and self.ini.parent.is_relative_to(path.parent)):
                return self._under_own(given, path), path
        return (self._under_own({}, None), None) if is_foreign else (self.settings, self.ini)

    def _under_own(self, given: dict[Option, Any], path: Path | None) -> Settings:
        forced = {word.partition("=")[0] for word in self._config.option.override_ini or ()}
        given = {option: text for option, text in given.items() if option.name not in OF_THE_RUN}
        given |= {option: text for option, text in self._from_file.items() if option.key in forced}
        try:
            settings = self._under(given, path)
        except SetupError as error:
            raise SetupError(f"{path}: {error}") from error
        sandbox = "on" if self.settings.sandbox == "on" else settings.sandbox
        return replace(settings, sandbox=sandbox, **{name: getattr(self.settings, name) for name in OF_THE_RUN})

    def _under(self, given: dict[Option, Any], ini: Path | None) -> Settings:
        values = read_values(_without_overruled(given, self._chosen), ini.parent if ini else self._folder, True)
        return Settings(**values | self._chosen)

    def remember(self, tests: list[str]) -> None:
        """For a bare `pytest --lf`. `tests` are the ordinary tests that were named."""
        if self._cache:
            lasting = {option.name: text for option, text in self.lasting_options().items()}
            record = {"format": FORMAT, "folder": str(self.base), "options": lasting, "tests": tests}
            self._cache.set(LAST_SETTINGS, record)

    def lasting_options(self) -> dict[Option, Any]:
        """Those that are not for this run alone. Their paths hold in `base`."""
        typed = dict(self._typed)
        for option in typed if self.base != self._folder else ():
            values = self._chosen[option.name] if option.repeats else [self._chosen[option.name]]
            if option.kind == "CHECKER" or isinstance(values[0], Path):
                typed[option] = [*map(str, values)] if option.repeats else str(values[0])
        return {option: text for option, text in (self._repeated | typed).items() if option.name not in ONE_RUN_ONLY}

    def _last_run(self) -> tuple[Path, dict[Option, Any]]:
        config = self._config
        is_bare = config.args_source != pytest.Config.ArgsSource.ARGS and not any(
            BY_NAME[name] in self._typed for name in STARTERS if name != "data"
        )
        last = self._cache.get(LAST_SETTINGS, None) if self._cache and config.option.lf and is_bare else None
        try:
            if last and last["format"] == FORMAT:
                self.repeated_tests = [*last.get("tests", [])]
                return Path(last["folder"]), {BY_NAME[name]: text for name, text in last["options"].items()}
        except (KeyError, TypeError, AttributeError) as error:
            raise SetupError("The last run's settings cannot be read. Give the options again.") from error
        return self._folder, {}

    def _refuse_idle_options(self) -> None:
        for option in self._typed:
            if not self.is_ours:
                raise SetupError(f"{option.flag} needs something to judge. Name it with --veris-solution=PATH.")
            may_hold_packages = PACKAGE in option.uses and any(path.is_dir() for path in self.settings.solution)
            makes_inputs = self.settings.objective and option.name in ("generator", "generator_args", "seed")
            if option.name == "seeds" and not self.settings.objective:
                raise SetupError("--veris-seeds needs --veris-objective=max or min.")
            if self.settings.use not in option.uses and not may_hold_packages and not makes_inputs:
                wants_flags = option.name == "flags" and self.settings.use == PACKAGE
                raise SetupError(
                    f"{option.flag} is for {' or '.join(option.uses)}, but this run is {self.settings.use}."
                    + "\nFor a package's programs, write --veris-flags-for=accepted/old.cpp:-std=gnu++14." * wants_flags
                )


def _from_file(config: pytest.Config) -> dict[Option, Any]:
    given: dict[Option, Any] = {}
    for option in OPTIONS:
        try:
            value = config.getini(option.key)
        except (TypeError, pytest.UsageError):
            # pytest 9 holds a key to one TOML type, but `2`, `2.5` and `"2"` are all fine time limits.
            assert config.inipath
            value = toml_table(config.inipath.read_text("utf-8"))[option.key]
        if value not in (None, "", []):
            given[option] = as_given(option, value, config.inipath)
    return given


def _without_overruled(from_file: dict[Option, Any], chosen: dict[str, Any]) -> dict[Option, Any]:
    """The command line wins, also over the keys that only make sense with what it replaces."""
    overruled = set(chosen) | ({"solution", "command"} if chosen.keys() & {"solution", "command"} else set())
    if "checker" in chosen:
        overruled |= {name for name, owners in CHECKERS_OF_OPTION.items() if chosen["checker"] not in owners}
        if BY_NAME["interactor"] not in from_file:
            overruled |= {"protocol", "passes"}
    if overruled & {*RIVALS[0]}:
        overruled |= {*RIVALS[1], *RIVALS[2]}
    elif overruled & {*RIVALS[1], *RIVALS[2]}:
        overruled |= {*RIVALS[0], *(RIVALS[2] if "package" in chosen else ())}
    return {option: text for option, text in from_file.items() if option.name not in overruled}
