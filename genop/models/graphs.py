"""Reading a SavedModel or a GraphDef, without the library."""

from collections import Counter
from pathlib import Path

from genop_runtime import protos
from genop_runtime.protos import Message
from genop_runtime.protos.graphs import op_counts
from genop_runtime.protos.models import read_saved_model

from ..messages import GenopError
from ..ops.proto_files import read_message

MAX_MODEL_BYTES = 2**31


def read_meta_graphs(path: Path) -> list[Message]:
    """A SavedModel's graphs, or a GraphDef as a MetaGraphDef without tags."""
    if path.is_dir():
        return list(read_saved_model(path).meta_graphs)
    if path.stem == "saved_model":
        return read_meta_graphs(path.parent)
    graph_def = read_message(path, "GraphDef", MAX_MODEL_BYTES)
    if not graph_def.node or not all(node.op for node in graph_def.node):
        raise GenopError(f"{path} is not a GraphDef with nodes")
    return [protos.new("MetaGraphDef", graph_def=graph_def)]


def ops_used(meta_graphs: list[Message]) -> Counter[str]:
    return sum((op_counts(meta.graph_def) for meta in meta_graphs), Counter())
