"""Writing a session's graph as a SavedModel, in TF1's format."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from ..._binding import Operation, Scope, Tensor, protos
from ..._binding.base import dtypes, errors
from ..._binding.base.errors import ArgumentTypeError, Error, InvalidArgumentError
from ..._binding.base.paths import AnyPath, as_path
from ..._binding.core.graph import Graph, backend_of
from ..._binding.op_defs.registry import tensorflow_version
from ..._binding.values.encoding import encode_dims
from ..._binding.values.host import Value, to_bytes
from ..._binding.values.op_traits import PLACEHOLDERS
from ..._binding.values.shapes import to_dims
from .. import ops
from ..checkpoints.checkpoint import write_checkpoint
from ..checkpoints.staging import staged_model
from ..formats.file_kinds import CHECKPOINT, MODEL_FILES
from ..formats.meta_graphs import MAIN_OP, RESERVED_KEYS, TABLE_ENTRIES
from ..sessions.session import Session
from ..sessions.subgraphs import Subgraph
from ..variables.accessors import TEMPLATE_PREFIX, assign, read, variable_spec
from ..variables.tables import Table, import_table, table_entries
from ..variables.variable import INITIALIZER
from .resources import find_tables, signature_ops

Tensors: TypeAlias = Mapping[str, Tensor | str]

_MAX_CONSTANT = 1_000_000
"""A table with this many entries would bloat the graph, which has a size limit."""


def save_model(
    path: AnyPath, session: Session, signatures: Mapping[str, tuple[Tensors, Tensors]]
) -> None:
    """Write a session's variables, and the nodes and tables that signatures need.

    It raises if a signature needs any other state, such as a queue's items.

    Args:
        signatures: For each key, the inputs and the outputs as dicts of tensors.
    """
    if not isinstance(session, Session):
        raise ArgumentTypeError(f"expected a Session, got {session!r}")
    if not isinstance(signatures, Mapping):
        raise ArgumentTypeError("signatures must be a dict of (inputs, outputs) pairs")
    model = protos.new("SavedModel", saved_model_schema_version=1)
    meta_graph = model.meta_graphs.add()
    meta_graph.meta_info_def.tags.append("serve")
    meta_graph.meta_info_def.tensorflow_version = tensorflow_version()
    variables, needed, tables = session.variables, list[str](), dict[Table, None]()
    handles, used = {x.op for x in variables.handles.values()}, set[Operation]()
    for key, pair in signatures.items():
        try:
            if _key(key).startswith(RESERVED_KEYS):
                raise InvalidArgumentError("TensorFlow reserves such keys")
            signature = meta_graph.signature_def[key]
            needed += _fill_signature(signature, session.graph, pair)
            used |= (run := signature_ops(signature, session.graph))
            _require_fed(run, signature)
            inputs, outputs = (side.values() for side in pair)
            Subgraph(session.graph, outputs, inputs, is_pruned=True)  # Refuses races.
            tables |= dict.fromkeys(find_tables(session, run | handles))
        except Error as error:
            raise error.within(f"signature {key!r}") from None
    arrays = session.run(table_entries(Scope(session.graph), tables))
    for name, handle in variables.handles.items():
        try:
            arrays[name] = variables[name]
        except errors.FailedPreconditionError:  # A loaded graph can have spare handles.
            if handle.op in used or INITIALIZER.format(name) in session.graph:
                raise
    editor, saved = session.graph.edit(), [name for name in variables if name in arrays]
    editor.prune(needed + saved)
    graph = editor.build()
    if len({op.name.lower() for op in graph}) < len(graph):
        _add_output_nodes(meta_graph, graph)
    if arrays:
        _add_saver(meta_graph, graph, saved, {*variables.trainable}, tables, arrays)
    meta_graph.graph_def.ParseFromString(graph.to_bytes())
    functions = meta_graph.graph_def.library.function
    for template in [f for f in functions if TEMPLATE_PREFIX in f.signature.name]:
        functions.remove(template)  # It is unused, and tf.saved_model.load rejects it.
    with staged_model(as_path(path)) as folder:
        data = model.SerializeToString(deterministic=True)
        (folder / MODEL_FILES[0]).write_bytes(data)
        if arrays:
            write_checkpoint(folder / CHECKPOINT, arrays)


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
    if len(set(inputs.values())) < len(inputs):
        raise InvalidArgumentError("one tensor is given for two inputs")
    signature.method_name = "tensorflow/serving/predict"
    for infos, tensors in (signature.inputs, inputs), (signature.outputs, outputs):
        for key, tensor in tensors.items():
            infos[key].name, infos[key].dtype = tensor.name, tensor.dtype.code
            shape = protos.parse("TensorShapeProto", encode_dims(to_dims(tensor.shape)))
            infos[key].tensor_shape.CopyFrom(shape)
    return [tensor.name for tensor in (*inputs.values(), *outputs.values())]


def _require_fed(run: Collection[Operation], signature: protos.SignatureDef) -> None:
    """Raise unless each placeholder that a signature runs is one of its inputs."""
    fed = {info.name for info in signature.inputs.values()}
    for op in run:
        if op.type in PLACEHOLDERS and op.outputs[0].name not in fed:
            raise InvalidArgumentError(
                f"its outputs need {op.name!r}, which is no input of the signature"
            )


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


def _add_output_nodes(meta_graph: protos.MetaGraphDef, graph: Graph) -> None:
    """tf.saved_model.load renames nodes that differ only in case, and loses outputs."""
    scope = Scope(graph).sub_scope("signature_outputs")
    for _, signature in sorted(meta_graph.signature_def.items()):
        for _, info in sorted(signature.outputs.items()):
            info.name = ops.identity(scope, graph.tensor(info.name)).name


def _add_saver(
    meta_graph: protos.MetaGraphDef,
    graph: Graph,
    variables: Sequence[str],
    trainable: Collection[str],
    tables: Collection[Table],
    arrays: Mapping[str, Value],
) -> None:
    """Add the save and restore nodes, and TF1's collections of variables."""
    scope = Scope(graph).sub_scope("save")
    prefix = ops.placeholder_with_default(scope, "model", [], name="filename")
    handles = {name: graph.tensor(name) for name in variables}
    reads = {name: read(scope, x, variable_spec(x)[0]) for name, x in handles.items()}
    state = reads | table_entries(scope, tables)
    keys, slices = list(state), [""] * len(state)
    types = [x.dtype for x in state.values()]
    save = ops.save_v2(scope, prefix, keys, slices, list(state.values()))
    restored = iter(ops.restore_v2(scope, prefix, keys, slices, types))
    writes = [assign(scope, handle, next(restored)) for handle in handles.values()]
    imports, setup = list[Operation](), list[Operation]()
    for name, _, _ in tables:
        table, entries = graph.tensor(name), (next(restored), next(restored))
        imports.append(import_table(scope, table, *entries))
        # When TensorFlow saves the model again, it keeps the main op but not the saver.
        # So that op fills each table too: from constants or, if need be, variables.
        copies, contents = [], (arrays[f"{name}-keys"], arrays[f"{name}-values"])
        for x, array in zip(entries, contents):
            if table.op.type.startswith("HashTable") and len(array) < _MAX_CONSTANT:
                copies.append(scope.constant(array, x.dtype))
                continue
            handle = ops.var_handle_op(Scope(graph), x.dtype, None, name=TABLE_ENTRIES)
            copies.append(read(scope, handle, x.dtype))
            handles[handle.op.name], reads[handle.op.name] = handle, copies[-1]
            writes.append(assign(scope, handle, x))
        setup.append(import_table(scope, table, *copies))
    if setup:
        main_op = ops.no_op(scope.with_control_dependencies(*setup), name="main")
        meta_graph.collection_def[MAIN_OP].node_list.value.append(main_op.name)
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
            trainable=name in trainable,
        )
        for key in ("variables", "trainable_variables")[: 1 + variable.trainable]:
            collection = meta_graph.collection_def[key].bytes_list.value
            collection.append(variable.SerializeToString())
