"""Finding the tables, queues and other resources whose state a save must not lose."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ..._binding import Graph, Operation, Scope, Tensor, protos
from ..._binding.base import dtypes
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import UnimplementedError
from ..._binding.base.traversal import reachable
from ..._binding.core.graph import backend_of
from ..._binding.op_defs.registry import missing_ops, op_def
from ..._binding.protos.graph_defs import all_nodes, source_node
from ..._binding.values.op_traits import ANONYMOUS
from .. import ops
from ..control_flow.dependencies import called_functions, predecessors
from ..formats.meta_graphs import init_ops, signature_defs, tensor_specs
from ..formats.specs import components_in
from ..sessions.session import Session
from ..support.op_kinds import VARIABLES
from ..variables.tables import Table, table_entries

_NO_DATA = "Batch", "Mutex", "Nccl", "Sentencepiece", "Summary", "ThreadPool", "Unbatch"
"""Prefixes of the ops that have a `shared_name`, but no state for a save to lose."""
_RESETS = "InitializeTable", "LookupTableImport", "MakeIterator"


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
            yield _table(handle.op.name, node)
        elif handle is not None and node.op.endswith("QueueV2"):
            if session.run(ops.queue_size_v2(Scope(session.graph), handle)):
                raise UnimplementedError(f"cannot save the items in {node.name!r}")
        elif handle is None or handle.op.type not in VARIABLES:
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


def unsaved_tables(
    graph: Graph, meta_graph: protos.MetaGraphDef
) -> list[protos.NodeDef]:
    """Return the mutable tables that the saver may lack, and that loading fills."""
    name = source_node(meta_graph.saver_def.restore_op_name)
    restored = reachable([graph[name]] if name in graph else [], predecessors)
    nodes = all_nodes(meta_graph.graph_def)
    tables = {_shared_name(x): x for x in nodes if x.op.startswith("MutableHashTable")}
    saved = {_shared_name(x.node_def) for x in restored if "HashTable" in x.type}
    return [tables[name] for name in tables.keys() - saved - {b""}]


def table_contents(session: Session, table: protos.NodeDef) -> dict[object, str]:
    """Return the entries of the table that a node names, even one in a function."""
    graph_def = protos.new("GraphDef", node=[{"name": "table", "op": table.op}])
    graph_def.node[0].attr.MergeFrom(table.attr)
    graph = session.graph
    prefix = f"genop/contents_{len(graph)}"
    graph.import_graph_def(graph_def.SerializeToString(), prefix=prefix)
    entries = table_entries(Scope(graph), [_table(f"{prefix}/table", table)])
    keys, values = (x.tolist() for x in session.run(entries).values())
    return dict(zip(keys, map(repr, values)))  # As text, a NaN equals itself.


def _table(handle: str, creator: protos.NodeDef) -> Table:
    key, value = creator.attr["key_dtype"].type, creator.attr["value_dtype"].type
    return handle, from_code(key), from_code(value)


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
