"""Writing protobuf fields, so that building and running graphs needs no protobuf."""

import struct

from ..base.errors import InvalidArgumentError

_MAX_BYTES = 2**31 - 2**10
_ONE_BYTE = [bytes([number]) for number in range(0x80)]
_VARINT, _LENGTH_DELIMITED, _FIXED_32 = 0, 2, 5


def varint(number: int) -> bytes:
    if 0 <= number < 0x80:
        return _ONE_BYTE[number]
    number &= 2**64 - 1
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def integer(field: int, value: int) -> bytes:
    return varint(field << 3 | _VARINT) + varint(value)


def real(field: int, value: float) -> bytes:
    return varint(field << 3 | _FIXED_32) + struct.pack("<f", value)


def nested(field: int, payload: bytes) -> bytes:
    """Encode a string, bytes or message field."""
    tag, size = field << 3 | _LENGTH_DELIMITED, len(payload)
    if tag | size < 0x80:
        return _ONE_BYTE[tag] + _ONE_BYTE[size] + payload
    check_size(size)
    return varint(tag) + varint(size) + payload


def check_size(size: int) -> None:
    if size > _MAX_BYTES:
        raise InvalidArgumentError(f"{size:,} bytes exceed protobuf's limit of 2 GiB")
