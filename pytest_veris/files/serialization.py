"""Records as bytes, and back. Unlike JSON and MessagePack, marshal can carry a file name that is not UTF-8."""

import marshal
import os
from typing import TypeVar

import msgspec

T = TypeVar("T")


def pack(record: object) -> bytes:
    return marshal.dumps(msgspec.to_builtins(record, builtin_types=(bytes,), enc_hook=os.fspath), 4)


def unpack(data: bytes, kind: type[T]) -> T:
    """Raises ValueError if the data is not such a record."""
    try:
        return msgspec.convert(
            marshal.loads(data), kind, builtin_types=(bytes,), dec_hook=lambda path, text: path(text)
        )
    except (EOFError, TypeError, msgspec.ValidationError) as error:
        raise ValueError(str(error)) from error
