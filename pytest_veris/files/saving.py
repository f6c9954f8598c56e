"""Writing a file into a folder that may not be there yet."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A file to write, which then takes the target's place. So the target is never seen half written."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(8).hex()}.draft")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
