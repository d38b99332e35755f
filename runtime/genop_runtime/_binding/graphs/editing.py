"""Editing a copy of a graph's GraphDef, since a built graph can only grow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Generic, Protocol, TypeAlias, TypeVar, runtime_checkable

from .. import protos
from ..base.errors import InvalidArgumentError, NameNotFoundError
from ..base.traversal import reachable
from ..op_defs.registry import op_def
from ..protos.graph_defs import (
    drop_dangling_colocations,
    output_groups,
    rename_variable,
    source_node,
)
from ..values.names import node_name, split_tensor_name

Built = TypeVar("Built")


@runtime_checkable
class _Named(Protocol):
    @property
    def name(self) -> str: ...


Name: TypeAlias = str | _Named


class GraphEditor(Generic[Built]):
    """An editable copy of a graph. Methods take operations, tensors or names."""

    def __init__(self, data: bytes, build: Callable[[bytes], Built]) -> None:
        self._build = build
        self._original = protos.parse("GraphDef", data)
        self._nodes = {node.name: node for node in self._original.node}

    def __getitem__(self, node: Name) -> protos.NodeDef:
        """Return a node's NodeDef message, which may be changed in place."""
        name, _ = _endpoint(node)
        if name not in self._nodes:
            raise NameNotFoundError(f"the graph has no operation {name!r}")
        return self._nodes[name]

    def __contains__(self, name: object) -> bool:
        return name in self._nodes

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._nodes))

    def __len__(self) -> int:
        return len(self._nodes)

    def fresh_name(self, base: str) -> str:
        """Return `base`, or the first of `base_1`, `base_2`, ... that no node has."""
        node_name(base)
        names = (f"{base}_{number}" if number else base for number in count())
        return next(name for name in names if name not in self._nodes)

    def copy_node(self, node: Name, name: str | None = None) -> str:
        """Add a copy of a node, with the same inputs, and return its name."""
        copy = protos.new("NodeDef")
        copy.CopyFrom(self[node])
        name = self.fresh_name(copy.name) if name is None else node_name(name)
        if name in self._nodes:
            raise InvalidArgumentError(f"the graph already has a node {name!r}")
        rename_variable(copy, name)
        copy.name = name
        self._nodes[name] = copy
        return name

    def remove_node(self, node: Name) -> None:
        """Remove a node. Edges from it must be gone by the time of `build`."""
        del self._nodes[self[node].name]

    def add_input(self, node: Name, source: Name, index: int | None = None) -> None:
        """Add a data edge, after the others or at `index` among them."""
        data, control = self._edges(node)
        data.insert(len(data) if index is None else index, _data_edge(source))
        self._set_edges(node, data, control)

    def remove_input(self, node: Name, source: Name) -> None:
        """Remove every data edge from `source` to `node`."""
        data, control = self._edges(node)
        edge = self._require(node, _data_edge(source), data)
        self._set_edges(node, [other for other in data if other != edge], control)

    def replace_input(self, node: Name, old: Name, new: Name) -> None:
        """Make `node` read `new` wherever it read `old`."""
        data, control = self._edges(node)
        edge = self._require(node, _data_edge(old), data)
        data = [_data_edge(new) if other == edge else other for other in data]
        self._set_edges(node, data, control)

    def add_control_input(self, node: Name, source: Name) -> None:
        """Make `node` wait for `source`."""
        data, control = self._edges(node)
        self._set_edges(node, data, [*control, _control_edge(source)])

    def remove_control_input(self, node: Name, source: Name) -> None:
        """Stop `node` from waiting for `source`."""
        data, control = self._edges(node)
        control.remove(self._require(node, _control_edge(source), control))
        self._set_edges(node, data, control)

    def prune(self, outputs: Name | Iterable[Name]) -> None:
        """Keep only `outputs` and the nodes that they depend on."""
        if isinstance(outputs, str | _Named):
            outputs = [outputs]
        needed = reachable(
            (self[output].name for output in outputs),
            lambda name: map(source_node, self[name].input if name in self else ()),
        )
        self._nodes = {name: n for name, n in self._nodes.items() if name in needed}

    def to_bytes(self) -> bytes:
        """Return the edited graph as a serialized GraphDef."""
        graph_def = protos.new("GraphDef")
        graph_def.CopyFrom(self._original)
        del graph_def.node[:]
        graph_def.node.extend(self._nodes.values())
        for node in graph_def.node:
            for edge in node.input:
                if source_node(edge) not in self._nodes:
                    raise InvalidArgumentError(
                        f"{node.name!r} has the input {edge!r}, but the graph has "
                        f"no operation {source_node(edge)!r}"
                    )
        drop_dangling_colocations(graph_def)
        return bytes(graph_def.SerializeToString(deterministic=True))

    def build(self) -> Built:
        """Return a new graph with the edits. The editor stays usable."""
        return self._build(self.to_bytes())

    def _edges(self, node: Name) -> tuple[list[str], list[str]]:
        edges = self[node].input
        data = [_data_edge(edge) for edge in edges if not edge.startswith("^")]
        return data, [edge for edge in edges if edge.startswith("^")]

    def _set_edges(self, node: Name, data: list[str], control: list[str]) -> None:
        node_def = self[node]
        if data != (old := self._edges(node)[0]):
            self._update_list_attr(node_def, old, data)
        node_def.input[:] = [*data, *dict.fromkeys(control)]

    def _update_list_attr(
        self, node: protos.NodeDef, old: list[str], new: list[str]
    ) -> None:
        """Update the length or dtypes attr of an op's only list input."""
        args = list(self._signature(node).input_arg)
        lists = [arg for arg in args if arg.number_attr or arg.type_list_attr]
        if len(lists) != 1:
            return  # There is no telling which of several lists changed.
        [arg], others = lists, len(args) - 1
        if arg.number_attr:
            node.attr[arg.number_attr].i = len(new) - others
            return
        start, types = args.index(arg), node.attr[arg.type_list_attr].list.type
        known = dict(zip(old[start:], types))
        edges = new[start:][: len(new) - others]
        types[:] = [known.get(edge) or self._dtype_code(edge) for edge in edges]

    def _dtype_code(self, edge: str) -> int:
        name, index = split_tensor_name(edge)
        groups = output_groups(self[name], self._signature(self[name]))
        types = [code for codes in groups.values() for code in codes]
        if index >= len(types):
            raise NameNotFoundError(f"{name!r} has no output {index}")
        return types[index]

    def _signature(self, node: protos.NodeDef) -> protos.OpDef:
        for function in self._original.library.function:
            if function.signature.name == node.op:
                return function.signature
        return op_def(node.op)

    def _require(self, node: Name, edge: str, edges: list[str]) -> str:
        if edge not in edges:
            raise NameNotFoundError(f"{self[node].name!r} has no input {edge!r}")
        return edge


def _endpoint(name: Name) -> tuple[str, int]:
    return split_tensor_name(getattr(name, "name", name))


def _data_edge(source: Name) -> str:
    name, index = _endpoint(source)
    return f"{name}:{index}" if index else name


def _control_edge(source: Name) -> str:
    return f"^{_endpoint(source)[0]}"
