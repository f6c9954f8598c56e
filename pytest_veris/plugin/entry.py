"""What every pytest run loads: the options, the public fixture, and the decision whether this run is ours."""

import json
import os
from collections.abc import Generator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import pytest

from pytest_veris.options import LAST_SETTINGS, OPTIONS, STARTERS

if TYPE_CHECKING:
    from pytest_veris.judge.solution import Solution

SESSION = "veris-session"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("veris", "judging with veris (each option is also an ini key, such as veris_time_limit)")
    for option in OPTIONS:
        if option.kind:
            action = "append" if option.repeats else "store"
            group.addoption(option.flag, action=action, metavar=option.kind, help=option.help)
        else:
            group.addoption(option.flag, action="store_true", default=None, help=option.help)
        kind: Literal["linelist", "string"] = "linelist" if option.repeats else "string"
        parser.addini(option.key, f"as {option.flag}", kind, default=None)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """pytest is about to import conftest.py from here and from test*/. In a class, those could be a student's."""
    known = early_config.known_args_namespace
    is_class = any(getattr(known, key) or _is_set(early_config, key) for key in ("veris_skeleton", "veris_submissions"))
    if getattr(known, "lf", False) and not known.file_or_dir:
        # pytest opens its cache only after it has imported those files.
        stored = early_config.rootpath / os.path.expandvars(early_config.getini("cache_dir")) / "v" / LAST_SETTINGS
        with suppress(OSError, ValueError, LookupError, TypeError):
            is_class |= "skeleton" in json.loads(stored.read_bytes())["options"]
    if is_class:
        from .untrusted import refuse_students_settings

        known.noconftest = True
        refuse_students_settings(early_config)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.option.help or not _may_be_ours(config):
        return
    from .interpreter import adjust_interpreter

    adjust_interpreter(config.add_cleanup)
    from .opening import open_run, usage_errors

    if opening := open_run(config):
        from .session import VerisSession

        with usage_errors():
            config.pluginmanager.register(VerisSession(config, opening), SESSION)
        if config.args and (config.option.veris_submissions or _is_set(config, "veris_submissions")):
            from .untrusted import StudentsTests

            config.pluginmanager.register(StudentsTests(config), "veris-students-tests")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    """It ends after all of pytest's own cleaning up."""
    try:
        return (yield)
    finally:
        if config.pluginmanager.has_plugin(SESSION):
            from .interpreter import thaw

            thaw()


def _may_be_ours(config: pytest.Config) -> bool:
    cache = getattr(config, "cache", None)
    return bool(
        any(getattr(config.option, option.key) is not None for option in OPTIONS)
        or any(_is_set(config, f"veris_{name}") for name in STARTERS)
        or (cache and config.option.lf and cache.get(LAST_SETTINGS, None) is not None)
    )


def _is_set(config: pytest.Config, key: str) -> bool:
    try:
        return bool(config.getini(key))
    except (TypeError, pytest.UsageError):  # a TOML value of another type, which is read leniently later
        return True


def pytest_sessionfinish(session: pytest.Session) -> None:
    """After an ordinary test run, `--lf` has to mean that run."""
    config = session.config
    cache = getattr(config, "cache", None)
    is_ordinary = not config.pluginmanager.has_plugin(SESSION) and not config.option.collectonly
    if cache and is_ordinary and cache.get(LAST_SETTINGS, None) is not None:
        cache.set(LAST_SETTINGS, None)


@pytest.fixture(scope="session")
def veris_solution(request: pytest.FixtureRequest) -> "Solution":
    """The solution that --veris-solution names, built. With several, a test that uses it runs once for each."""
    session = request.config.pluginmanager.get_plugin(SESSION)
    if session is None:
        pytest.fail("The veris_solution fixture needs --veris-solution=PATH, or that ini key.", pytrace=False)
    solution: Solution = session.solution(getattr(request, "param", None))
    return solution
