"""Ops that read or write a tensor at given indices."""

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import cast, first_only, shape_of
from .places import numbered, only_where, send_back


@rule("Gather", "GatherV2", "ResourceGather")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, indices, *given = call.inputs
    shape = _shape_of_value(s, x)
    batch_dims = 0 if call.type == "Gather" else call.attr("batch_dims")
    axis = cast(s, given[0], dtypes.int32) % ops.size(s, shape) if given else batch_dims
    rows = shape[: axis + 1]
    origins = ops.gather_v2(s, numbered(s, rows), indices, axis, batch_dims=batch_dims)
    return first_only(call, send_back(s, dy, origins, shape, rows))


@rule("GatherNd", "ResourceGatherNd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, indices = call.inputs
    shape = _shape_of_value(s, x)
    rows = shape[: shape_of(s, indices)[-1]]
    # An ignored index reads 0, and the op takes no scalar, which depth 0 would give.
    taken = _read(s, call, numbered(s, rows)[..., None] + 1, indices)
    return [send_back(s, dy, ops.squeeze(s, taken, axis=[-1]) - 1, shape, rows), None]


@rule("ScatterNd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [None, _read(s, call, dy, call.inputs[0]), None]


@rule("TensorScatterAdd", "ScatterNdNonAliasingAdd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy, None, _read(s, call, dy, call.inputs[1])]


@rule("TensorScatterSub")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy, None, -_read(s, call, dy, call.inputs[1])]


@rule("TensorScatterUpdate")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, indices, updates = call.inputs
    # Of the updates to one place, only the one that stays there counts.
    numbers = numbered(s, shape_of(s, updates))
    untouched = ops.fill(s, shape_of(s, x), -1)
    origins = ops.tensor_scatter_update(
        s, untouched, indices, numbers, bad_indices_policy=_policy(call)
    )
    stays = ops.equal(s, _read(s, call, origins, indices), numbers)
    written = only_where(s, stays, _read(s, call, dy, indices))
    return [only_where(s, origins < 0, dy), None, written]


@rule("TensorScatterMax", "TensorScatterMin")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, indices, updates), [y] = call.inputs, call.outputs
    # All that equal the result share its gradient.
    x_wins = ops.cast(s, ops.equal(s, x, y), y.dtype)
    wins = ops.cast(s, ops.equal(s, updates, _read(s, call, y, indices)), y.dtype)
    share = dy / ops.tensor_scatter_add(
        s, x_wins, indices, wins, bad_indices_policy=_policy(call)
    )
    return [share * x_wins, None, _read(s, call, share, indices) * wins]


def _shape_of_value(s: Scope, x: Tensor) -> Tensor:
    return ops.variable_shape(s, x) if x.dtype is dtypes.resource else shape_of(s, x)


def _read(s: Scope, call: Call, x: Tensor, indices: Tensor) -> Tensor:
    return ops.gather_nd(s, x, indices, bad_indices_policy=_policy(call))


def _policy(call: Call) -> str:
    given = "bad_indices_policy" in call.attrs
    return call.attr("bad_indices_policy") if given else ""
