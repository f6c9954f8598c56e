"""The package line that Eclipse, NetBeans and IntelliJ write unasked."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_veris.modes.grade.needs import FileNeeds

PACKAGE = re.compile(rb"^[ \t]*package[ \t]+([\w.]+)[ \t]*;", re.MULTILINE)


def on_top(files: Iterable[str]) -> list[str]:
    return [name for name in files if name.endswith(".java") and "/" not in name]


def needless_package(files: Mapping[str, Path], needs: FileNeeds) -> str:
    """The one package of all classes, if a test starts one by its bare name and nothing else speaks of the package."""
    sources = on_top(files)
    if "java" not in needs.programs or not any(name.removesuffix(".java") in needs.words for name in sources):
        return ""
    texts = [files[name].read_bytes() for name in sources]
    package, *others = {found[1].decode() if (found := PACKAGE.search(text)) else "" for text in texts}
    qualified = re.compile(rf"(?<![\w.]){re.escape(package)}\.[\w.]*[A-Z*]")
    code = b"\n".join(texts).decode(errors="replace")
    return "" if others or any(map(qualified.search, (code, *needs.words))) else package
