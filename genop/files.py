"""Reading users' files, within limits."""

import os
from pathlib import Path

import genop_runtime as rt
from genop_runtime import protos

from . import textproto
from .messages import GenopError

MAX_BYTES = 32 * 2**20
BINARY_SUFFIXES = (".pb", ".binpb")
TEXT_SUFFIXES = (".pbtxt", ".textproto", ".txtpb")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                if len(data := file.read(limit + 1)) <= limit:  # A pipe has no size.
                    return data
    except OSError as error:
        raise GenopError(f"cannot read {path}: {error.strerror}") from None
    raise GenopError(f"{path} is larger than the limit of {limit // 2**20:,} MiB")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GenopError(f"{path}:{line}: the file is not UTF-8 text") from None


def is_text(path: Path) -> bool:
    """Whether a protobuf file is in text format, going by its suffix."""
    if path.suffix.lower() not in (*BINARY_SUFFIXES, *TEXT_SUFFIXES):
        raise GenopError(
            f"{path}: expected a name ending in {', '.join(BINARY_SUFFIXES)} (binary) "
            f"or {', '.join(TEXT_SUFFIXES)} (text)"
        )
    return path.suffix.lower() in TEXT_SUFFIXES


def read_message(path: Path, kind: str, limit: int = MAX_BYTES) -> protos.Message:
    if not os.path.exists(path):
        raise GenopError(f"cannot read {path}: it does not exist")
    if is_text(path):
        return textproto.parse(read_text(path, limit), kind, path)
    try:
        return protos.parse(kind, read_bytes(path, limit))
    except rt.Error as error:
        raise GenopError(f"{path}: {error}") from None
