"""Making a text file that was saved on another system the same as a clean one. Binary files stay as they are."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path

CHUNK = 1 << 16
CTRL_Z = b"\x1a"
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
IN_TEXT = b"\t\n\v\f\r\x1a\x1b" + bytes(range(32, 256))


def read_chunks(path: Path, end: int | None = None, start: int = 0) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        if start:
            file.seek(start)
        while chunk := file.read(CHUNK if end is None else min(CHUNK, end - file.tell())):
            yield chunk


def is_clean(path: Path) -> bool:
    """Whether `cleaned` would give the same bytes."""
    return not _is_foreign(path) or _is_binary(path)


def cleaned(path: Path) -> Iterator[bytes]:
    """The text without a byte-order mark or a final Ctrl-Z, in UTF-8 if it was UTF-16, and with LF for line ends."""
    return read_chunks(path) if _is_binary(path) else _as_text(path)


def cleaned_text(path: Path) -> str:
    """The one way in which a user's file becomes a string."""
    return b"".join(_as_text(path)).decode(errors="replace")


def without_crlf(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        held = b"\r" if chunk.endswith(b"\r") else b""
        yield chunk.removesuffix(held).replace(b"\r\n", b"\n") if b"\r" in chunk else chunk
    yield held


def _is_foreign(path: Path) -> bool:
    last, has_cr = b"", False
    for chunk in read_chunks(path):
        if not last and chunk.startswith((codecs.BOM_UTF8, *UTF16_MARKS)):
            return True
        has_cr = has_cr or b"\r" in chunk
        if has_cr and b"\r\n" in last + chunk:
            return True
        last = chunk[-1:]
    return last == CTRL_Z or (has_cr and _lacks_lf(path))


def _is_binary(path: Path) -> bool:
    try:
        return any(chunk.translate(None, IN_TEXT) for chunk in _without_mark(path, "strict"))
    except UnicodeError:  # it only starts as UTF-16 does
        return True


def _lacks_lf(path: Path) -> bool:
    """Only then is a lone CR a line end. Among LFs it is data."""
    return not any(b"\n" in chunk for chunk in _without_mark(path))


def _as_text(path: Path) -> Iterator[bytes]:
    chunks, last = _without_mark(path), b""
    for chunk in (each.replace(b"\r", b"\n") for each in chunks) if _lacks_lf(path) else without_crlf(chunks):
        if chunk:
            yield last
            last = chunk
    yield last.removesuffix(CTRL_Z)


def _without_mark(path: Path, errors: str = "replace") -> Iterator[bytes]:
    chunks = read_chunks(path)
    first = next(chunks, b"")
    if first.startswith(UTF16_MARKS):
        yield from map(str.encode, codecs.iterdecode(read_chunks(path), "utf-16", errors))
    else:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
