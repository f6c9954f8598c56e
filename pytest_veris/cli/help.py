"""`veris help`: a page for each command and topic, and completion for a shell."""

import shutil
import textwrap
import tomllib
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.options import OPTIONS, Option

from .words import COMMANDS, FLAGS, suggestion

PAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
INDENT = 32


def main(argv: list[str]) -> int:
    name = next((word for word in argv if word != "help" and not word.startswith("-")), "veris")
    if name not in PAGES:
        hint = suggestion(name, [*PAGES, *COMMANDS]) or " `veris --help` lists the topics."
        raise SetupError(f"There is no help on {name}.{hint}")
    print(page(name))
    return 0


def page(name: str) -> str:
    by_name = {option.name: option for option in OPTIONS}
    rows = [_row(by_name[each]) for each in (by_name if name == "options" else PAGES[name].get("options", ()))]
    return "\n".join([PAGES[name]["text"], *["", "Options:"] * bool(rows), *rows])


def completions(word: str, before: str) -> list[str]:
    """Where there are none, the shell offers files."""
    known = FLAGS if word.startswith("-") else {"veris": COMMANDS, "help": [*PAGES]}.get(before, ())
    here = [] if before != "veris" or "/" in word else [path.name for path in Path().iterdir()]
    found = [each for each in known if each.startswith(word)]
    return found + [each for each in here if found and each.startswith(word) and not each.startswith(".")]


def _row(option: Option) -> str:
    start = f"  {option.flag.replace('veris-', '')}{'=' * bool(option.kind)}{option.kind}  "
    width = max(60, shutil.get_terminal_size((100, 24)).columns - 1)
    lines = textwrap.wrap(option.help.replace("--veris-", "--"), width - INDENT, break_on_hyphens=False)
    first = start.ljust(INDENT) if len(start) <= INDENT else f"{start.rstrip()}\n{' ' * INDENT}"
    return first + f"\n{' ' * INDENT}".join(lines)
