"""Class names, so that a Java or Kotlin source works whatever it is called."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

COMMENT_OR_TEXT = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'', re.DOTALL
)
BRACE_OR_PUBLIC_TYPE = re.compile(r"[{}]|\bpublic\s+(?:[\w-]+\s+){0,4}?(?:class|interface|enum|record)\s+([\w$]+)")
IMPORT = re.compile(r"\bimport\s+(?:static\s+)?(\w+)\.")
# Sizes of the constant pool's entries, by tag: The Java Virtual Machine Specification, section 4.4.
CONSTANT_SIZES = {
    3: 4,
    4: 4,
    5: 8,
    6: 8,
    7: 2,
    8: 2,
    9: 4,
    10: 4,
    11: 4,
    12: 4,
    15: 3,
    16: 2,
    17: 4,
    18: 4,
    19: 2,
    20: 2,
}
UTF8_TAG = 1
MAIN_SIGNATURES = (b"([Ljava/lang/String;)V", b"()V")


def public_class(source: bytes) -> str | None:
    """The public top-level type, after which javac wants the file named."""
    depth = 0
    for found in BRACE_OR_PUBLIC_TYPE.finditer(COMMENT_OR_TEXT.sub(" ", source.decode(errors="replace"))):
        if found[1] and depth == 0:
            return found[1]
        depth += {"{": 1, "}": -1}.get(found[0], 0)
    return None


def package_root(folder: Path, source: bytes) -> Path:
    """The folder from which javac finds the other packages of a source that lies where its own package says."""
    declared = re.match(r"\s*package\s+([\w.]+)", COMMENT_OR_TEXT.sub(" ", source.decode(errors="replace")))
    parts = tuple(declared[1].split(".")) if declared else ()
    return folder.parents[len(parts) - 1] if parts and folder.parts[-len(parts) :] == parts else folder


def imports_from(folder: Path, source: bytes) -> bool:
    """Whether the source imports a package that lies in the folder."""
    tops = IMPORT.findall(COMMENT_OR_TEXT.sub(" ", source.decode(errors="replace")))
    return any(top not in ("java", "javax") and os.path.isdir(folder / top) for top in tops)


def main_class(folder: Path, main_file: str) -> str | None:
    """The compiled class to start: one with a `main` method, and for choice the one that belongs to `main_file`."""
    stem = Path(main_file).stem.lower()
    candidates = []
    for name, data in _classes(folder):
        if b"main" in data and (signatures := _main_signatures(data)):
            simple = name.rpartition(".")[2].lower()
            is_elsewhere = Path(main_file).name.encode() not in data  # a class records its source's name
            rank = (MAIN_SIGNATURES[0] not in signatures, is_elsewhere, simple not in (stem, f"{stem}kt"))
            candidates.append((*rank, simple != "main", "$" in name, name))
    return min(candidates)[-1] if candidates else None


def _classes(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in folder.rglob("*.class"):
        yield ".".join(path.relative_to(folder).with_suffix("").parts), path.read_bytes()
    for jar in folder.glob("program.jar"):
        import zipfile

        with zipfile.ZipFile(jar) as opened:
            for name in opened.namelist():
                if name.endswith(".class") and not name.startswith(("kotlin/", "META-INF/")):
                    yield name.removesuffix(".class").replace("/", "."), opened.read(name)


def _main_signatures(data: bytes) -> list[bytes]:
    position = 8

    def take(layout: str) -> int:
        nonlocal position
        position += struct.calcsize(layout)
        return int(struct.unpack_from(layout, data, position - struct.calcsize(layout))[0])

    texts, index, count = {}, 1, take(">H")
    while index < count:
        tag = take(">B")
        size = take(">H") if tag == UTF8_TAG else CONSTANT_SIZES[tag]
        texts[index] = data[position : position + size]
        position += size
        index += 2 if tag != UTF8_TAG and size == 8 else 1
    interfaces = take(">6xH")
    position += 2 * interfaces
    members = []
    for _ in ("fields", "methods"):
        for _ in range(take(">H")):
            members.append((texts[take(">2xH")], texts[take(">H")]))
            for _ in range(take(">H")):
                size = take(">2xI")
                position += size
    return [signature for name, signature in members if name == b"main" and signature in MAIN_SIGNATURES]
