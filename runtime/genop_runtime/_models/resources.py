"""Finding the tables, queues and other resources whose state a save must not lose."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

from .. import DType, Graph, Operation, Scope, Tensor, dtypes, protos
from .. import _ops as ops
from .._graph.dependencies import called_functions
from .._graph.graph import backend_of
from .._graph.session import Session
from .._graph.views import predecessors
from .._values.op_traits import ANONYMOUS
from .._values.traversal import reachable
from ..errors import UnimplementedError
from ..protos.graphs import source_node
from ..protos.models import init_ops, is_variable, signature_defs, tensor_specs
from ..protos.specs import components_in
from ..registry import missing_ops, op_def

_NO_DATA = "Batch", "Mutex", "Nccl", "Sentencepiece", "Summary", "ThreadPool", "Unbatch"
"""Prefixes of the ops that have a `shared_name`, but no state for a save to lose."""
_RESETS = "InitializeTable", "LookupTableImport", "MakeIterator"
Table: TypeAlias = tuple[str, DType, DType]
"""The name of the node with a table's handle, and the dtypes of its keys and values."""


def table_entries(scope: Scope, tables: Iterable[Table]) -> dict[str, Tensor]:
    """Return the tables' keys and values, by their checkpoint keys."""
    entries: dict[str, Tensor] = {}
    for name, key, value in tables:
        is_ref = (handle := scope.graph.tensor(name)).dtype is dtypes.string
        export = ops.lookup_table_export if is_ref else ops.lookup_table_export_v2
        keys, values = export(scope, handle, key, value)
        entries |= {f"{name}-keys": keys, f"{name}-values": values}
    return entries


def import_table(scope: Scope, table: Tensor, keys: Tensor, items: Tensor) -> Operation:
    is_ref = table.dtype is dtypes.string
    op = ops.lookup_table_import if is_ref else ops.lookup_table_import_v2
    return op(scope, table, keys, items)


def signature_ops(signature: protos.SignatureDef, graph: Graph) -> set[Operation]:
    """Return the operations that a call of the signature runs."""
    sides = map(components_in, map(tensor_specs, (signature.inputs, signature.outputs)))
    fed, fetched = ({spec.name for spec in side} for side in sides)
    tensors = {graph.tensor(name) for name in fed if source_node(name) in graph}
    roots = (graph[name] for name in map(source_node, fetched - fed) if name in graph)
    return reachable(roots, lambda op: predecessors(op, tensors))


def find_tables(session: Session, operations: Iterable[Operation]) -> Iterator[Table]:
    """Yield the tables that operations use. Raise if they have other unsaved state."""
    for node, handle in _resources(session.graph, operations):
        if handle is not None and "HashTable" in node.op:
            key, value = node.attr["key_dtype"].type, node.attr["value_dtype"].type
            yield handle.op.name, dtypes.from_code(key), dtypes.from_code(value)
        elif handle is not None and node.op.endswith("QueueV2"):
            if session.run(ops.queue_size_v2(Scope(session.graph), handle)):
                raise UnimplementedError(f"cannot save the items in {node.name!r}")
        elif handle is None or not is_variable(handle.op.type):
            raise UnimplementedError(f"cannot save the state of {node.name!r}")


def require_saved_state(session: Session, meta_graph: protos.MetaGraphDef) -> None:
    """Raise if a signature has state that loading would neither restore nor set."""
    graph, scope, saver = session.graph, Scope(session.graph), meta_graph.saver_def
    names = map(source_node, [saver.restore_op_name, *init_ops(meta_graph)])
    setup = reachable((graph[name] for name in names if name in graph), predecessors)
    for signature in signature_defs(meta_graph).values():
        for table in find_tables(session, signature_ops(signature, graph) - setup):
            if any(map(len, session.run(table_entries(scope, [table])).values())):
                raise UnimplementedError(f"the model's saver leaves out {table[0]!r}")


def _resources(
    graph: Graph, operations: Iterable[Operation]
) -> Iterator[tuple[protos.NodeDef, Tensor | None]]:
    """Yield each node that creates a resource, with its handle if the graph has it."""
    nodes = [op.node_def for op in sorted(operations, key=lambda op: op.name)]
    named = {(node.op, _shared_name(node)) for node in nodes if _shared_name(node)}
    for node in _creators(nodes):
        yield node, next(iter(graph[node.name].outputs), None)
    for node in nodes:
        called = called_functions(backend_of(graph).owner, node)
        bodies = (protos.parse("FunctionDef", f.definition).node_def for f in called)
        inner = [x for body in bodies for x in _creators(body)]
        for creator in (x for x in inner if (x.op, _shared_name(x)) not in named):
            # In a model that was loaded and saved again, a call returns each table.
            op = graph[node.name]
            ends = [x for x in (*op.inputs, *op.outputs) if x.dtype is dtypes.resource]
            is_returned = len(inner) == 1 and [x.name for x in ends] == [f"{op.name}:0"]
            yield creator, ends[0] if is_returned else None


def _creators(nodes: Sequence[protos.NodeDef]) -> list[protos.NodeDef]:
    """Return the nodes whose resources keep data, less those that each run resets."""
    resets = (node for node in nodes if node.op.startswith(_RESETS))
    reset = {source_node(x.input[1 if x.op == "MakeIterator" else 0]) for x in resets}
    lasting = (x for x in nodes if _keeps_data(x.op) and _shared_name(x) != ANONYMOUS)
    return [x for x in lasting if x.name not in reset or x.op.startswith("Mutable")]


@cache
def _keeps_data(op_type: str) -> bool:
    is_exempt = op_type.startswith(_NO_DATA) or missing_ops([op_type])  # A function.
    return not is_exempt and any(x.name == "shared_name" for x in op_def(op_type).attr)


def _shared_name(node: protos.NodeDef) -> bytes:
    return node.attr["shared_name"].s if "shared_name" in node.attr else b""
