"""Writing a session's graph as a SavedModel, in TF1's format."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from .. import DType, EagerScope, Scope, Tensor, dtypes, protos
from .. import _ops as ops
from .._graph.graph import Graph, backend_of
from .._graph.session import Session
from .._graph.views import predecessors
from .._values.encoding import encode_dims
from .._values.host import Value, to_bytes
from .._values.op_traits import traits
from .._values.shapes import to_dims
from .._values.traversal import reachable
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from ..protos.files import CHECKPOINT, MODEL_FILES, AnyPath, as_path
from ..protos.models import RESERVED_KEYS
from ..registry import tensorflow_version
from .checkpoints import save_tensors
from .swap import staged_model
from .variable_access import assign, read, variable_spec
from .variable_maps import session_variables

Tensors: TypeAlias = Mapping[str, Tensor | str]


class _Table(NamedTuple):
    node: str
    key_dtype: DType
    value_dtype: DType

    def entries(self, scope: Scope) -> dict[str, Tensor]:
        """Return its keys and values, by their checkpoint keys."""
        handle = scope.graph.tensor(self.node)
        types = self.key_dtype, self.value_dtype
        keys, values = ops.lookup_table_export_v2(scope, handle, *types)
        return {f"{self.node}-keys": keys, f"{self.node}-values": values}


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
    for key, pair in signatures.items():
        try:
            if _key(key).startswith(RESERVED_KEYS):
                raise InvalidArgumentError("TensorFlow reserves such keys")
            signature = meta_graph.signature_def[key]
            needed += _fill_signature(signature, session.graph, pair)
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
        data = model.SerializeToString(deterministic=True)
        (folder / MODEL_FILES[0]).write_bytes(data)
        if state:
            eager = EagerScope()
            tensors = {k: eager.constant(arrays[k], d) for k, d in state.items()}
            save_tensors(eager, folder / CHECKPOINT, tensors)


def _fill_signature(
    signature: protos.SignatureDef, graph: Graph, pair: Value
) -> list[str]:
    """Fill in a SignatureDef, and return the names of its tensors."""
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2
    if not is_pair or not all(isinstance(each, Mapping) for each in pair):
        raise ArgumentTypeError("expected (inputs, outputs), two dicts of tensors")
    inputs, outputs = ({_key(k): _tensor(graph, x) for k, x in s.items()} for s in pair)
    if not outputs:
        raise InvalidArgumentError("it has no outputs")
    if len(fed := set(inputs.values())) < len(inputs):
        raise InvalidArgumentError("one tensor is given for two inputs")

    roots = (x.op for x in outputs.values() if x not in fed)
    for op in reachable(roots, lambda op: predecessors(op, fed)):
        if traits(op.type).is_placeholder and op.outputs[0] not in fed:
            raise InvalidArgumentError(
                f"its outputs need {op.name!r}, which is no input of the signature"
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
    item = graph.tensor(item) if isinstance(item, str) else item
    tensor = backend_of(graph).checked_tensor(item)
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
    """Add the save and restore nodes. Return the dtype of each checkpoint key."""
    scope = Scope(graph).sub_scope("save")
    prefix = ops.placeholder_with_default(scope, "model", [], name="filename")
    handles = {name: graph.tensor(name) for name in variables}
    reads = {name: read(scope, x, variable_spec(x)[0]) for name, x in handles.items()}
    state = reads | {k: x for table in tables for k, x in table.entries(scope).items()}
    keys, slices = list(state), [""] * len(state)
    types = [x.dtype for x in state.values()]
    save = ops.save_v2(scope, prefix, keys, slices, list(state.values()))
    restored = iter(ops.restore_v2(scope, prefix, keys, slices, types))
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
            trainable=variable_spec(handle)[0] in dtypes.FLOATING,
        )
        for key in ("variables", "trainable_variables")[: 1 + variable.trainable]:
            collection = meta_graph.collection_def[key].bytes_list.value
            collection.append(variable.SerializeToString())
    return dict(zip(keys, types, strict=True))
