"""TensorFlow's protobuf messages, from genop.proto. protobuf loads on first use."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import ArgumentTypeError, InvalidArgumentError

if TYPE_CHECKING:
    from google.protobuf.descriptor_pool import DescriptorPool

Message: TypeAlias = Any
"""Message classes are made at run time, so no checker can know their fields."""

_READERS = {
    "SavedModel": "rt.load_saved_model",
    "MetaGraphDef": "rt.load_graph",
    "GraphDef": "rt.load_graph",
}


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
        why = "the data is truncated or in another format"
    if kind in _READERS and (other := graph_message(bytes(data))):
        actual = other.DESCRIPTOR.name
        why = f"it is a {actual}, whose file {_READERS[actual]} reads"
    raise InvalidArgumentError(f"not a binary {kind}: {why}")


def graph_message(data: bytes) -> Message | None:
    """Binary data as whichever message it is, of those that hold a graph."""
    from google.protobuf.message import DecodeError

    for kind in _READERS:
        try:
            message = _message_class(kind).FromString(data)
        except DecodeError:
            continue
        holder = next(iter(getattr(message, "meta_graphs", ())), message)
        graph = holder if kind == "GraphDef" else getattr(holder, "graph_def", None)
        # One message's bytes may well parse as another's, but not into sound nodes.
        if graph and all(
            node.name and node.op.isprintable() and node.op for node in graph.node
        ):
            if graph.node or graph.versions.producer:
                return message
    return None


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
