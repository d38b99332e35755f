"""The Python objects that a TF2 model was saved from, and their attribute paths."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from .. import dtypes, protos
from . import values
from .models import VariableSpec, node_variables

if TYPE_CHECKING:
    from .functions import FunctionSpec

ROOT = 0
_FUNCTIONS = "function", "bare_concrete_function"
_RESOURCE_METHODS = "_create_resource", "_initialize", "_destroy_resource"


class ObjectGraph:
    """Objects go by their numbers. A TF1 model has none."""

    def __init__(self, meta_graph: protos.MetaGraphDef) -> None:
        self.meta_graph = meta_graph
        self.nodes = meta_graph.object_graph_def.nodes
        self.traces = meta_graph.object_graph_def.concrete_functions
        self._children: dict[int, dict[str, int]] = {}

    def kind(self, number: int) -> str:
        return str(self.nodes[number].WhichOneof("kind"))

    def children(self, number: int) -> Mapping[str, int]:
        if number not in self._children:
            children = self.nodes[number].children if self.nodes else ()
            self._children[number] = {c.local_name: c.node_id for c in children}
        return self._children[number]

    def follow(self, names: Iterable[str]) -> int | None:
        """The object at the end of a path of attributes, keys and list positions."""
        number = ROOT
        for name in names:
            if name not in (children := self.children(number)):
                return None
            number = children[name]
        return number

    @cached_property
    def paths(self) -> dict[int, str]:
        """The shortest path to each object, as in the keys of its checkpoint."""
        paths, pending = {ROOT: ""}, [ROOT]
        for parent in pending:
            for name, child in self.children(parent).items():
                if child not in paths:
                    paths[child] = _join(paths[parent], name)
                    pending.append(child)
        for parent in pending if self.nodes else ():
            for slot in self.nodes[parent].slot_variables:
                trained = paths[slot.original_variable_node_id]
                path = _join(paths[parent], f"{slot.slot_name}.{trained}")
                paths.setdefault(slot.slot_variable_node_id, path)
        return paths if self.nodes else {}

    @cached_property
    def variables(self) -> dict[str, int]:
        """Each variable once, by its shortest path."""
        return {p: n for n, p in self.paths.items() if self.kind(n) == "variable"}

    def find_variable(self, key: str) -> int | None:
        """By any of its paths, or else by a name that no other variable has."""
        if key in self.variables:
            return self.variables[key]
        if (number := self.follow(key.split("."))) and self.kind(number) == "variable":
            return number
        named = [
            n for n in self.variables.values() if self.nodes[n].variable.name == key
        ]
        return named[0] if len(named) == 1 else None

    @cached_property
    def functions(self) -> dict[str, int]:
        """The functions that have a trace, less signatures and TensorFlow's own."""
        signatures = self.follow(["signatures"])
        return {
            _join(path, name): child
            for parent, path in self.paths.items()
            if parent != signatures and self.kind(parent) not in _FUNCTIONS
            if path.rpartition(".")[2] != "keras_api"  # Keras 2 repeats a layer there.
            for name, child in self.children(parent).items()
            if self.trace_names(child) and name not in _RESOURCE_METHODS
        }

    def find_function(self, key: str) -> int | None:
        """By any of its paths. A callable object stands for its `__call__`."""
        if number := self.functions.get(key) or self.follow(key.split(".")):
            number = self.children(number).get("__call__", number)
        return number if number and self.kind(number) in _FUNCTIONS else None

    def trace_names(self, number: int) -> list[str]:
        saved = self.nodes[number]
        bare = saved.bare_concrete_function.concrete_function_name
        return [bare] if bare else list(saved.function.concrete_functions)

    def function(self, number: int) -> FunctionSpec:
        from .functions import function_spec  # No signature needs it.

        return function_spec(self.nodes[number], self.meta_graph)

    def owner(self, checkpoint_key: str) -> int | None:
        """The object whose state a checkpoint holds under this key."""
        path, is_state, _ = f"/{checkpoint_key}".partition("/.ATTRIBUTES/")
        path, is_slot, slot_path = path.partition("/.OPTIMIZER_SLOT")
        number = self.follow(_names(path)) if is_state else None
        if not is_slot:
            return number
        *optimizer_path, name = _names(slot_path)
        optimizer = self.follow(filter(None, optimizer_path))
        for slot in () if optimizer is None else self.nodes[optimizer].slot_variables:
            if (slot.original_variable_node_id, slot.slot_name) == (number, name):
                return int(slot.slot_variable_node_id)
        return None


def function_specs(meta_graph: protos.MetaGraphDef) -> dict[str, FunctionSpec]:
    """What `model.functions` lists."""
    objects = ObjectGraph(meta_graph)
    return {path: objects.function(n) for path, n in objects.functions.items()}


def variable_specs(meta_graph: protos.MetaGraphDef) -> dict[str, VariableSpec]:
    """What `model.variables` lists."""
    if not (objects := ObjectGraph(meta_graph)).nodes:
        return node_variables(meta_graph.graph_def)
    saved = {path: objects.nodes[n].variable for path, n in objects.variables.items()}
    return {
        path: VariableSpec(
            dtypes.from_code(variable.dtype), values.shape(variable.shape)
        )
        for path, variable in saved.items()
    }


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _names(key_path: str) -> list[str]:
    """The names in "/a/b", where ".." stands for a dot and ".S" for a slash."""
    names = key_path.split("/")[1:] if key_path != "/" else []
    if "." not in key_path:
        return names
    return [re.sub(r"\.[.S]", lambda m: "./"[m[0] == ".S"], name) for name in names]
