"""From a test's `command` and `args` to the words of a process, with the `%s` wildcard filled in."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from glob import glob
from itertools import pairwise
from pathlib import Path

from .model import SkeletonTest

WILDCARD = "%s"
SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}
COMMAND_START = r"(?:^|[|;&(`{]|\b(?:then|else|do|exec)\b)"
PATTERN = re.compile(r"(?!-|\.\*)[\w./-]*\*[\w./*-]*\.\w+")
TAKES_PATTERN = ("-name", "-iname", "-path", "-p", "--include", "--exclude")
POSIX_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
WINDOWS_QUOTED = r"""'[^']*'|"[^"]*\""""


def split(command: str, *, windows: bool = os.name == "nt") -> list[str]:
    """Split a `command`, or raise ValueError with the reason why it cannot be one."""
    if shutil.which(command) and (os.path.isabs(command) or not os.path.dirname(command)):
        return [command]
    unquoted = re.sub(WINDOWS_QUOTED if windows else POSIX_QUOTED, "", command, flags=re.DOTALL)
    if operator := re.search("[|<>;&]", unquoted):
        raise ValueError(f'"{operator[0]}" needs a shell: write "command": "sh -c" and put the line in "args"')
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if windows else "\\"
    words = list(lexer)
    if not words or not words[0]:
        raise ValueError("names no program")
    return words


def template(check: SkeletonTest) -> list[str]:
    return [*split(check.command), *check.args]


def default_target(check: SkeletonTest, files: Sequence[str]) -> str | None:
    """The file for `%s` by the rules that need no person."""
    if check.target_file is not None:
        return check.target_file
    return files[0] if len(files) == 1 or (files and check.single_file) else None


def fill(words: Sequence[str], target: str | None, *, include_filetype: bool = True) -> list[str]:
    if target is None:
        return list(words)
    name = target if include_filetype else os.path.splitext(target)[0]
    script = _script_index(words)
    return [
        _fill_script(word, name) if index == script else _as_operand(name, word).replace(WILDCARD, name)
        for index, word in enumerate(words)
    ]


def expand(check: SkeletonTest, words: Sequence[str], folder: Path) -> list[str]:
    """Replace the skeleton's patterns, such as *.java, by the files that fit, as a shell would."""
    expanded = list(words[:1])
    for before, word in pairwise(words):
        is_quoted = f"'{word}'" in check.command or f'"{word}"' in check.command
        is_written = word in check.args or word in check.command
        is_pattern = PATTERN.fullmatch(word) and is_written and not is_quoted and before not in TAKES_PATTERN
        found = sorted(glob(word, root_dir=folder, recursive=True)) if is_pattern else []
        expanded += [f"./{name}" if name.startswith(("-", "@")) else name for name in found] or [word]
    return expanded


def called(words: Sequence[str]) -> list[str]:
    """The programs that a command or its script starts, installed ones by their bare names."""
    script = _script_index(words) or 0
    starts = re.findall(rf"{COMMAND_START}\s*([^\s|;&()`<>{{}}]+)", "".join(words[script : script + 1]), re.MULTILINE)
    return [Path(word).name if os.path.isabs(word) else word for word in (starts if script else words[:1])]


def mentioned(words: Sequence[str]) -> list[str]:
    """Each word that may name a program or a file, those in a shell's script too."""
    script = _script_index(words)
    return [
        part
        for index, word in enumerate(words)
        for part in (re.findall(r"""[^\s|<>;&()'"`]+""", word) if index == script else [word])
    ]


def called_by_script(words: Sequence[str]) -> list[str]:
    """The bare names that a shell's script starts a command with."""
    script = _script_index(words) or len(words)
    start = rf"{COMMAND_START}\s*([\w.+-]+)(?![^\s|;&)`<>])"
    return re.findall(start, "".join(words[script : script + 1]), re.MULTILINE)


def _as_operand(name: str, word: str) -> str:
    """Keep a file's name from being read as an option, or as a file of options."""
    return f"./{word}" if word.startswith(WILDCARD) and name.startswith(("-", "@")) else word


def _script_index(words: Sequence[str]) -> int | None:
    if Path(words[0]).name in SHELLS:
        return next((index + 1 for index, word in enumerate(words) if re.fullmatch("-[a-z]*c[a-z]*", word)), None)
    return None


def _fill_script(script: str, name: str) -> str:
    """Students choose names, so inside `sh -c` a name is quoted to suit the quotes that it stands in."""

    def replace(match: re.Match[str]) -> str:
        quote = match[0][0] if match[0][0] in "'\"" else ""
        quoted = name if shlex.quote(name) == name else quote + shlex.quote(name) + quote
        return match[0].replace(WILDCARD, quoted)

    script = re.sub(r"""(?:^|(?<=\s))(["']?)%s""", lambda match: match[1] + _as_operand(name, WILDCARD), script)
    return re.sub(f"{POSIX_QUOTED}|{WILDCARD}", replace, script, flags=re.DOTALL)
