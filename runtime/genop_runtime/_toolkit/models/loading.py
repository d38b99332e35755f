"""Creating a session from a MetaGraphDef and restoring it, like `tf.saved_model.load`.

The C API's loader is not used: it lacks the fixes that Python makes to the graph.
"""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..._binding import protos
from ..._binding.base.errors import NotFoundError
from ..._binding.base.traversal import reachable
from ..._binding.c.tf_import import ImportOptions
from ..._binding.core.graph import Graph
from ..._binding.graphs.importing import add_graph_def
from ..._binding.graphs.state import GraphState
from ..._binding.protos.graph_defs import (
    all_nodes,
    drop_dangling_colocations,
    function_attrs,
    function_bodies,
    source_node,
)
from ..._binding.running.config import Config, checked_config
from ..._binding.values.fields import ConfigProto
from ..._binding.values.op_traits import FILE_READERS
from ..._binding.values.wire import integer
from ..checkpoints.checkpoint_files import literal_prefix
from ..formats.file_kinds import CHECKPOINT
from ..formats.meta_graphs import asset_defs, init_ops, variable_defs
from ..formats.object_graph import ObjectGraph
from ..formats.object_nodes import ObjectNodes
from ..sessions.session import Session
from ..support.markers import MUST_COMPILE, UNFOLDABLE, UNTRAINABLE
from ..support.op_kinds import VARIABLES
from .placement import ModelGraphState


def import_graph(graph_def: protos.GraphDef, state: GraphState) -> Graph:
    drop_dangling_colocations(graph_def)
    for node in all_nodes(graph_def):
        if node.op in FILE_READERS:  # Or a file with a constant name is read once.
            node.attr[UNFOLDABLE].list.SetInParent()
    add_graph_def(state, graph_def, ImportOptions("", {}, {}, (), (), ()))
    graph = Graph()
    graph._state = state
    return graph


def restore(
    meta_graph: protos.MetaGraphDef,
    object_nodes: ObjectNodes,
    folder: Path,
    config: Config | bytes | None,
    assets_in: Path | None = None,
) -> Session:
    """Return a session with restored variables and tables. Modifies `meta_graph`."""
    if object_nodes.handles:
        _share_resources(meta_graph.graph_def, object_nodes)
    graph_def, objects = meta_graph.graph_def, ObjectGraph(meta_graph)
    _mark_untrainable(objects, object_nodes)
    for node in all_nodes(graph_def):
        if node.device:  # Soft placement ignores an absent device, but not a task.
            node.device = re.sub(r"/(job|replica|task):[^/]*", "", node.device)
    _exempt_from_grappler(graph_def)
    if graph_def.library.registered_gradients:
        from .custom_gradients import CustomGradients

        CustomGradients(objects, object_nodes.handles).attach_all()
    is_pruned = isinstance(config, Config) and config.place_pruned_graph
    state = GraphState() if is_pruned else ModelGraphState()
    graph = import_graph(graph_def, state)
    session = Session(graph, config=_with_soft_placement(config))
    if isinstance(state, ModelGraphState):
        state.device_types = {device.type for device in session.devices()}
    home = assets_in or folder
    assets = {a.tensor_info.name: asset_path(home, a) for a in asset_defs(meta_graph)}
    saver, prefix = meta_graph.saver_def, folder / CHECKPOINT
    if _has_state(session.graph, restore_op := saver.restore_op_name):
        if not (prefix.is_file() or prefix.with_suffix(".index").is_file()):
            raise NotFoundError(f"it has variables, but {CHECKPOINT}.index is missing")
        with literal_prefix(prefix) as literal:
            feeds = assets | {saver.filename_tensor_name: literal}
            session.run([], feeds, targets=[restore_op])
    elif not restore_op and (saved := variable_defs(meta_graph, "variables")):
        from ..variables.restore import restore as restore_by_name

        restore_by_name(session, prefix, saved)  # As a default saver does.
    targets = [name for name in init_ops(meta_graph) if _has_work(session.graph, name)]
    if targets:
        session.run([], assets, targets=targets)
    return session


def asset_path(folder: Path, asset: protos.AssetFileDef) -> bytes:
    return os.fsencode(folder / "assets" / asset.filename)


def asset_checksums(meta_graph: protos.MetaGraphDef, folder: Path) -> dict[Path, int]:
    """Return a checksum of each file of the model's assets."""
    checksums: dict[Path, int] = {}
    for asset in (folder / "assets" / x.filename for x in asset_defs(meta_graph)):
        for path in filter(Path.is_file, (asset, *asset.rglob("*"))):
            with suppress(PermissionError), path.open("rb") as file:
                while chunk := file.read(2**20):
                    checksums[path] = zlib.crc32(chunk, checksums.get(path, 0))
    return checksums


def _with_soft_placement(config: Config | bytes | None) -> Config | bytes:
    """Turn soft placement on, since a model may name devices that are absent."""
    if isinstance(config, bytes):
        return config + integer(ConfigProto.allow_soft_placement, True)
    config = checked_config(config)
    pruned = bool(config.place_pruned_graph)
    return replace(config, soft_placement=True, place_pruned_graph=pruned)


def _mark_untrainable(objects: ObjectGraph, object_nodes: ObjectNodes) -> None:
    """Mark the nodes, so that `save_model` knows them from the session alone."""
    trainable = {*variable_defs(objects.meta_graph, "trainable_variables")}
    for node_id, name in object_nodes.handles.items():
        trainable |= {source_node(name)} if objects.is_trainable(node_id) else set()
    for node in objects.meta_graph.graph_def.node:
        if node.op in VARIABLES and node.name not in trainable:
            node.attr[UNTRAINABLE].b = True


def _exempt_from_grappler(graph_def: protos.GraphDef) -> None:
    """Keep Grappler out of XLA-compiled functions, as Python does.

    It would fold their constants with non-XLA kernels, which draw different random
    numbers. The only attr that makes it skip a function is tf.data's.
    """
    for function in graph_def.library.function:
        if MUST_COMPILE in function.attr and function.attr[MUST_COMPILE].b:
            function.attr["_tf_data_function"].b = True


def _has_state(graph: Graph, restore_op: str) -> bool:
    """Whether the saver restores anything. Freezing can leave an empty saver."""
    if (name := source_node(restore_op)) not in graph:
        return False
    return len(graph[name].inputs) > 1 or bool(graph[name].control_inputs)


def _has_work(graph: Graph, target: str) -> bool:
    op = graph[source_node(target)]
    return bool(op.type != "NoOp" or op.control_inputs)


def _share_resources(graph_def: protos.GraphDef, object_nodes: ObjectNodes) -> None:
    """Make all nodes for one saved variable or table refer to the same resource."""
    nodes = {node.name: node for node in graph_def.node}
    for node_id, name in object_nodes.handles.items():
        node = nodes[source_node(name)]
        if node.op not in VARIABLES:
            _name_tables(graph_def, node)
        elif (saver_handle := object_nodes.saver_handles.get(node_id, name)) != name:
            nodes[saver_handle].attr["shared_name"].s = node.attr["shared_name"].s


def _name_tables(graph_def: protos.GraphDef, creator: protos.NodeDef) -> None:
    """Give a `shared_name` to the anonymous tables that `creator` makes or calls for.

    An anonymous table lives only as long as its handle, and a session keeps no handles.
    """
    by_function: dict[str, Sequence[protos.NodeDef]] = {"": [creator]}
    if functions := list(function_attrs(creator)):
        bodies = function_bodies(graph_def)

        def callees(name: str) -> Iterator[str]:
            return (callee for node in bodies[name] for callee in function_attrs(node))

        by_function = {name: bodies[name] for name in reachable(functions, callees)}
    for function, nodes in by_function.items():
        for node in nodes:
            if node.op.startswith("Anonymous") and "HashTable" in node.op:
                node.op = f"{node.op.removeprefix('Anonymous')}V2"
                shared_name = f"anonymous/{function}/{node.name}"
                node.attr["shared_name"].s = shared_name.encode()
