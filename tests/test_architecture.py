"""The shape of the source. The import rules are in pyproject.toml."""

import ast
import re
from collections import Counter
from pathlib import Path

TOP = Path(__file__).parents[1]
SOURCES = sorted((TOP / "pytest_veris").rglob("*.py"))


def test_each_class_name_is_used_once():
    nodes = (node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_architecture_page_explains_every_folder():
    named = set(re.findall(r"`([\w/]+)/`", (TOP / "docs/architecture.md").read_text("utf-8")))
    assert {path.parent.relative_to(TOP / "pytest_veris").as_posix() for path in SOURCES} - named == {"."}
