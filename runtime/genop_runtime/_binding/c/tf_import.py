"""Adding a GraphDef's nodes to a TF_Graph."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..values.names import split_tensor_name
from .api import c_string, ffi, lib
from .calls import checked, new_buffer
from .ownership import deleter, own
from .tf_graph import CGraph, Node, Output


class ImportOptions(NamedTuple):
    prefix: str
    input_map: Mapping[str, Output]
    control_map: Mapping[str, Node]
    control_dependencies: Sequence[Node]
    return_tensors: Sequence[str]
    return_operations: Sequence[str]


def import_graph_def(
    graph: CGraph, data: bytes, request: ImportOptions
) -> tuple[list[Output], list[Node]]:
    """Add every node or, on failure, none. Return the requested outputs and nodes."""
    free = deleter(lib.TF_DeleteImportGraphDefOptions)
    options = own(lib.TF_NewImportGraphDefOptions, free)
    lib.TF_ImportGraphDefOptionsSetPrefix(options, c_string(request.prefix))
    for name, output in request.input_map.items():
        lib.TF_ImportGraphDefOptionsAddInputMapping(options, *_endpoint(name), output)
    for name, node in request.control_map.items():
        source = c_string(name).removeprefix(b"^")
        lib.TF_ImportGraphDefOptionsRemapControlDependency(options, source, node)
    for node in request.control_dependencies:
        lib.TF_ImportGraphDefOptionsAddControlDependency(options, node)
    for name in request.return_tensors:
        lib.TF_ImportGraphDefOptionsAddReturnOutput(options, *_endpoint(name))
    for name in request.return_operations:
        lib.TF_ImportGraphDefOptionsAddReturnOperation(options, c_string(name))
    results = checked(
        own,
        lib.TF_GraphImportGraphDefWithResults,
        deleter(lib.TF_DeleteImportGraphDefResults),
        *(graph.pointer, new_buffer(data), options),
    )
    count, outputs, nodes = map(ffi.new, ("int*", "TF_Output**", "TF_Operation***"))
    lib.TF_ImportGraphDefResultsReturnOutputs(results, count, outputs)
    tensors = [(outputs[0][i].oper, outputs[0][i].index) for i in range(count[0])]
    lib.TF_ImportGraphDefResultsReturnOperations(results, count, nodes)
    return tensors, [nodes[0][i] for i in range(count[0])]


def _endpoint(tensor_name: str) -> tuple[bytes, int]:
    name, index = split_tensor_name(tensor_name)
    return c_string(name), index
