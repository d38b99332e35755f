"""Reading a SavedModel or a graph file, without libtensorflow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from genop_runtime import InvalidArgumentError
from genop_runtime._binding import protos
from genop_runtime._binding.base.dtype import from_code
from genop_runtime._binding.protos import decoding as values
from genop_runtime._binding.protos.graph_defs import op_counts
from genop_runtime._toolkit.formats.file_kinds import (
    MODEL_FILES,
    Kind,
    ModelFile,
    identify,
    wrong_file_error,
)
from genop_runtime._toolkit.formats.meta_graphs import (
    ModelSource,
    VariableSpec,
    node_variables,
    select_graph,
)
from genop_runtime._toolkit.formats.object_graph import ObjectGraph
from genop_runtime._toolkit.formats.traces import FunctionSpec

from .. import depfile
from ..messages import GenopError
from ..ops.proto_files import TEXT_SUFFIXES, read_message

MAX_MODEL_BYTES = 2**31


def find(path: Path) -> ModelFile:
    """Identify a SavedModel, graph file or checkpoint; raise for anything else."""
    is_text = path.suffix.lower() in TEXT_SUFFIXES and path.is_file()
    try:
        found = identify(path)
    except InvalidArgumentError:
        if not is_text:
            raise
        found = None
    if not found and is_text:  # This reader skips a newer TensorFlow's fields.
        found = ModelFile(
            Kind.GRAPH, path, read_message(path, protos.GraphDef, MAX_MODEL_BYTES)
        )
    if not found or found.kind in (Kind.KERAS, Kind.LITE):
        raise wrong_file_error(path, found, "a SavedModel, a graph or a checkpoint")
    return found


def read_saved_model(path: Path) -> protos.SavedModel:
    return ModelSource.read(path).parse()


def meta_graphs(found: ModelFile) -> list[protos.MetaGraphDef]:
    """Return a model's MetaGraphDefs. A GraphDef is wrapped in one without tags."""
    message = found.message
    if found.kind is Kind.SAVED_MODEL and message is None:
        message = read_saved_model(found.path)
    if isinstance(message, protos.SavedModel):
        return list(message.meta_graphs)
    if isinstance(message, protos.MetaGraphDef):
        return [message]
    if message is None:
        raise GenopError(
            f"{found.path} is a checkpoint, which has no graph; `genop inspect` lists "
            "its arrays"
        )
    if not message.node or not all(node.op for node in message.node):
        raise GenopError(f"{found.path} is not a GraphDef with nodes")
    return [protos.new("MetaGraphDef", graph_def=message)]


def select_meta_graph(
    found: ModelFile, tags: Collection[str] | None
) -> protos.MetaGraphDef:
    """Return the graph with these tags; by default the only one, or "serve"."""
    model = protos.new("SavedModel", meta_graphs=meta_graphs(found))
    return select_graph(model, tags, found.path)


def read_meta_graphs(path: Path) -> list[protos.MetaGraphDef]:
    found = find(path)
    is_folder = found.kind is Kind.SAVED_MODEL
    depfile.record(*([found.path / n for n in MODEL_FILES] if is_folder else [path]))
    return meta_graphs(found)


def ops_used(meta_graphs: list[protos.MetaGraphDef]) -> Counter[str]:
    return sum((op_counts(meta.graph_def) for meta in meta_graphs), Counter())


def function_specs(meta_graph: protos.MetaGraphDef) -> dict[str, FunctionSpec]:
    """Return the spec of each function in `model.functions`."""
    objects = ObjectGraph(meta_graph)
    return {path: objects.function(n) for path, n in objects.functions.items()}


def variable_specs(meta_graph: protos.MetaGraphDef) -> dict[str, VariableSpec]:
    """Return the spec of each variable in `model.variables`."""
    if not (objects := ObjectGraph(meta_graph)).nodes:
        return node_variables(meta_graph.graph_def)
    saved = {path: objects.nodes[n].variable for path, n in objects.variables.items()}
    return {
        path: VariableSpec(from_code(v.dtype), values.shape(v.shape))
        for path, v in saved.items()
    }
