"""Nodes that read or write whichever variable a run chooses.

A session takes time in proportion to its graph to prepare each new kind of run. With a
run of its own for each variable, a loop over a large model's would take minutes.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from .. import _ops as ops
from .. import dtypes
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.graph import backend_of
from .._values.shapes import Shape
from ..dtypes import DType

_VARIABLES_PER_BOARD = 100
_GATE = "genop/gate/{}"
"""A variable's way onto its board. Found by name, no board is ever built twice."""


class Line(NamedTuple):
    """The way to one variable: feed `number` to `chosen`, and run `read` or `write`."""

    number: int
    chosen: str
    read: str
    write: str
    written: str
    """The placeholder for what `write` assigns."""


def line_to(handle: Tensor, neighbours: Iterable[Tensor]) -> Line:
    """`neighbours` are variables that may soon be wanted too."""
    graph, gate = handle.graph, _GATE.format(handle.op.name)
    with backend_of(graph).owner.lock:
        if gate not in graph:
            dtype, _ = contents_of(handle)
            others = (
                other
                for other in neighbours
                if _GATE.format(other.op.name) not in graph
                and other != handle
                and contents_of(other)[0] is dtype
            )
            _build([handle, *islice(others, _VARIABLES_PER_BOARD - 1)], dtype)
    is_chosen = graph[gate].inputs[1]
    board = is_chosen.op.name.rpartition("/")[0]
    return Line(is_chosen.index, *(f"{board}/{role}" for role in Line._fields[1:]))


def contents_of(handle: Tensor) -> tuple[DType, Shape | None]:
    """A TF1 variable of the older kind has no handle, and stands for its value."""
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


def _build(handles: Sequence[Tensor], dtype: DType) -> None:
    root: Scope = Scope(handles[0].graph)
    scope = root.sub_scope(f"genop/board/{handles[0].op.name}")
    chosen = ops.placeholder(scope, dtypes.int32, shape=[], name="chosen")
    written = ops.placeholder(scope, dtype, name="written")
    numbers = np.arange(len(handles), dtype=np.int32)
    choices = ops.unpack(scope, ops.equal(scope, chosen, numbers), len(handles))
    gated: list[Tensor] = []
    for handle, is_chosen in zip(handles, choices, strict=True):
        switch = ops.switch if handle.dtype is dtypes.resource else ops.ref_switch
        name = _GATE.format(handle.op.name)
        gated.append(switch(root, handle, is_chosen, name=name).output_true)
    ops.merge(scope, [read(scope, handle, dtype) for handle in gated], name="read")
    writes = [assign(scope, handle, written) for handle in gated]
    ops.no_op(scope.with_control_dependencies(*writes), name="write")
