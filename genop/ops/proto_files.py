"""Reading a protobuf message from a file, binary or text."""

import os
from pathlib import Path
from typing import TypeVar

import genop_runtime as rt
from genop_runtime._binding import protos

from ..files import MAX_BYTES, read_bytes, read_text
from ..messages import GenopError
from . import textproto

Kind = TypeVar("Kind")

BINARY_SUFFIXES = (".pb", ".binpb")
TEXT_SUFFIXES = (".pbtxt", ".textproto", ".txtpb")


def is_text(path: Path) -> bool:
    """Return whether a protobuf file is in text format, going by its suffix."""
    if path.suffix.lower() not in (*BINARY_SUFFIXES, *TEXT_SUFFIXES):
        raise GenopError(
            f"{path}: expected a name ending in {', '.join(BINARY_SUFFIXES)} (binary) "
            f"or {', '.join(TEXT_SUFFIXES)} (text)"
        )
    return path.suffix.lower() in TEXT_SUFFIXES


def read_message(path: Path, kind: type[Kind], limit: int = MAX_BYTES) -> Kind:
    return parse(read_content(path, limit), kind, path)


def read_content(path: Path, limit: int = MAX_BYTES) -> str | bytes:
    """Return the text of a text file, or the bytes of a binary one."""
    if not os.path.exists(path):
        raise GenopError(f"cannot read {path}: it does not exist")
    return read_text(path, limit) if is_text(path) else read_bytes(path, limit)


def parse(content: str | bytes, kind: type[Kind], path: Path) -> Kind:
    message: Kind
    try:
        if isinstance(content, str):
            message = textproto.parse(content, kind.__name__, path)
        else:
            message = protos.parse(kind.__name__, content)
    except rt.Error as error:
        raise GenopError(f"{path}: {error}") from None
    return message
