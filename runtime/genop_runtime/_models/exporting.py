"""Writing a graph of one's own as a SavedModel, in the form that TF1 wrote."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from .. import _ops as ops
from .. import dtypes, protos
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._eager.backend import EagerScope
from .._graph.graph import Graph, backend_of
from .._graph.session import Session
from .._graph.views import predecessors
from .._values.encoding import encode_dims
from .._values.facts import facts
from .._values.host import Value, to_bytes
from .._values.shapes import to_dims
from .._values.traversal import closure
from ..dtypes import DType
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from ..protos.files import CHECKPOINT, MODEL_FILES, AnyPath, as_path
from ..protos.models import RESERVED_KEYS
from ..registry import tensorflow_version
from .checkpoints import save_tensors
from .swap import staged_model
from .switchboard import assign, contents_of, read
from .variable_maps import session_variables

Tensors: TypeAlias = Mapping[str, Tensor | str]


class _Table(NamedTuple):
    node: str
    key_dtype: DType
    value_dtype: DType

    def entries(self, scope: Scope) -> dict[str, Tensor]:
        """Its keys and values, under their names in the checkpoint."""
        handle = scope.graph.tensor(self.node)
        pair = ops.lookup_table_export_v2(
            scope, handle, self.key_dtype, self.value_dtype
        )
        return {f"{self.node}-keys": pair.keys, f"{self.node}-values": pair.values}


def save_model(
    path: AnyPath, session: Session, signatures: Mapping[str, tuple[Tensors, Tensors]]
) -> None:
    """Write a session's variables, and the nodes and tables that signatures need.

    Args:
        signatures: For each key, the inputs and the outputs as dicts of tensors.
    """
    if not isinstance(session, Session):
        raise ArgumentTypeError(f"expected a Session, got {session!r}")
    if not isinstance(signatures, Mapping):
        raise ArgumentTypeError("signatures must be a dict of (inputs, outputs) pairs")
    meta_graph = protos.new("MetaGraphDef")
    meta_graph.meta_info_def.tags.append("serve")
    meta_graph.meta_info_def.tensorflow_version = tensorflow_version()
    variables = session_variables(session)
    needed = list(variables)
    for key, sides in signatures.items():
        try:
            if _key(key).startswith(RESERVED_KEYS):
                raise InvalidArgumentError("TensorFlow reserves such keys")
            needed += _describe(meta_graph.signature_def[key], session.graph, sides)
        except Error as error:
            raise error.within(f"signature {key!r}") from None
    editor = session.graph.edit()
    editor.prune(needed)
    graph = editor.build()
    tables = list(_tables(graph))
    entries = {
        k: x for table in tables for k, x in table.entries(Scope(session.graph)).items()
    }
    arrays = dict(variables) | session.run(entries)
    state = _add_saver(meta_graph, graph, list(variables), tables) if arrays else {}
    meta_graph.graph_def.ParseFromString(graph.to_bytes())
    model = protos.new(
        "SavedModel", saved_model_schema_version=1, meta_graphs=[meta_graph]
    )
    with staged_model(as_path(path)) as folder:
        (folder / MODEL_FILES[0]).write_bytes(
            model.SerializeToString(deterministic=True)
        )
        if state:
            eager = EagerScope()
            tensors = {
                key: eager.constant(arrays[key], dtype) for key, dtype in state.items()
            }
            save_tensors(eager, folder / CHECKPOINT, tensors)


def _describe(signature: protos.SignatureDef, graph: Graph, sides: Value) -> list[str]:
    """Fill in a SignatureDef, and give the names of its tensors."""
    is_pair = isinstance(sides, tuple | list) and len(sides) == 2
    if not is_pair or not all(isinstance(side, Mapping) for side in sides):
        raise ArgumentTypeError("expected (inputs, outputs), two dicts of tensors")
    inputs, outputs = (
        {_key(k): _tensor(graph, x) for k, x in s.items()} for s in sides
    )
    if not outputs:
        raise InvalidArgumentError("it has no outputs")
    if len(fed := set(inputs.values())) < len(inputs):
        raise InvalidArgumentError("one tensor is given for two inputs")

    roots = (x.op for x in outputs.values() if x not in fed)
    for op in closure(roots, lambda op: predecessors(op, fed)):
        if facts(op.type).is_fed and op.outputs[0] not in fed:
            raise InvalidArgumentError(
                f"its outputs need {op.name!r}, which is no input"
            )
    signature.method_name = "tensorflow/serving/predict"
    for infos, tensors in (signature.inputs, inputs), (signature.outputs, outputs):
        for key, tensor in tensors.items():
            infos[key].name, infos[key].dtype = tensor.name, tensor.dtype.code
            shape = protos.parse("TensorShapeProto", encode_dims(to_dims(tensor.shape)))
            infos[key].tensor_shape.CopyFrom(shape)
    return [tensor.name for tensor in (*inputs.values(), *outputs.values())]


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise ArgumentTypeError(f"a key must be a str, not {key!r}")
    return to_bytes(key).decode()


def _tensor(graph: Graph, item: object) -> Tensor:
    tensor = backend_of(graph).own_tensor(
        graph.tensor(item) if isinstance(item, str) else item
    )
    if tensor.dtype.is_opaque:
        raise ArgumentTypeError(
            f"{tensor.name!r} is a {tensor.dtype}, with no host value"
        )
    return tensor


def _tables(graph: Graph) -> Iterator[_Table]:
    for op in graph:
        if [x.dtype for x in op.outputs] == [dtypes.resource]:
            if "key_dtype" in op.node_def.attr:
                yield _Table(op.name, op.attr("key_dtype"), op.attr("value_dtype"))


def _add_saver(
    meta_graph: protos.MetaGraphDef,
    graph: Graph,
    variables: Sequence[str],
    tables: Sequence[_Table],
) -> dict[str, DType]:
    """Add the nodes that save and restore the state. Gives each entry's dtype."""
    scope = Scope(graph).sub_scope("save")
    prefix = ops.placeholder_with_default(scope, "model", [], name="filename")
    handles = {name: graph.tensor(name) for name in variables}
    reads = {name: read(scope, x, contents_of(x)[0]) for name, x in handles.items()}
    state = reads | {k: x for table in tables for k, x in table.entries(scope).items()}
    keys, whole = list(state), [""] * len(state)
    types = [x.dtype for x in state.values()]
    save = ops.save_v2(scope, prefix, keys, whole, list(state.values()))
    restored = iter(ops.restore_v2(scope, prefix, keys, whole, types))
    writes = [assign(scope, handle, next(restored)) for handle in handles.values()]
    imports = [
        ops.lookup_table_import_v2(
            scope, graph.tensor(t.node), next(restored), next(restored)
        )
        for t in tables
    ]
    saver = meta_graph.saver_def
    saver.version = saver.V2
    saver.filename_tensor_name = prefix.name
    once_saved = scope.with_control_dependencies(save)
    saver.save_tensor_name = ops.identity(once_saved, prefix).name
    once_restored = scope.with_control_dependencies(*writes, *imports)
    saver.restore_op_name = ops.no_op(once_restored).name
    for (name, handle), write in zip(handles.items(), writes, strict=True):
        variable = protos.new(
            "VariableDef",
            variable_name=handle.name,
            initializer_name=write.name,
            snapshot_name=reads[name].name,
            is_resource=handle.dtype is dtypes.resource,
            trainable=contents_of(handle)[0] in dtypes.FLOATING,
        )
        for key in ("variables", "trainable_variables")[: 1 + variable.trainable]:
            meta_graph.collection_def[key].bytes_list.value.append(
                variable.SerializeToString()
            )
    return dict(zip(keys, types, strict=True))
