"""Where the cache is, for `veris run`, which has no time to import pathlib."""

import os


def cache_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.environ.get("VERIS_CACHE") or os.path.join(home, "pytest-veris"))
