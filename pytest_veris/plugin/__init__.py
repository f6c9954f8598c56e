"""The only part of veris that knows pytest's hooks."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class _WithoutRewriting:
    """Keeps pytest from rewriting the assertions in our modules.

    Where it cannot cache the result, as in a read-only environment, that would cost every run a tenth of a second.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_veris.") else None


sys.meta_path.insert(0, _WithoutRewriting())
