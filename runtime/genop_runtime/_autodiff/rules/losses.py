"""Losses. Most give their own slope as a second output."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .activations import through_softmax
from .common import refuse_outputs, shape_of, unbroadcast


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
    """The op's slope, softmax - labels, takes each row of labels to sum to 1."""
    slope, weight = call.outputs[1], ops.expand_dims(s, dloss, 1)

    def logits() -> Tensor:
        return ops.broadcast_to(s, call.inputs[0], shape_of(s, slope))

    dlogits = weight * slope
    if call.reached[1]:
        dlogits += through_softmax(s, ops.softmax(s, logits()), dslope)
    return unbroadcast(
        s,
        call,
        lambda: dlogits,
        lambda: -weight * ops.log_softmax(s, logits()) - dslope,
    )


@rule("CTCLoss")
def _(s: Scope, call: Call, dloss: Tensor, _dslope: Tensor) -> Gradients:
    refuse_outputs(call, 1, "its `gradient` output, so it has no second derivative")
    return [ops.expand_dims(s, dloss, 1) * call.outputs[1], None, None, None]
