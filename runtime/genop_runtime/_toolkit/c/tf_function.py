"""Building a function's graph, and passing functions around as FunctionDef bytes.

A TF_Function is never kept, since some C calls modify the one that they are given.
"""

from collections.abc import Sequence

from ..._binding.c.api import NULL, ffi, lib, text
from ..._binding.c.calls import buffer_bytes, checked, own_buffer, serialized
from ..._binding.c.ownership import deleter, own, own_all
from ..._binding.c.tf_graph import CGraph, Node, Output

_EVERY_NODE = -1


def graph_to_function(
    graph: CGraph,
    prefix: str,
    inputs: Sequence[Output],
    outputs: Sequence[Output],
    control_outputs: Sequence[Node],
) -> tuple[str, bytes]:
    """Return a function's name (`prefix` and a hash of the body) and definition."""
    function = checked(
        own,
        lib.TF_GraphToFunctionWithControlOutputs,
        deleter(lib.TF_DeleteFunction),
        *(graph.pointer, prefix.encode(), True),
        *(_EVERY_NODE, NULL),
        *(len(inputs), inputs),
        *(len(outputs), outputs, NULL),
        *(len(control_outputs), control_outputs, NULL),
        *(NULL, NULL),
    )
    name = text(lib.TF_FunctionName(function))
    return name, serialized(lib.TF_FunctionToFunctionDef, function)


def add_function(graph: CGraph, definition: bytes) -> None:
    new, free = lib.TF_FunctionImportFunctionDef, deleter(lib.TF_DeleteFunction)
    function = checked(own, new, free, definition, len(definition))
    checked(lib.TF_GraphCopyFunction, graph.pointer, function, NULL)


def definitions(graph: CGraph) -> list[bytes]:
    count = lib.TF_GraphNumFunctions(graph.pointer)
    free = deleter(lib.TF_DeleteFunction)
    slots = ffi.new("TF_Function*[]", count)
    functions = checked(
        own_all, lib.TF_GraphGetFunctions, slots, free, graph.pointer, slots, count
    )
    return [serialized(lib.TF_FunctionToFunctionDef, each) for each in functions]


def add_control_edge(graph: CGraph, source: Node, target: Node) -> None:
    """Make `target` wait for `source`. No session may have the graph."""
    lib.TF_AddOperationControlInput(graph.pointer, target, source)


def copy_handle_data(source: CGraph, x: Output, target: CGraph, y: Output) -> None:
    """Give a resource the inferred dtype and shape of another's value."""
    buffer = own_buffer(lib.TF_GetHandleShapeAndType, source.pointer, x)
    if buffer and (data := buffer_bytes(buffer)):
        checked(lib.TF_SetHandleShapeAndType, target.pointer, y, data, len(data))


def add_gradients(
    graph: CGraph, ys: Sequence[Output], xs: Sequence[Output], dys: Sequence[Output]
) -> list[Output | None]:
    """Apply the gradients that are registered in C++."""
    grads, add = ffi.new("TF_Output[]", len(xs)), lib.TF_AddGradientsWithPrefix
    arguments = graph.pointer, NULL, ys, len(ys), xs, len(xs), dys
    with graph.lock:
        checked(lambda status: add(*arguments, status, grads))
    return [(each.oper, each.index) if each.oper else None for each in grads]
