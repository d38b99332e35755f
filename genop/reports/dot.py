"""`genop inspect --dot`: a graph for Graphviz, with a box for each name scope."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from genop_runtime._binding import protos

_MAX_DEPTH = 16
_STYLE = (
    'graph [fontname="Helvetica", fontsize=11, style=rounded, '
    "color=gray60, labeljust=l];",
    'node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled", '
    "fillcolor=lightsteelblue1, color=gray40];",
    "edge [color=gray30, arrowsize=0.7];",
)


def to_dot(graph_def: protos.GraphDef) -> str:
    nodes = sorted(graph_def.node, key=_scopes)
    lines = [
        *_STYLE,
        *_cluster(nodes, 0),
        *(e for n in graph_def.node for e in _edges(n)),
    ]
    return "\n".join(["digraph {", *(f"  {line}" for line in lines), "}"])


def _cluster(nodes: Sequence[protos.NodeDef], depth: int) -> Iterator[str]:
    for scopes, group in groupby(nodes, key=lambda node: _scopes(node)[: depth + 1]):
        if len(scopes) > depth:
            yield f"subgraph {_quote('cluster_' + '/'.join(scopes))} {{"
            yield f"  label={_quote(scopes[-1])};"
            yield from (f"  {line}" for line in _cluster(list(group), depth + 1))
            yield "}"
        else:
            yield from map(_node, group)


def _node(node: protos.NodeDef) -> str:
    label = _quote(f"{node.name.split('/', _MAX_DEPTH)[-1]}\n{node.op}")
    fill = "" if node.input else ", fillcolor=white"
    return f"{_quote(node.name)} [label={label}{fill}];"


def _edges(node: protos.NodeDef) -> Iterator[str]:
    for edge in node.input:
        source, _, index = edge.removeprefix("^").partition(":")
        style = " [style=dashed]" if edge.startswith("^") else ""
        label = f" [label={_quote(index)}]" if index not in ("", "0") else ""
        yield f"{_quote(source)} -> {_quote(node.name)}{style}{label};"


def _scopes(node: protos.NodeDef) -> list[str]:
    return list(node.name.split("/", _MAX_DEPTH)[:-1])


def _quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
