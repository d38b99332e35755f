"""Attaching each saved `tf.custom_gradient` to its node, as a model is loaded.

TensorFlow saves such a function as an IdentityN of its results and arguments, and lists
the gradient function and its captures elsewhere. Here those become attrs and inputs of
the node, so that every copy of it has what `gradients/saved_gradients.py` needs.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..._binding import protos
from ..._binding.op_defs.registry import op_def
from ..._binding.protos.graph_defs import (
    data_inputs,
    function_attrs,
    output_groups,
    source_node,
)
from ..._binding.values.nests import flatten
from ..._binding.values.op_traits import BRANCHES, LOOPS
from ..formats.object_graph import ObjectGraph
from ..formats.specs import LEAF_TYPES, TensorSpec, structure
from ..support.markers import OVERRIDE, SAVED_CAPTURES, SAVED_GRADIENT, SAVED_RESULTS

_RESULT_TYPES = TensorSpec, type(None)


class CustomGradients:
    """Finds each gradient function's captures, and modifies the model's nodes.

    Args:
        handles: The graph's tensor for each variable and table, by object id.
    """

    def __init__(self, objects: ObjectGraph, handles: Mapping[int, str]) -> None:
        self._objects = objects
        self._handles = handles
        self._library = library = objects.meta_graph.graph_def.library
        self._functions = {f.signature.name: f for f in library.function}

    def attach_all(self) -> None:
        registered = self._library.registered_gradients
        saved = {each.registered_op_type: each.gradient_func for each in registered}
        for name, function in self._functions.items():
            for node in function.node_def:
                if node.op == "IdentityN" and OVERRIDE in node.attr:
                    gradient = saved.get(node.attr[OVERRIDE].s.decode(), "")
                    if gradient in self._objects.traces:
                        self._attach(node, name, gradient)

    def _attach(self, node: protos.NodeDef, function: str, gradient: str) -> None:
        """Record the gradient function and its captures on a node of `function`.

        If a capture cannot be found or a result is composite, the node is left as it
        is, and differentiating it is refused.
        """
        trace = self._objects.traces[gradient]
        results = flatten(structure(trace.output_signature), LEAF_TYPES)
        sources = [self._capture_name(function, each) for each in trace.bound_inputs]
        if not all(sources) or any(type(y) not in _RESULT_TYPES for y in results):
            return
        inputs, count = data_inputs(node), len(node.attr["T"].list.type)
        arguments = self._functions[gradient].signature.input_arg[count:]
        for source, object_id, argument in zip(sources, trace.bound_inputs, arguments):
            if self._objects.kind(object_id) == "captured_tensor":
                if source not in inputs:
                    node.input.insert(len(inputs), source)
                    node.attr["T"].list.type.append(argument.type)
                    inputs.append(source)
                source = str(inputs.index(source))
            node.attr[SAVED_CAPTURES].list.s.append(source.encode())
        node.attr.pop("_output_shapes", None)
        node.attr[SAVED_GRADIENT].s = gradient.encode()
        node.attr[SAVED_RESULTS].list.b.extend(y is not None for y in results)

    def _capture_name(self, function: str, object_id: int) -> str:
        """Return a capture's name within `function`, or else within the graph."""
        saved = self._objects.nodes[object_id]
        if saved.HasField("captured_tensor"):
            tensor = saved.captured_tensor
            return self._input_name(function, tensor.concrete_function, tensor.name)
        name = saved.constant.operation or self._handles.get(object_id, "")
        return name if ":" in name or not name else f"{name}:0"

    def _input_name(self, function: str, owner: str, tensor: str) -> str:
        """Return the name by which `function` can use a tensor of `owner`, or ""."""
        definition = self._functions[function]
        arguments = [arg.name for arg in definition.signature.input_arg]
        if function == owner:
            name, _, index = tensor.partition(":")
            if not (node := self._nodes[function].get(name)):
                return name if name in arguments else ""
            groups = output_groups(node, op_def(node.op))
            outputs = [f"{k}:{i}" for k in groups for i in range(len(groups[k]))]
            return f"{name}:{outputs[int(index)]}"
        # It must be an argument that every call passes it as.
        passed = [
            self._positions(call, name)
            for caller, calls in self._calls.get(function, {}).items()
            if (name := self._input_name(caller, owner, tensor))
            for call in calls
        ]
        common = set.intersection(*passed) if passed else set()
        return arguments[min(common)] if common else ""

    def _positions(self, call: protos.NodeDef, name: str) -> set[int]:
        """Return the indices of the callee's arguments that always hold this input."""
        inputs = data_inputs(call)[call.op in BRANCHES :]
        found = {index for index, each in enumerate(inputs) if each == name}
        if call.op in LOOPS:
            return {
                i for i in found if self._is_invariant(call.attr["body"].func.name, i)
            }
        return found

    def _is_invariant(self, body: str, index: int) -> bool:
        """Return whether a loop's body returns an argument unchanged."""
        function, nodes = self._functions[body], self._nodes[body]
        name = function.ret[function.signature.output_arg[index].name]
        while (node := nodes.get(source_node(name))) and node.op == "Identity":
            name = node.input[0]
        return name == function.signature.input_arg[index].name

    @cached_property
    def _nodes(self) -> dict[str, dict[str, protos.NodeDef]]:
        return {k: {n.name: n for n in f.node_def} for k, f in self._functions.items()}

    @cached_property
    def _calls(self) -> dict[str, dict[str, list[protos.NodeDef]]]:
        """The nodes that call a function, by its name and then their function's."""
        calls: dict[str, dict[str, list[protos.NodeDef]]] = {}
        for caller, nodes in self._nodes.items():
            for node in nodes.values():
                for callee in function_attrs(node):
                    calls.setdefault(callee, {}).setdefault(caller, []).append(node)
        return calls
