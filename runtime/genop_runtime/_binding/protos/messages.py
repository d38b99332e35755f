"""Making and parsing messages by the name of their type."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..base.errors import ArgumentTypeError, InvalidArgumentError

if TYPE_CHECKING:
    from google.protobuf.descriptor_pool import DescriptorPool

    from . import GraphDef, MetaGraphDef, SavedModel

GraphHolder: TypeAlias = "SavedModel | MetaGraphDef | GraphDef"

_LOADERS = {
    "SavedModel": "rt.load_saved_model",
    "MetaGraphDef": "rt.load_graph",
    "GraphDef": "rt.load_graph",
}


def new(kind: str, /, **fields: object) -> Any:
    """Return a new message of the type called `kind`, such as "OpList"."""
    return message_class(kind)(**fields)


def parse(kind: str, data: bytes) -> Any:
    """Parse a binary message of the type called `kind`."""
    from google.protobuf.message import DecodeError

    if not isinstance(data, bytes | bytearray | memoryview):
        raise ArgumentTypeError(f"expected a serialized {kind}, got {type(data)}")
    try:
        return message_class(kind).FromString(bytes(data))
    except DecodeError:
        why = "the data is truncated or in another format"
    if kind in _LOADERS and (other := graph_message(bytes(data))):
        actual = other.DESCRIPTOR.name
        why = f"it is a {actual}, whose file {_LOADERS[actual]} reads"
    raise InvalidArgumentError(f"not a binary {kind}: {why}")


def graph_message(data: bytes) -> "GraphHolder | None":
    """Parse binary data as a SavedModel, MetaGraphDef or GraphDef, if it is one."""
    from google.protobuf.message import DecodeError

    for kind in _LOADERS:
        try:
            message: GraphHolder = message_class(kind).FromString(data)
        except DecodeError:
            continue
        holders = getattr(message, "meta_graphs", [message])
        for holder in holders[:1]:
            graph: GraphDef = getattr(holder, "graph_def", holder)
            # Bytes of one type often parse as another, but not into valid nodes.
            are_valid = all(n.name and n.op and n.op.isprintable() for n in graph.node)
            if are_valid and (graph.node or graph.versions.producer):
                return message
    return None


@cache
def message_class(kind: str) -> Any:
    from google.protobuf.message_factory import GetMessageClass

    return GetMessageClass(descriptor_pool().FindMessageTypeByName(f"genop.{kind}"))


@cache
def descriptor_pool() -> "DescriptorPool":
    # Unlike a generated _pb2 module, a descriptor set works with any protobuf release.
    from google.protobuf.descriptor_pb2 import FileDescriptorSet
    from google.protobuf.descriptor_pool import DescriptorPool

    descriptors = Path(__file__).with_name("genop.binpb").read_bytes()
    pool = DescriptorPool()
    for file in FileDescriptorSet.FromString(descriptors).file:
        pool.Add(file)
    return pool
