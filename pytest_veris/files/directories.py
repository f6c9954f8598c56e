"""The user's own folders, by the XDG convention.

platformdirs would serve, but it installs a pytest plugin of its own, which slows every pytest run.
"""

import os
from pathlib import Path


def cache_home() -> Path:
    chosen = os.environ.get("VERIS_CACHE")
    return Path(chosen).absolute() if chosen else _home("XDG_CACHE_HOME", ".cache")


def config_home() -> Path:
    return _home("XDG_CONFIG_HOME", ".config")


def state_home() -> Path:
    return _home("XDG_STATE_HOME", ".local/state")


def _home(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{usual}"), "pytest-veris").absolute()
