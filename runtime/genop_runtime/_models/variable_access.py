"""Reading and writing variables through nodes that a fed index selects among.

A session prepares each new set of fetches in time proportional to its graph, so a loop
with separate fetches for each variable of a large model would take minutes. Instead, a
group of variables shares one read and one write, with a Switch for each variable.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from .. import DType, Operation, Scope, Shape, Tensor, dtypes
from .. import _ops as ops
from .._graph.graph import backend_of

_GROUP_SIZE = 100
_SWITCH_NAME = "genop/gate/{}"
"""Name of the Switch node that selects one variable. Groups are found by name, so
none is built twice; the names must not change, since saved graphs have them.
"""


class Accessor(NamedTuple):
    """The nodes for one variable. A run of `read` or `write` feeds `position`."""

    position: int
    selector: str
    """The placeholder for `position`."""
    read: str
    write: str
    value: str
    """The placeholder for the value that `write` assigns."""


def accessor_for(handle: Tensor, neighbours: Iterable[Tensor]) -> Accessor:
    """Return a variable's accessor. A new group also takes in `neighbours`."""
    graph, switch_name = handle.graph, _SWITCH_NAME.format(handle.op.name)
    with backend_of(graph).owner.lock:
        if switch_name not in graph:
            dtype, _ = variable_spec(handle)
            others = (
                other
                for other in neighbours
                if _SWITCH_NAME.format(other.op.name) not in graph
                and other != handle
                and variable_spec(other)[0] is dtype
            )
            _build_group([handle, *islice(others, _GROUP_SIZE - 1)], dtype)
    is_selected = graph[switch_name].inputs[1]
    group = is_selected.op.name.rpartition("/")[0]
    names = (f"{group}/{name}" for name in ("chosen", "read", "write", "written"))
    return Accessor(is_selected.index, *names)


def variable_spec(handle: Tensor) -> tuple[DType, Shape | None]:
    """Return a variable's dtype and shape. A ref variable's tensor is its value."""
    if handle.dtype is not dtypes.resource:
        return handle.dtype, handle.shape
    return handle.op.attr("dtype"), handle.op.attr("shape")


def read(scope: Scope, handle: Tensor, dtype: DType) -> Tensor:
    if handle.dtype is not dtypes.resource:
        return ops.identity(scope, handle)
    return ops.read_variable_op(scope, handle, dtype)


def assign(scope: Scope, handle: Tensor, value: Tensor) -> Operation:
    if handle.dtype is not dtypes.resource:
        return ops.assign(scope, handle, value, validate_shape=False).op
    return ops.assign_variable_op(scope, handle, value)


def _build_group(handles: Sequence[Tensor], dtype: DType) -> None:
    root: Scope = Scope(handles[0].graph)
    scope = root.sub_scope(f"genop/board/{handles[0].op.name}")
    selector = ops.placeholder(scope, dtypes.int32, shape=[], name="chosen")
    value = ops.placeholder(scope, dtype, name="written")
    positions = np.arange(len(handles), dtype=np.int32)
    choices = ops.unpack(scope, ops.equal(scope, selector, positions), len(handles))
    selected: list[Tensor] = []
    for handle, is_selected in zip(handles, choices, strict=True):
        switch = ops.switch if handle.dtype is dtypes.resource else ops.ref_switch
        name = _SWITCH_NAME.format(handle.op.name)
        selected.append(switch(root, handle, is_selected, name=name).output_true)
    ops.merge(scope, [read(scope, handle, dtype) for handle in selected], name="read")
    writes = [assign(scope, handle, value) for handle in selected]
    ops.no_op(scope.with_control_dependencies(*writes), name="write")
