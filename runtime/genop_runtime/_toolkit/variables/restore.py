"""Setting a session's variables from a checkpoint."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import chain

import numpy as np

from ..._binding import Graph, Scope, Tensor, protos
from ..._binding.base.errors import (
    ArgumentTypeError,
    InvalidArgumentError,
    NotFoundError,
)
from ..._binding.base.paths import AnyPath
from ..._binding.running.session import Session
from ..._binding.values.host import Value
from .. import ops
from ..checkpoints.checkpoint import Checkpoint, read_checkpoint
from ..formats.object_nodes import restored_by, restored_by_call
from ..support.op_kinds import VARIABLES
from .accessors import variable_spec
from .mapping import session_variables
from .tables import import_table
from .variable import INITIALIZER

_PART = re.compile(r"/part_(\d+)(?=/|$)")  # In a partitioned variable's or slot's name.


def restore(
    session: Session, source: AnyPath | Checkpoint, only: Collection[str] = ()
) -> None:
    """Restore the variables in `only`, or else all, and the tables that a saver has."""
    checkpoint = source if isinstance(source, Checkpoint) else read_checkpoint(source)
    graph, variables = session.graph, session_variables(session)
    saver_keys = {} if only else _saver_keys(graph)
    groups, imports = defaultdict(list), []
    arrays, feeds = dict[str, Value](), dict[Tensor, Value]()
    for name in only or variables:
        keys = [*saver_keys.get(name, ()), name, _PART.sub("", name)]
        if key := next((key for key in keys if key in checkpoint), None):
            groups[key].append(name)
            dtype, old = variable_spec(graph.tensor(name))[0], checkpoint.specs[key][0]
            if dtype is not old:
                raise ArgumentTypeError(f"variable {name!r} is {dtype}, but was {old}")
        # A saver leaves out local variables, but cannot know of those added here.
        elif not saver_keys or name in saver_keys or INITIALIZER.format(name) in graph:
            raise NotFoundError(f"{checkpoint.prefix} lacks variable {name!r}")
    for key, names in groups.items():
        whole = checkpoint[key]
        arrays |= dict.fromkeys(names, whole) | _partitions(graph, names, whole)
    scope: Scope = Scope(graph).sub_scope("genop/restore")
    for name, keys in saver_keys.items():
        if keys[0].endswith("-keys") and graph[name].type not in VARIABLES:
            fed = {ops.placeholder(scope, checkpoint.specs[k][0]): k for k in keys[:2]}
            imports.append(import_table(scope, graph.tensor(name), *fed))
            feeds.update({placeholder: checkpoint[k] for placeholder, k in fed.items()})
    variables.update(arrays)
    session.run(imports, feeds)


def _saver_keys(graph: Graph) -> dict[str, list[str]]:
    """Return the keys that the graph's savers restore into each variable and table."""
    graph_def, keys = protos.parse("GraphDef", graph.to_bytes()), defaultdict(list)
    nodes = {node.name: node for node in graph_def.node}
    handles = {name: name for name, node in nodes.items() if "shared_name" in node.attr}
    calls = [restored_by_call(x, graph_def) for x in nodes.values() if "f" in x.attr]
    for key, handle in chain(restored_by(nodes, handles), *calls):
        keys[handle].append(key)
    # A second saver may put a moving average in a variable's place.
    return {name: [name] if name in found else found for name, found in keys.items()}


def _partitions(graph: Graph, names: Collection[str], whole: Value) -> dict[str, Value]:
    """Split a value among the named variables that are its parts, if several are."""
    parts = sorted((int(x[1]), name) for name in names if (x := _PART.search(name)))
    if len(parts) < 2:
        return {}
    shapes = [variable_spec(graph.tensor(name))[1] or () for _, name in parts]
    for axis, (size, *sizes) in enumerate(zip(np.shape(whole), *shapes, strict=False)):
        if None not in sizes and sum(sizes) == size:
            pieces = np.split(whole, np.cumsum(sizes), axis)
            return {name: x for (_, name), x in zip(parts, pieces, strict=False)}
    raise InvalidArgumentError(f"{names} do not make up the shape {np.shape(whole)}")
