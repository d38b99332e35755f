"""Importing a GraphDef, and rejecting one that would import but fail every run."""

from __future__ import annotations

from collections.abc import Collection

from .. import protos
from ..base.errors import Error, InvalidArgumentError, MissingOpError, NotFoundError
from ..c.tf_graph import Node, Output
from ..c.tf_import import ImportOptions, import_graph_def
from ..op_defs.package import load_imported_libraries
from ..op_defs.registry import missing_ops, tensorflow_version
from ..protos.graph_defs import (
    all_nodes,
    function_attrs,
    function_bodies,
    op_counts,
    rename_variable,
)
from ..values.names import device_name, is_default_cpu, node_name, split_tensor_name
from ..values.op_traits import CALLS, FRAME_ENTRIES, LOWERING_ATTRS
from .state import GraphState


def add_graph_def(
    state: GraphState, graph_def: protos.GraphDef, options: ImportOptions
) -> tuple[list[Output], list[Node]]:
    """Add every node or, on failure, none. This may change `graph_def`."""
    bodies = function_bodies(graph_def)
    with state.lock:
        known = {*state.traced, *state.imported}
        require_ops(graph_def, known)
        for node in graph_def.node:
            _check_node(node, known, bodies)
        for node in (nodes := list(all_nodes(graph_def))):
            _normalize_device(node)
        devices = {node.device for node in nodes}
        if any("XLA_" in device for device in devices):
            # There, a call that is not inlined reads garbage for an int32 argument.
            for node in (node for node in nodes if node.op in CALLS):
                node.attr[LOWERING_ATTRS[node.op]].b = True
        state.check_import(graph_def)
        if options.prefix:
            _prepare_for_prefix(state, graph_def, node_name(options.prefix))
        results = import_graph_def(state, graph_def.SerializeToString(), options)
        state.imported.update(bodies)
        state.uses_other_devices |= not all(map(is_default_cpu, devices))
    return results


def require_ops(graph_def: protos.GraphDef, functions: Collection[str] = ()) -> None:
    """Raise if the graph has an op that no loaded library or imported package has."""
    needed = op_counts(graph_def, reachable_only=True).keys() - functions
    if not missing_ops(needed):
        return
    failures = load_imported_libraries()
    if missing := missing_ops(needed):
        problem = f"TensorFlow {tensorflow_version()} has no op {', '.join(missing)}"
        if failures:
            raise NotFoundError(f"{problem}: {failures[0]}")
        raise MissingOpError(f"{problem}: {MissingOpError.ADVICE}")


def unused_mappings(graph_def: protos.GraphDef, options: ImportOptions) -> list[str]:
    """Return the keys that replaced nothing. In 2.15 the C API's list is dangling."""
    if not options.input_map and not options.control_map:
        return []
    edges = {edge for node in graph_def.node for edge in node.input}
    read = {split_tensor_name(name) for name in (*edges, *options.return_tensors)}
    unused = [key for key in options.input_map if split_tensor_name(key) not in read]
    unused += (k for k in options.control_map if f"^{k.removeprefix('^')}" not in edges)
    return sorted(unused)


def _check_node(node: protos.NodeDef, *functions: Collection[str]) -> None:
    for name in function_attrs(node):
        if not any(name in names for names in functions) and missing_ops([name]):
            raise NotFoundError(
                f"node {node.name!r}: the graph has no function {name!r}"
            )


def _normalize_device(node: protos.NodeDef) -> None:
    try:
        if node.device:
            node.device = device_name(node.device)
    except Error as error:
        raise error.within(f"node {node.name!r}") from None


def _prepare_for_prefix(
    state: GraphState, graph_def: protos.GraphDef, prefix: str
) -> None:
    """Prefix variable and frame names and check for clashes, as TensorFlow does not."""
    prefix = prefix.removesuffix("/")
    for node in graph_def.node:
        if state.find(name := f"{prefix}/{node.name}"):
            raise InvalidArgumentError(
                f"the graph already has a node {name!r}: use another prefix"
            )
        rename_variable(node, name)
        if node.op in FRAME_ENTRIES:  # Two loops must not share a frame.
            frame = node.attr["frame_name"]
            frame.s = b"%b/%b" % (prefix.encode(), frame.s)
