"""DMOJ's `init.yml`, which lists its cases and names its checker, interactor or grader."""

from pytest_veris.formats.manifest import find
from pytest_veris.formats.request import Request
from pytest_veris.problem.model import Problem

SIGN = r"test_cases|^\W*(?:archive|checker|interactive|custom_judge|signature_grader)\b"


def detect(request: Request) -> bool:
    return find(request, ["init.yml"], SIGN) is not None


def read(request: Request) -> Problem:
    from .reader import read_init

    manifest = find(request, ["init.yml"], SIGN)
    assert manifest
    return read_init(manifest)
