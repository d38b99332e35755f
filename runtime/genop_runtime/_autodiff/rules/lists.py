"""Tensor lists, in which loops such as an RNN's keep their results.

A list's gradient is a list of the same length, where an unset item means zeros.
"""

from ... import Call, Scope, Tensor
from ... import _ops as ops
from ..registry import Gradients, rule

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
        rest = ops.tensor_list_resize(s, rest, ops.tensor_list_length(s, items))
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
