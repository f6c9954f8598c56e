"""Writing a file into a folder that may not be there yet."""

from pathlib import Path


def save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
