"""TensorFlow's protobuf messages, from genop.proto. protobuf loads on first use."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import ArgumentTypeError, InvalidArgumentError

if TYPE_CHECKING:
    from google.protobuf.descriptor_pool import DescriptorPool

Message: TypeAlias = Any
"""Message classes are made at run time, so no checker can know their fields."""


def new(kind: str, /, **fields: object) -> Message:
    """A message of the type called `kind`, such as "OpList"."""
    return _message_class(kind)(**fields)


def parse(kind: str, data: bytes) -> Message:
    from google.protobuf.message import DecodeError

    if not isinstance(data, bytes | bytearray | memoryview):
        raise ArgumentTypeError(f"expected a serialized {kind}, got {type(data)}")
    try:
        return _message_class(kind).FromString(bytes(data))
    except DecodeError:
        raise InvalidArgumentError(
            f"not a binary {kind}: the data is truncated or in another format"
        ) from None


@cache
def _message_class(kind: str) -> Message:
    from google.protobuf.message_factory import GetMessageClass

    return GetMessageClass(_pool().FindMessageTypeByName(f"genop.{kind}"))


@cache
def _pool() -> "DescriptorPool":
    # Unlike a generated _pb2 module, a descriptor set suits every protobuf release.
    from google.protobuf.descriptor_pb2 import FileDescriptorSet
    from google.protobuf.descriptor_pool import DescriptorPool

    descriptors = Path(__file__).with_name("genop.binpb").read_bytes()
    pool = DescriptorPool()
    pool.Add(FileDescriptorSet.FromString(descriptors).file[0])
    return pool
