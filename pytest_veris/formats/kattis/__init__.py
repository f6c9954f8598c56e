"""The Kattis problem package format: legacy, legacy-icpc, 2023-07-draft and 2025-09."""

from pathlib import Path

from pytest_veris.problem.model import Problem

MANIFEST = "problem.yaml"


def detect(root: Path) -> bool:
    has_cases = any((root / name).exists() for name in ("data/secret", "data/sample", "generators/generators.yaml"))
    return has_cases and (root / MANIFEST).is_file()


def read(root: Path) -> Problem:
    from .reader import read_kattis

    return read_kattis(root)
