"""Calls a user's `check(input, output, answer)`, and answers as a CMS checker: call_check.py SOURCE IN ANS OUT."""

import importlib.util
import os
import sys
import warnings
from typing import Any


def read(path: str, annotation: object) -> bytes | str:
    with open(path, "rb") as file:
        data = file.read()
    # On Windows every program prints CRLF for "\n".
    return data.decode(errors="replace").replace(os.linesep, "\n") if annotation in (str, "str") else data


def call(source: str, *paths: str) -> Any:
    sys.path[0] = os.path.dirname(source)
    spec = importlib.util.spec_from_file_location("checker", source)
    assert spec and spec.loader
    module = sys.modules["checker"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    names = module.check.__code__.co_varnames
    return module.check(*(read(path, module.check.__annotations__.get(name)) for name, path in zip(names, paths)))  # noqa: B905


def main(source: str, given: str, answer: str, output: str) -> None:
    # `output == "YES"` is always false for bytes. That must be a fault of the checker, not a wrong answer.
    warnings.simplefilter("ignore", BytesWarning)
    warnings.filterwarnings("error", "Comparison between bytes and string", BytesWarning)
    # What the function prints must not be taken for its result.
    stdout, stderr = (open(os.dup(stream), "w", encoding="utf-8", errors="replace") for stream in (1, 2))  # noqa: SIM115
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        result = call(source, given, output, answer)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        sys.stderr = stderr
    outcome, message = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
    if sys.argv[-1] == "any-score" and hasattr(outcome, "__float__"):
        print(bool(outcome) if "bool" in type(outcome).__name__ else float(outcome), file=stdout)
        print(" ".join(str(message).splitlines()), file=stderr, flush=True)
        stdout.flush()
        return
    if not hasattr(outcome, "__float__") or not 0 <= outcome <= 1:
        sys.exit(f"check() returned {result!r}, not True, False, a score from 0 to 1, or one of those and a message")
    print(outcome if isinstance(outcome, float) else int(outcome), file=stdout, flush=True)
    print(" ".join(str(message).splitlines()), file=stderr, flush=True)


main(*sys.argv[1:5])
