"""OpList files, with an annex of what a dump needs beyond its OpDefs.

The annex is JSON, one record to a line. Other readers pass over it: it is comments in a
text file, and an unknown field in a binary one. A record with an `op` is about that
op, and the other is about the whole list.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf.unknown_fields import UnknownFieldSet
from google.protobuf.wrappers_pb2 import BytesValue

from genop_runtime._binding import protos

from ..messages import GenopError
from . import proto_files

Record: TypeAlias = Mapping[str, Any]

_FIELD = 2047
_TAG = b"\xfa\x7f"  # That field's, to put in the place of a BytesValue's one-byte tag.
_MARK = "#genop "
_LINE = re.compile(f"^{_MARK}(.*)", re.MULTILINE)
_HEADING = """
# The rest is for genop: where the ops came from, and their documentation. Where it says
# from_wheel, that includes text by the TensorFlow Authors, under the Apache License 2.0
"""


def serialize(op_defs: Iterable[protos.OpDef]) -> bytes:
    op_list = protos.new("OpList", op=op_defs)
    op_list.DiscardUnknownFields()
    return bytes(op_list.SerializeToString(deterministic=True))


def encode(
    op_defs: Iterable[protos.OpDef], annex: Sequence[Record], as_text: bool
) -> bytes:
    data, lines = serialize(op_defs), [json.dumps(r, sort_keys=True) for r in annex]
    if as_text:
        comments = _HEADING + "".join(f"{_MARK}{line}\n" for line in lines)
        text = str(protos.parse("OpList", data))
        return (text + comments if lines else text).encode()
    field = BytesValue(value="\n".join(lines).encode()).SerializeToString()
    return data + (_TAG + field[1:] if lines else b"")


def read(path: Path) -> tuple[Sequence[protos.OpDef], list[Record]]:
    """Return the OpDefs of any OpList file, and the records of its annex."""
    content = proto_files.read_content(path)
    op_list = proto_files.parse(content, protos.OpList, path)
    if isinstance(content, str):
        lines = _LINE.findall(content)
    else:
        unknown: Any = UnknownFieldSet(op_list)  # Its stub cannot be iterated.
        fields = (each for each in unknown if isinstance(each.data, bytes))
        annexes = (each.data for each in fields if each.field_number == _FIELD)
        lines = [line for annex in annexes for line in annex.splitlines()]
    try:
        return op_list.op, [_checked(json.loads(line)) for line in lines]
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise GenopError(
            f"{path}: what genop added to the ops is damaged; dump them again"
        ) from None


def _checked(record: Record) -> Record:
    for key, value in record.items():
        if key in ("members", "outputs"):
            texts = [*value.values()]
        elif key == "formulas":
            texts = [part for text, tex in value for part in (text, tex)]
        else:
            texts = [value] * (key != "from_wheel")
        "".join(texts).encode()  # Raises for what is not text.
    if "\0" in record.get("library", ""):
        raise ValueError("no path holds a NUL")
    return record
