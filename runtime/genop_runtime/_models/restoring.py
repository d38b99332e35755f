"""Bringing a saved graph to life, as `tf.saved_model.load` would.

The C API's loader takes the graph as it is, so it fails on what only Python mends.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .. import protos
from .._c.importing import ImportOptions
from .._core.config import Config, checked_config
from .._graph.graph import Graph, backend_of
from .._graph.importing import add_graph_def
from .._graph.session import Session
from .._values.facts import facts
from .._values.fields import ConfigProto
from .._values.traversal import closure
from .._values.wire import integer
from ..errors import NotFoundError
from ..protos.files import CHECKPOINT
from ..protos.graphs import (
    drop_dangling_colocations,
    function_attrs,
    function_bodies,
    source_node,
)
from ..protos.models import asset_defs, init_ops, is_variable
from .links import Links
from .prefixes import literal_prefix

MUST_COMPILE = "_XlaMustCompile"
"""The attr that `jit_compile` sets, on a function and on its calls."""


def import_graph(graph_def: protos.GraphDef) -> Graph:
    drop_dangling_colocations(graph_def)
    graph = Graph()
    add_graph_def(
        backend_of(graph).owner, graph_def, ImportOptions("", {}, {}, (), (), ())
    )
    return graph


def restore(
    meta_graph: protos.MetaGraphDef,
    links: Links,
    folder: Path,
    config: Config | bytes | None,
) -> Session:
    """A session with the model's variables, assets and tables. Changes `meta_graph`."""
    if links.handles:
        _give_each_object_one_state(meta_graph.graph_def, links)
    for node in meta_graph.graph_def.node:
        if node.device:  # Soft placement overlooks a device, but not a cluster's task.
            node.device = re.sub(r"/(job|replica|task):[^/]*", "", node.device)
    _leave_to_xla(meta_graph.graph_def)
    session = Session(import_graph(meta_graph.graph_def), config=_lenient(config))
    assets = {
        asset.tensor_info.name: asset_path(folder, asset)
        for asset in asset_defs(meta_graph)
    }
    saver, prefix = meta_graph.saver_def, folder / CHECKPOINT
    if _has_state(session.graph, saver.restore_op_name):
        if not (prefix.is_file() or prefix.with_suffix(".index").is_file()):
            raise NotFoundError(f"it has variables, but {CHECKPOINT}.index is missing")
        with literal_prefix(prefix) as literal:
            feeds = assets | {saver.filename_tensor_name: literal}
            session.run([], feeds, targets=[saver.restore_op_name])
    targets = [name for name in init_ops(meta_graph) if _has_work(session.graph, name)]
    if targets:
        session.run([], assets, targets=targets)
    return session


def asset_path(folder: Path, asset: protos.AssetFileDef) -> bytes:
    return os.fsencode(folder / "assets" / asset.filename)


def _lenient(config: Config | bytes | None) -> Config | bytes:
    """A model may name devices that this machine lacks."""
    if isinstance(config, bytes):
        return config + integer(ConfigProto.allow_soft_placement, True)
    config = checked_config(config)
    pruned = bool(config.place_pruned_graph)
    return replace(config, soft_placement=True, place_pruned_graph=pruned)


def _leave_to_xla(graph_def: protos.GraphDef) -> None:
    """Keep Grappler out of compiled functions, as it is in Python.

    It would fold their constants with other kernels, which draw other random numbers.
    The one mark that makes it pass over a function is that of tf.data's.
    """
    for function in graph_def.library.function:
        if MUST_COMPILE in function.attr and function.attr[MUST_COMPILE].b:
            function.attr["_tf_data_function"].b = True


def _has_state(graph: Graph, restore_op: str) -> bool:
    """Whether the saver has anything to restore. Freezing can leave one behind."""
    if (name := source_node(restore_op)) not in graph:
        return False
    return len(graph[name].inputs) > 1 or bool(graph[name].control_inputs)


def _has_work(graph: Graph, target: str) -> bool:
    op = graph[source_node(target)]
    return bool(op.type != "NoOp" or op.control_inputs)


def _give_each_object_one_state(graph_def: protos.GraphDef, links: Links) -> None:
    nodes = {node.name: node for node in graph_def.node}
    for number, name in links.handles.items():
        node = nodes[source_node(name)]
        if not is_variable(node.op):
            _name_tables(graph_def, node)
        elif (twin := links.saved.get(number, name)) != name:
            nodes[twin].attr["shared_name"].s = node.attr["shared_name"].s


def _name_tables(graph_def: protos.GraphDef, creator: protos.NodeDef) -> None:
    """An anonymous table lasts as long as its handle, and a session keeps no handles.

    `creator` makes a resource itself, or calls the function that does.
    """
    places: dict[str, Sequence[protos.NodeDef]] = {"": [creator]}
    if functions := list(function_attrs(creator)):
        bodies = function_bodies(graph_def)

        def callees(name: str) -> Iterator[str]:
            return (callee for node in bodies[name] for callee in function_attrs(node))

        places = {name: bodies[name] for name in closure(functions, callees)}
    for place, nodes in places.items():
        for node in nodes:
            if named := facts(node.op).named_twin:
                node.op = named
                node.attr["shared_name"].s = f"anonymous/{place}/{node.name}".encode()
