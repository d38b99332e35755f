"""Losses. Most return their own gradient as a second output, `backprop`."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .activations import softmax_grad
from .common import reject_output_grads, shape_of, unbroadcast


@rule("L2Loss")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy * call.inputs[0]]


@rule("SparseSoftmaxCrossEntropyWithLogits")
def _(s: Scope, call: Call, dloss: Tensor, dbackprop: Tensor) -> Gradients:
    dlogits = ops.expand_dims(s, dloss, 1) * call.outputs[1]
    if call.reached[1]:
        dlogits += softmax_grad(s, ops.softmax(s, call.inputs[0]), dbackprop)
    return [dlogits, None]


@rule("SoftmaxCrossEntropyWithLogits")
def _(s: Scope, call: Call, dloss: Tensor, dbackprop: Tensor) -> Gradients:
    """The op's backprop, softmax - labels, holds only if a row of labels sums to 1."""
    backprop, weight = call.outputs[1], ops.expand_dims(s, dloss, 1)
    logits, labels = (
        ops.broadcast_to(s, x, shape_of(s, backprop)) for x in call.inputs
    )
    softmax = ops.softmax(s, logits)
    dlogits = weight * (softmax * ops.sum(s, labels, 1, keep_dims=True) - labels)
    if call.reached[1]:
        dlogits += softmax_grad(s, softmax, dbackprop)
    return unbroadcast(
        s,
        call,
        lambda: dlogits,
        lambda: -weight * ops.log_softmax(s, logits) - dbackprop,
    )


@rule("CTCLoss")
def _(s: Scope, call: Call, dloss: Tensor, _dbackprop: Tensor) -> Gradients:
    reject_output_grads(call, 1, "its `gradient` output: it has no second derivative")
    return [ops.expand_dims(s, dloss, 1) * call.outputs[1], None, None, None]
