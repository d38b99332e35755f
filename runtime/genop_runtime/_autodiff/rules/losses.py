"""Losses. Most give their own slope as a second output."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .activations import through_softmax
from .calls import refuse_outputs
from .common import shape_of, unbroadcast


@rule("L2Loss")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy * call.inputs[0]]


@rule("SparseSoftmaxCrossEntropyWithLogits")
def _(s: Scope, call: Call, dloss: Tensor, dslope: Tensor) -> Gradients:
    dlogits = ops.expand_dims(s, dloss, 1) * call.outputs[1]
    if call.reached[1]:
        dlogits += through_softmax(s, ops.softmax(s, call.inputs[0]), dslope)
    return [dlogits, None]


@rule("SoftmaxCrossEntropyWithLogits")
def _(s: Scope, call: Call, dloss: Tensor, dslope: Tensor) -> Gradients:
    slope, weight = call.outputs[1], ops.expand_dims(s, dloss, 1)
    logits, labels = (ops.broadcast_to(s, x, shape_of(s, slope)) for x in call.inputs)

    def dlogits() -> Tensor:
        # The op's slope, softmax - labels, is right only if the labels sum to 1.
        excess = ops.sum(s, labels, 1, keep_dims=True) - 1
        dx: Tensor = weight * (slope + excess * (slope + labels))
        if call.reached[1]:
            dx += through_softmax(s, ops.softmax(s, logits), dslope)
        return dx

    return unbroadcast(
        s, call, dlogits, lambda: -weight * ops.log_softmax(s, logits) - dslope
    )


@rule("CTCLoss")
def _(s: Scope, call: Call, dloss: Tensor, _dslope: Tensor) -> Gradients:
    refuse_outputs(call, 1, "its `gradient` output, so it has no second derivative")
    return [ops.expand_dims(s, dloss, 1) * call.outputs[1], None, None, None]
