"""Importing a GraphDef, in terms of C handles."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from . import protos
from ._capi import CData, c_string, checked, ffi, lib, new_buffer, owned
from ._names import device_name, node_name, split_tensor_name
from .errors import Error, InvalidArgumentError, NotFoundError
from .protos.graphs import function_attrs, function_bodies, op_counts, rename_variable
from .registry import missing_ops, tensorflow_version


class Results(NamedTuple):
    outputs: list[tuple[CData, int]]
    operations: list[CData]
    unused_mappings: list[str]


def require_ops(graph_def: protos.Message, functions: Collection[str] = ()) -> None:
    """Refuse a graph that needs an op which the library lacks."""
    needed = op_counts(graph_def, reachable_only=True).keys() - functions
    if missing := missing_ops(needed):
        raise NotFoundError(
            f"TensorFlow {tensorflow_version()} has no op {', '.join(missing)}: for a "
            "custom op, load its library first with rt.load_op_library(path)"
        )


def validate(graph_def: protos.Message, known_functions: Collection[str]) -> set[str]:
    """Refuse what would import but then fail every run; list the functions it adds."""
    require_ops(graph_def, known_functions)
    functions = set(function_bodies(graph_def))
    for node in graph_def.node:
        try:
            device_name(node.device)
            for name in function_attrs(node):
                if name not in functions and name not in known_functions:
                    if missing_ops([name]):
                        raise NotFoundError(f"the graph has no function {name!r}")
        except Error as error:
            raise error.within(f"node {node.name!r}") from None
    return functions


def import_graph_def(
    graph: CData,
    graph_def: protos.Message,
    prefix: str,
    input_map: Mapping[str, tuple[CData, int]],
    control_map: Mapping[str, CData],
    control_dependencies: Sequence[CData],
    return_tensors: Sequence[str],
    return_operations: Sequence[str],
) -> Results:
    """Add every node of the GraphDef or, on failure, none."""
    options = owned(
        lib.TF_NewImportGraphDefOptions(), lib.TF_DeleteImportGraphDefOptions
    )
    if prefix:
        lib.TF_ImportGraphDefOptionsSetPrefix(options, node_name(prefix).encode())
        _prepare_for_prefix(graph, graph_def, prefix.removesuffix("/"))
    for name, output in input_map.items():
        lib.TF_ImportGraphDefOptionsAddInputMapping(options, *_endpoint(name), output)
    for name, operation in control_map.items():
        source = c_string(name).removeprefix(b"^")
        lib.TF_ImportGraphDefOptionsRemapControlDependency(options, source, operation)
    for operation in control_dependencies:
        lib.TF_ImportGraphDefOptionsAddControlDependency(options, operation)
    for name in return_tensors:
        lib.TF_ImportGraphDefOptionsAddReturnOutput(options, *_endpoint(name))
    for name in return_operations:
        lib.TF_ImportGraphDefOptionsAddReturnOperation(options, c_string(name))
    buffer = new_buffer(graph_def.SerializeToString())
    results = checked(lib.TF_GraphImportGraphDefWithResults, graph, buffer, options)
    unused = _unused(graph_def, input_map, control_map, return_tensors)
    return Results(*_read(owned(results, lib.TF_DeleteImportGraphDefResults)), unused)


def _prepare_for_prefix(graph: CData, graph_def: protos.Message, prefix: str) -> None:
    """TensorFlow prefixes only node names, and does not check them for clashes."""
    for node in graph_def.node:
        name = f"{prefix}/{node.name}"
        if lib.TF_GraphOperationByName(graph, c_string(name)):
            raise InvalidArgumentError(
                f"the graph already has a node {name!r}: use another prefix"
            )
        rename_variable(node, name)
        if node.op in ("Enter", "RefEnter"):  # Two loops must not share a frame.
            frame = node.attr["frame_name"]
            frame.s = b"%b/%b" % (prefix.encode(), frame.s)


def _unused(
    graph_def: protos.Message,
    input_map: Collection[str],
    control_map: Collection[str],
    return_tensors: Collection[str],
) -> list[str]:
    """The keys that replaced nothing. The C API's list is freed memory in 2.15."""
    if not input_map and not control_map:
        return []
    edges = {edge for node in graph_def.node for edge in node.input}
    read = {split_tensor_name(name) for name in (*edges, *return_tensors)}
    return sorted(
        [key for key in input_map if split_tensor_name(key) not in read]
        + [key for key in control_map if f"^{key.removeprefix('^')}" not in edges]
    )


def _endpoint(tensor_name: str) -> tuple[bytes, int]:
    name, index = split_tensor_name(tensor_name)
    return c_string(name), index


def _read(results: CData) -> tuple[list[tuple[CData, int]], list[CData]]:
    count = ffi.new("int*")
    outputs = ffi.new("TF_Output**")
    lib.TF_ImportGraphDefResultsReturnOutputs(results, count, outputs)
    tensors = [(outputs[0][i].oper, outputs[0][i].index) for i in range(count[0])]
    pointers = ffi.new("TF_Operation***")
    lib.TF_ImportGraphDefResultsReturnOperations(results, count, pointers)
    return tensors, [pointers[0][i] for i in range(count[0])]
