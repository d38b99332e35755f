"""Parsing protobuf's text format."""

from typing import Any

from ..._binding import InvalidArgumentError
from ..._binding.protos.messages import descriptor_pool, new


def parse_text(kind: str, text: str, *, skip_unknown_fields: bool) -> Any:
    """Parse a message in text format. An error starts with its line and column."""
    from google.protobuf import text_format

    try:
        return text_format.Parse(
            text,
            new(kind),
            descriptor_pool=descriptor_pool(),
            allow_unknown_field=skip_unknown_fields,
        )
    except (text_format.ParseError, ValueError) as error:
        raise InvalidArgumentError(str(error)) from None


def parse_text_file(kind: str, data: bytes) -> Any:
    """Parse a text file. Unknown fields are an error only in a GraphDef."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidArgumentError(str(error)) from None
    return parse_text(kind, text, skip_unknown_fields=kind != "GraphDef")
