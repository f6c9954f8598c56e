"""A problem's own ini file, which pytest reads only when it is started in there."""

import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned_text
from pytest_veris.options import OPTIONS, Option

NAMES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
"""In pytest's order."""


def ini_files(folder: Path) -> Iterator[tuple[Path, dict[Option, Any]]]:
    """Those that set any of our options, from this folder upwards."""
    for path in (each / name for each in (folder, *folder.parents) for name in NAMES):
        try:
            text = cleaned_text(path) if path.is_file() else ""
            given = _options(_table(path, text), path) if re.search("veris[_-]", text) else {}
        except PermissionError:
            if path.parent != folder:
                continue
            raise SetupError(f"Cannot read {path}.") from None
        except (OSError, ValueError, AttributeError) as error:
            raise SetupError(f"Cannot read {path}: {error}") from error
        if given:
            yield path, given


def as_given(option: Option, value: Any, path: Path | None) -> Any:
    """A value from a file, as the command line would give it."""
    texts = [*map(str, value if isinstance(value, list) else [value])]
    texts = [*map(_bare, texts)] if path and path.suffix != ".toml" else texts
    return texts if option.repeats else shlex.join(texts) if isinstance(value, list) else texts[0]


def toml_table(text: str) -> dict[str, Any]:
    tables = tomllib.loads(text)
    table: dict[str, Any] = tables.get("pytest") or tables.get("tool", {}).get("pytest", {})
    return dict(table.get("ini_options", table))


def _table(path: Path, text: str) -> dict[str, Any]:
    if path.suffix == ".toml":
        return toml_table(text)
    import configparser

    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text, path.name)
    except configparser.Error as error:
        raise ValueError(error) from error
    section = "tool:pytest" if path.suffix == ".cfg" else "pytest"
    return dict(parser[section]) if section in parser else {}


def _options(table: dict[str, Any], path: Path) -> dict[Option, Any]:
    added = table.get("addopts", [])
    flags = [word.partition("=") for word in (shlex.split(added) if isinstance(added, str) else added)]
    given = {}
    for option in OPTIONS:
        if texts := [text if option.kind else "true" for flag, _, text in flags if flag == option.flag]:
            given[option] = texts if option.repeats else texts[-1]
        elif (value := table.get(option.key)) not in (None, "", []):
            is_list = option.repeats and isinstance(value, str)
            given[option] = as_given(option, str(value).strip().splitlines() if is_list else value, path)
    if unknown := {key for key in table if key.startswith("veris_")} - {option.key for option in OPTIONS}:
        raise ValueError(f"there is no option {min(unknown)}")
    return given


def _bare(text: str) -> str:
    """An ini file knows neither comments after a value nor quotes around it, but people type both."""
    quoted = re.fullmatch(r"""(["'])([^"']*)\1(\s+[#;].*)?""", text)
    return quoted[2] if quoted else re.sub(r"\s+[#;](\s.*)?$", "", text)
