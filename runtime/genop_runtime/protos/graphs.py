"""Work on GraphDefs that needs no library."""

from collections import Counter
from collections.abc import Iterator

from . import Message


def function_bodies(graph_def: Message) -> dict[str, Message]:
    return {f.signature.name: f.node_def for f in graph_def.library.function}


def function_attrs(node: Message) -> Iterator[str]:
    """The names of the functions that a node's attrs refer to."""
    for value in node.attr.values():
        functions = [value.func] if value.HasField("func") else value.list.func
        yield from (function.name for function in functions if function.name)


def op_counts(graph_def: Message, *, reachable_only: bool = False) -> Counter[str]:
    """How often each op type occurs, in the graph and in its function library."""
    bodies = function_bodies(graph_def)
    unvisited = dict(bodies) if reachable_only else {}
    pending = [graph_def.node, *(() if reachable_only else bodies.values())]
    counts: Counter[str] = Counter()
    while pending:
        for node in pending.pop():
            if node.op not in bodies:
                counts[node.op] += 1
            if unvisited:
                called = {node.op, *function_attrs(node)} & unvisited.keys()
                pending.extend(map(unvisited.pop, called))
    return counts


def rename_variable(node: Message, name: str) -> None:
    """Keep a variable that is named after its node apart from that node's copies."""
    if node.op == "VarHandleOp" and node.attr["shared_name"].s == node.name.encode():
        node.attr["shared_name"].s = name.encode()
