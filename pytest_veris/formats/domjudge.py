"""DOMjudge's `domjudge-problem.ini` and `.timelimit`."""

import math
import re
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned_text

INI, TIME_FILE = "domjudge-problem.ini", ".timelimit"
# As PHP reads an ini file: a quoted value may hold newlines, and a semicolon starts a comment.
ENTRY = re.compile(r"""^[ \t]*([\w-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^;\n]*))""", re.MULTILINE)


def settings(folder: Path) -> dict[str, str]:
    """The keys of the folder's ini file, if it has one. An empty value counts as none."""
    text = cleaned_text(folder / INI) if (folder / INI).is_file() else ""
    return {key.lower(): value for key, *spellings in ENTRY.findall(text) if (value := "".join(spellings).strip())}


def time_limit(folder: Path) -> float | None:
    """The seconds that the folder's files state. As in DOMjudge, the ini file wins."""
    file, text = folder / INI, settings(folder).get("timelimit")
    if text is None:
        if not (file := folder / TIME_FILE).is_file():
            return None
        text = cleaned_text(file).strip()
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise SetupError(f"{file} has to hold a number of seconds, such as 1.5, as the time limit, not {text[:40]!r}.")
