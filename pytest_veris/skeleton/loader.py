"""Reading a skeleton file. Every error names the file, the test and the key."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from pytest_veris.errors import SetupError

from . import values
from .model import Notice, Skeleton, SkeletonTest
from .syntax import SUFFIXES, JsonObject, parse

MATCHES = ("output_match", "output_regex", "numeric_match")
RIVALS = {"cases": (*MATCHES, "input", "junit_xml"), "junit_xml": (*MATCHES, "exit_code")}
NEEDS = dict.fromkeys(("checker", "protocol", "abs_epsilon", "rel_epsilon"), "cases") | {"unit_tests": "junit_xml"}

Readers = Mapping[str, Callable[[object], Any]]


def load(path: Path) -> Skeleton:
    try:
        top = _read(parse(path), TOP_KEYS)
        descriptor, tests = _required(top, "descriptor"), _required(top, "tests")
        if not tests:
            raise ValueError('"tests" is empty')
        checks = tuple(_check(name, keys, top) for name, keys in tests.items())
    except OSError as error:
        raise SetupError(f"cannot read the skeleton {path}: {error.strerror}") from None
    except RecursionError:
        raise SetupError(f"{path}: is nested too deeply to be a skeleton") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path}: is not Unicode text; save it as UTF-8") from None
    except ValueError as error:
        raise SetupError(f"{path}: {error}") from None
    return Skeleton(path.absolute(), descriptor, checks, bool(top.get("disarm")), top.get("required_files") or ())


def load_folder(folder: Path) -> tuple[list[Skeleton], list[str]]:
    """The skeletons in a folder, and the errors of its other files of that type."""
    skeletons, errors = [], []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in SUFFIXES and not path.name.startswith("."):
            try:
                skeletons.append(load(path))
            except SetupError as error:
                errors.append(str(error))
    return skeletons, errors


def _check(name: str, own: object, top: dict[str, Any]) -> SkeletonTest:
    with _within(f"test {json.dumps(name, ensure_ascii=False)}"):
        inherited = top.get("default") or {}
        keys = {key: value for key, value in (inherited | _test_keys(own)).items() if value is not None}
        _required(keys, "command")
        _refuse_rivals(keys)
        if notice := keys.get("fail_notif"):
            keys["fail_notif"] = Notice(notice.get("subject") or top["descriptor"], notice["body"])
        if weights := keys.get("unit_tests"):
            keys.setdefault("point_val", sum(weight for _, weight in weights))
        keys["instructor_files"] = (*(top.get("instructor_files") or ()), *keys.get("instructor_files", ()))
        with _within("its name"):
            return SkeletonTest(values.line(name), **keys)


def _refuse_rivals(keys: dict[str, Any]) -> None:
    for key, other in NEEDS.items():
        if key in keys and other not in keys:
            raise ValueError(f'"{key}" needs "{other}"')
    for key, others in RIVALS.items():
        if key in keys and (rival := next(filter(keys.__contains__, others), None)):
            raise ValueError(f'"{key}" and "{rival}" do not go together; drop one, or set it to null')


def _weights(value: object) -> tuple[tuple[str, Decimal], ...]:
    weights = tuple((name, values.points(points)) for name, points in _table(value).items())
    if not weights or any(points <= 0 for _, points in weights):
        raise ValueError("must give each unit test more than 0 points")
    return weights


def _test_keys(value: object) -> dict[str, Any]:
    keys = _read(value, TEST_KEYS)
    if "fail_notification" in keys:
        alias = keys.pop("fail_notification")
        if alias and keys.get("fail_notif"):
            raise ValueError('"fail_notif" and "fail_notification" are one key; keep one of them')
        keys["fail_notif"] = alias or keys.get("fail_notif")
    return keys


def _notice(value: object) -> dict[str, Any]:
    keys = _read(value, {"subject": values.text, "body": values.line})
    _required(keys, "body")
    return keys


def _table(value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError("must be an object of keys and values")
    if isinstance(value, JsonObject) and value.repeated:
        raise ValueError(f'"{value.repeated[0]}" appears twice')
    return value


def _read(value: object, readers: Readers) -> dict[str, Any]:
    """Read an object key by key. A null stays None, so that a test can unset what it would inherit."""
    keys = {}
    for key, item in _table(value).items():
        if key not in readers:
            close = get_close_matches(key.lower(), readers, n=1)
            cure = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(readers)}"
            raise ValueError(f"unknown key {json.dumps(key, ensure_ascii=False)}; {cure}")
        with _within(f'"{key}"'):
            keys[key] = None if item is None else readers[key](item)
    return keys


def _required(keys: dict[str, Any], key: str) -> Any:
    if keys.get(key) is None:
        raise ValueError(f'"{key}" is missing')
    return keys[key]


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


TOP_KEYS: Readers = {
    "descriptor": values.line,
    "tests": _table,
    "default": _test_keys,
    "disarm": values.flag,
    "required_files": lambda value: tuple(map(values.inner_path, values.names(value))),
    "instructor_files": values.names,
}
SPECIAL_KEYS: Readers = {
    "command": values.command,
    "args": values.arguments,
    "timeout": values.seconds,
    "point_val": values.points,
    "target_file": values.line,
    "output_regex": values.pattern,
    "numeric_match": values.spans,
    "fail_notif": _notice,
    "fail_notification": _notice,
    "exit_code": values.exit_code,
    "instructor_files": values.names,
    "cases": values.line,
    "checker": values.line,
    "protocol": values.protocol,
    "abs_epsilon": values.tolerance,
    "rel_epsilon": values.tolerance,
    "junit_xml": values.inner_path,
    "unit_tests": _weights,
}
TEST_KEYS: Readers = {
    **{
        each.name: values.flag if each.type is bool else values.text
        for each in msgspec.structs.fields(SkeletonTest)[1:]
    },
    **SPECIAL_KEYS,
}
