"""Making a file that was saved on Windows the same as a clean one."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path

CHUNK = 1 << 16
CTRL_Z = b"\x1a"
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_chunks(path: Path, end: int | None = None, start: int = 0) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        if start:
            file.seek(start)
        while chunk := file.read(CHUNK if end is None else min(CHUNK, end - file.tell())):
            yield chunk


def is_clean(path: Path) -> bool:
    chunks = read_chunks(path)
    chunk = next(chunks, b"")
    if chunk.startswith((codecs.BOM_UTF8, *UTF16_MARKS)):
        return False
    for following in chunks:
        if b"\r" in chunk and b"\r\n" in chunk + following[:1]:
            return False
        chunk = following
    return not (b"\r" in chunk and b"\r\n" in chunk) and not chunk.endswith(CTRL_Z)


def cleaned(path: Path) -> Iterator[bytes]:
    """The file without a byte-order mark or a final Ctrl-Z, in UTF-8 if it was UTF-16, and with LF for CRLF."""
    last = b""
    for chunk in without_crlf(_without_mark(path)):
        if chunk:
            yield last
            last = chunk
    yield last.removesuffix(CTRL_Z)


def cleaned_text(path: Path) -> str:
    return b"".join(cleaned(path)).decode(errors="replace")


def without_crlf(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        held = b"\r" if chunk.endswith(b"\r") else b""
        yield chunk.removesuffix(held).replace(b"\r\n", b"\n") if b"\r" in chunk else chunk
    yield held


def _without_mark(path: Path) -> Iterator[bytes]:
    chunks = read_chunks(path)
    first = next(chunks, b"")
    if first.startswith(UTF16_MARKS):
        yield from map(str.encode, codecs.iterdecode(read_chunks(path), "utf-16", "replace"))
    else:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
