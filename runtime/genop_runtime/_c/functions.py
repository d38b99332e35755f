"""Creating and registering functions, which this layer passes as FunctionDef bytes.

A TF_Function is never kept, since some C calls modify the one that they are given.
"""

from collections.abc import Sequence

from .api import NULL, ffi, lib, text
from .calls import checked, serialized
from .graphs import CGraph, Node, Output
from .ownership import deleter, own, own_all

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
