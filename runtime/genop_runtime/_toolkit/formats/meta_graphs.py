"""Reading a SavedModel's protobuf, without libtensorflow."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from ..._binding import protos
from ..._binding.base import dtypes
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import Error, InvalidArgumentError, NotFoundError
from ..._binding.protos import decoding as values
from ..._binding.protos.graph_defs import source_node
from ..._binding.values.host import Array
from ..._binding.values.shapes import Shape
from ..support.op_kinds import VARIABLES
from .file_kinds import MODEL_FILES, Kind, identify, wrong_file_error
from .specs import TensorSpec as TensorSpec
from .specs import tensor_spec
from .text_format import parse_text_file

RESERVED_KEYS = "__saved_model_"
"""The prefix of SignatureDef keys that TensorFlow uses internally."""
MAIN_OP = "saved_model_main_op"
TABLE_ENTRIES = "genop/table_entries"
"""The prefix of the variables that hold a saved table."""
ACCESSORS = "genop/variables"
OWN_VARIABLES = TABLE_ENTRIES, ACCESSORS
"""Prefixes of the variable nodes that genop adds, which no listing shows."""


class SignatureSpec(NamedTuple):
    inputs: Mapping[str, TensorSpec]
    outputs: Mapping[str, TensorSpec]
    defaults: Mapping[str, Array]
    """For the inputs that a call may leave out."""


class VariableSpec(NamedTuple):
    dtype: dtypes.DType
    shape: Shape | None


VariableSpec.__module__ = "genop_runtime"  # For pickles.


class ModelSource(NamedTuple):
    """The bytes of a SavedModel's protobuf file, as they were when it was read."""

    file: Path
    data: bytes

    @staticmethod
    def read(path: Path) -> ModelSource:
        if not (found := identify(path)) or found.kind is not Kind.SAVED_MODEL:
            raise wrong_file_error(path, found, Kind.SAVED_MODEL.noun)
        if not found.path.is_dir():
            raise NotFoundError(f"{path} must be named {MODEL_FILES[0]} to be loaded")
        file = next(filter(Path.is_file, map(found.path.joinpath, MODEL_FILES)))
        try:
            return ModelSource(file, file.read_bytes())
        except OSError as error:
            raise NotFoundError(f"{file}: {error.strerror}") from None

    def parse(self) -> protos.SavedModel:
        try:
            read = parse_text_file if self.file.suffix == ".pbtxt" else protos.parse
            model: protos.SavedModel = read("SavedModel", self.data)
        except Error as error:
            raise error.within(str(self.file)) from None
        if not model.meta_graphs:
            raise InvalidArgumentError(f"{self.file} holds no graph")
        return model


def select_graph(
    model: protos.SavedModel, tags: Collection[str] | None, path: object
) -> protos.MetaGraphDef:
    """Return the graph with exactly these tags; by default the only or "serve" one."""
    if tags is None and len(model.meta_graphs) == 1:
        return model.meta_graphs[0]
    wanted = {"serve"} if tags is None else set(tags)
    for meta_graph in model.meta_graphs:
        if set(meta_graph.meta_info_def.tags) == wanted:
            return meta_graph
    choices = " or ".join(str(sorted(m.meta_info_def.tags)) for m in model.meta_graphs)
    raise NotFoundError(f"{path} has no graph tagged {sorted(wanted)}; use {choices}")


def signature_defs(meta_graph: protos.MetaGraphDef) -> dict[str, protos.SignatureDef]:
    """Return the signatures by key, without TensorFlow's internal ones."""
    signatures = sorted(meta_graph.signature_def.items())
    return {k: v for k, v in signatures if not k.startswith(RESERVED_KEYS)}


def signature_specs(meta_graph: protos.MetaGraphDef) -> dict[str, SignatureSpec]:
    return {
        key: SignatureSpec(
            tensor_specs(signature.inputs),
            tensor_specs(signature.outputs),
            {name: values.tensor(v) for name, v in sorted(signature.defaults.items())},
        )
        for key, signature in signature_defs(meta_graph).items()
    }


def tensor_specs(infos: Mapping[str, protos.TensorInfo]) -> dict[str, TensorSpec]:
    return {key: tensor_spec(infos[key]) for key in sorted(infos)}


def node_variables(graph_def: protos.GraphDef) -> dict[str, VariableSpec]:
    """Return the spec of each variable in a graph, by its node's name."""
    return {
        node.name: VariableSpec(
            from_code(node.attr["dtype"].type),
            values.shape(node.attr["shape"].shape),
        )
        for node in graph_def.node
        if node.op in VARIABLES and not node.name.startswith(OWN_VARIABLES)
    }


def asset_defs(meta_graph: protos.MetaGraphDef) -> list[protos.AssetFileDef]:
    """Return the AssetFileDefs. TF1 stores them in a collection."""
    collected = collection(meta_graph, "saved_model_assets").any_list.value
    older = [protos.parse("AssetFileDef", item.value) for item in collected]
    return list(meta_graph.asset_file_def) or older


def init_ops(meta_graph: protos.MetaGraphDef) -> list[str]:
    """Return the names of the ops to run after the variables are restored."""
    key = "__saved_model_init_op"
    if key in meta_graph.signature_def:
        return [meta_graph.signature_def[key].outputs[key].name]
    for key in MAIN_OP, "legacy_init_op":
        if names := collection(meta_graph, key).node_list.value:
            return list(names)
    tables = collection(meta_graph, "table_initializer").node_list.value
    local = variable_defs(meta_graph, "local_variables").values()
    return [*(variable.initializer_name for variable in local), *tables]


def variable_defs(meta: protos.MetaGraphDef, key: str) -> dict[str, protos.VariableDef]:
    """Return the variables in a TF1 collection, by name, less any that were frozen."""
    items = collection(meta, key).bytes_list.value
    names = node_variables(meta.graph_def) if items else {}
    variables = (protos.parse("VariableDef", item) for item in items)
    return {n: x for x in variables if (n := source_node(x.variable_name)) in names}


def collection(meta_graph: protos.MetaGraphDef, key: str) -> protos.CollectionDef:
    """Return a CollectionDef, or an empty one. Indexing would insert it."""
    return meta_graph.collection_def.get(key) or protos.new("CollectionDef")
