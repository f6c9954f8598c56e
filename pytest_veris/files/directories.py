"""The user's own folders, by the XDG convention.

platformdirs would serve, but it installs a pytest plugin of its own, which slows every pytest run.
"""

import os
from pathlib import Path

from .cache_folder import cache_folder


def cache_home() -> Path:
    return Path(cache_folder())


def config_home() -> Path:
    return _home("XDG_CONFIG_HOME", ".config")


def state_home() -> Path:
    return _home("XDG_STATE_HOME", ".local/state")


def _home(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{usual}"), "pytest-veris").absolute()
