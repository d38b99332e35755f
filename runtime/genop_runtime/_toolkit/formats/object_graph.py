"""A TF2 model's object graph: the saved Python objects and their attribute paths."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ..._binding import protos

if TYPE_CHECKING:
    from .traces import FunctionSpec

ROOT = 0
_FUNCTIONS = "function", "bare_concrete_function"
_RESOURCE_METHODS = "_create_resource", "_initialize", "_destroy_resource"


class ObjectGraph:
    """The saved objects, identified by node id. It is empty for a TF1 model."""

    def __init__(self, meta_graph: protos.MetaGraphDef) -> None:
        self.meta_graph = meta_graph
        self.nodes = meta_graph.object_graph_def.nodes
        self.traces = meta_graph.object_graph_def.concrete_functions
        self._children: dict[int, dict[str, int]] = {}

    def kind(self, node_id: int) -> str:
        return str(self.nodes[node_id].WhichOneof("kind"))

    def children(self, node_id: int) -> Mapping[str, int]:
        if node_id not in self._children:
            children = self.nodes[node_id].children if self.nodes else ()
            self._children[node_id] = {c.local_name: c.node_id for c in children}
        return self._children[node_id]

    def follow(self, names: Iterable[str]) -> int | None:
        """Return the object at a path of attributes, dict keys and list indices."""
        node_id = ROOT
        for name in names:
            if name not in (children := self.children(node_id)):
                return None
            node_id = children[name]
        return node_id

    @cached_property
    def paths(self) -> dict[int, str]:
        """The shortest path to each object, as used in checkpoint keys."""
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
        """The node id of each variable, by its shortest path."""
        return {p: n for n, p in self.paths.items() if self.kind(n) == "variable"}

    def is_trainable(self, node_id: int) -> bool:
        """Keras marks a frozen layer's variables only by listing them."""
        return self.nodes[node_id].variable.trainable and node_id not in self._frozen

    @cached_property
    def _frozen(self) -> set[int]:
        listed = self.follow(["non_trainable_variables"])
        return {*self.children(listed).values()} if listed else set()

    def find_variable(self, key: str) -> int | None:
        """Find a variable by any of its paths, or else by its name if unique."""
        if key in self.variables:
            return self.variables[key]
        node_id = self.follow(key.split("."))
        if node_id and self.kind(node_id) == "variable":
            return node_id
        named = [
            n for n in self.variables.values() if self.nodes[n].variable.name == key
        ]
        return named[0] if len(named) == 1 else None

    @cached_property
    def functions(self) -> dict[str, int]:
        """The functions that have a trace, except signatures and internal ones."""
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
        """Find a function by any path. For a callable object, find its `__call__`."""
        if node_id := self.functions.get(key) or self.follow(key.split(".")):
            node_id = self.children(node_id).get("__call__", node_id)
        return node_id if node_id and self.kind(node_id) in _FUNCTIONS else None

    def trace_names(self, node_id: int) -> list[str]:
        saved = self.nodes[node_id]
        bare = saved.bare_concrete_function.concrete_function_name
        return [bare] if bare else list(saved.function.concrete_functions)

    def function(self, node_id: int) -> FunctionSpec:
        from .traces import function_spec  # Calling a signature does not need it.

        return function_spec(self.nodes[node_id], self.meta_graph)

    def find_by_checkpoint_key(self, checkpoint_key: str) -> int | None:
        """Return the object whose state a checkpoint holds under this key."""
        path, is_state, _ = f"/{checkpoint_key}".partition("/.ATTRIBUTES/")
        path, is_slot, slot_path = path.partition("/.OPTIMIZER_SLOT")
        node_id = self.follow(_split_key_path(path)) if is_state else None
        if not is_slot:
            return node_id
        *optimizer_path, name = _split_key_path(slot_path)
        optimizer = self.follow(filter(None, optimizer_path))
        for slot in () if optimizer is None else self.nodes[optimizer].slot_variables:
            if (slot.original_variable_node_id, slot.slot_name) == (node_id, name):
                return int(slot.slot_variable_node_id)
        return None


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _split_key_path(key_path: str) -> list[str]:
    """Split "/a/b" into names, in which ".." encodes a dot and ".S" a slash."""
    names = key_path.split("/")[1:] if key_path != "/" else []
    if "." not in key_path:
        return names
    return [re.sub(r"\.[.S]", lambda m: "./"[m[0] == ".S"], name) for name in names]
