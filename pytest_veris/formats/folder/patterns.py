"""Pairing inputs with answers by the user's patterns."""

import os
import re

from pytest_veris.errors import SetupError

from .pairs import Pairs


def pair_by_patterns(files: list[str], input_pattern: str, answer_pattern: str) -> Pairs:
    """Each `*` stands for the same text in both patterns, which match the end of a path."""
    parts = answer_pattern.split("*")
    if input_pattern.count("*") < len(parts) - 1 or input_pattern == answer_pattern:
        raise SetupError("The answer pattern has to differ from the input pattern, and have no more `*` than it.")
    regex = re.compile("(.*/)?" + "([^/]*)".join(map(re.escape, input_pattern.split("*"))), re.DOTALL)
    wanted = {}
    for found in filter(None, map(regex.fullmatch, files)):
        wanted[found[0]] = "".join(text + part for text, part in zip(found.groups(""), parts, strict=False))
    present, answers = set(files), set(wanted.values())
    pairs = Pairs(
        {path: answer if answer in present else None for path, answer in wanted.items() if path not in answers}
    )
    pairs.wanted = {path: wanted[path] for path, answer in pairs.answers.items() if not answer}
    ends = re.compile("(.*/)?" + "[^/]*".join(map(re.escape, parts)), re.DOTALL)
    if "*" in answer_pattern and answer_pattern.strip("*"):
        lone = (path for path in filter(ends.fullmatch, files) if path not in answers and path not in wanted)
        pairs.unpaired = {path: "has no input" for path in lone if re.search("[0-9]", os.path.basename(path))}
    return pairs
