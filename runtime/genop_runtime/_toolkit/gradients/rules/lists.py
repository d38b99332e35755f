"""Tensor lists, in which loops such as an RNN's keep their results.

A list's gradient is a list of the same length, where an unset item means zeros.
"""

from ...control_flow.loops import while_loop
from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import pad_with_none
from .index_maps import drop_overwritten

_ANY_SHAPE = -1


@rule("TensorListFromTensor")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    x = call.inputs[0]
    return [ops.tensor_list_stack(s, dys, ops.shape(s, x)[1:], x.dtype), None]


@rule("TensorListStack")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.tensor_list_from_tensor(s, dy, _ANY_SHAPE), None]


@rule("TensorListGetItem")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    items, index, _ = call.inputs
    length = ops.tensor_list_length(s, items)
    unset = ops.tensor_list_reserve(s, _ANY_SHAPE, length, dy.dtype)
    return [ops.tensor_list_set_item(s, unset, index, dy), None, None]


@rule("TensorListSetItem")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    items, index, x = call.inputs
    dx = ops.tensor_list_get_item(s, dys, index, ops.shape(s, x), x.dtype)
    rest = ops.tensor_list_set_item(s, dys, index, ops.zeros_like(s, x))
    if call.attr("resize_if_index_out_of_bounds"):
        rest = _resized_like(s, rest, items)
    return [rest, None, dx]


@rule("TensorListPushBack")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    x = call.inputs[1]
    return list(ops.tensor_list_pop_back(s, dys, ops.shape(s, x), x.dtype))


@rule("TensorListPopBack")
def _(s: Scope, call: Call, rest: Tensor | None, dy: Tensor | None) -> Gradients:
    rest, dy = (
        ops.zeros_like(s, y) if grad is None else grad
        for y, grad in zip(call.outputs, (rest, dy))
    )
    return [ops.tensor_list_push_back(s, rest, dy), None]


@rule("TensorListResize")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    return [_resized_like(s, dys, call.inputs[0]), None]


@rule("TensorListGather")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    items, indices, _ = call.inputs
    distinct, groups = ops.unique(s, indices)
    sums = ops.unsorted_segment_sum(s, dy, groups, ops.size(s, distinct))
    length = ops.tensor_list_length(s, items)
    return pad_with_none(
        call, ops.tensor_list_scatter_v2(s, sums, distinct, _ANY_SHAPE, length)
    )


@rule("TensorListScatter", "TensorListScatterV2")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    return pad_with_none(call, _scattered_grad(s, dys, *call.inputs[:2]))


@rule("TensorListScatterIntoExistingList")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    items, x, indices = call.inputs
    rest = ops.tensor_list_scatter_into_existing_list(
        s, dys, ops.zeros_like(s, x), indices
    )
    return [_resized_like(s, rest, items), _scattered_grad(s, dys, x, indices), None]


@rule("TensorListConcat", "TensorListConcatV2")
def _(s: Scope, call: Call, dy: Tensor, _: None) -> Gradients:
    lengths = call.outputs[1]
    return pad_with_none(call, ops.tensor_list_split(s, dy, _ANY_SHAPE, lengths))


@rule("TensorListSplit")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    x, _, lengths = call.inputs
    shape = ops.concat_v2(s, [[-1], ops.shape(s, x)[1:]], 0)
    joined = ops.tensor_list_concat_v2(s, dys, shape, lengths, x.dtype)
    return pad_with_none(call, joined.tensor)


@rule("TensorListConcatLists")
def _(s: Scope, call: Call, dys: Tensor) -> Gradients:
    (first, second), dtype = call.inputs, call.attr("element_dtype")
    start, count = (ops.tensor_list_length(s, items) for items in call.inputs)

    def move(s: Scope, index: Tensor, dxs: Tensor) -> list[Tensor]:
        x = ops.tensor_list_get_item(s, second, index, _ANY_SHAPE, dtype)
        dx = ops.tensor_list_get_item(s, dys, start + index, ops.shape(s, x), dtype)
        return [index + 1, ops.tensor_list_push_back(s, dxs, dx)]

    empty = ops.empty_tensor_list(s, _ANY_SHAPE, -1, dtype)
    _, rest = while_loop(s, lambda s, index, _: index < count, move, [0, empty])
    return [_resized_like(s, dys, first), rest]


def _resized_like(s: Scope, dys: Tensor, items: Tensor) -> Tensor:
    return ops.tensor_list_resize(s, dys, ops.tensor_list_length(s, items))


def _scattered_grad(s: Scope, dys: Tensor, x: Tensor, indices: Tensor) -> Tensor:
    """Return the gradient of the rows of `x`, which were written at `indices`."""
    rows = ops.tensor_list_gather(s, dys, indices, ops.shape(s, x)[1:], x.dtype)
    return drop_overwritten(s, rows, indices)
