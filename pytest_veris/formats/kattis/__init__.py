"""The Kattis problem package format: legacy, legacy-icpc, 2023-07-draft and 2025-09."""

from pathlib import Path

from pytest_veris.problem.model import Problem

MANIFEST = "problem.yaml"


def detect(root: Path) -> bool:
    has_cases = (root / "data/secret").is_dir() or (root / "data/sample").is_dir()
    return has_cases and (root / MANIFEST).is_file()


def read(root: Path) -> Problem:
    from .reader import read_kattis

    return read_kattis(root)
