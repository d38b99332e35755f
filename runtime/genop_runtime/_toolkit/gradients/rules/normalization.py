"""Batch and local response normalization."""

from collections.abc import Callable, Sequence

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import attrs_of, reject_output_grads


@rule("LRN")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    attrs = attrs_of(call, "depth_radius", "bias", "alpha", "beta")
    return [ops.lrn_grad(s, dy, call.inputs[0], call.outputs[0], **attrs)]


@rule("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _(
    s: Scope, call: Call, dy: Tensor, dmean: Tensor, dvariance: Tensor, *_: Tensor
) -> Gradients:
    reject_output_grads(call, 3, "the reserve spaces, whose content is device-specific")
    mode = _training if call.attr("is_training") else _inference
    return mode(s, call, dy, dmean, dvariance)


def _training(
    s: Scope, call: Call, dy: Tensor, dmean: Tensor, dvariance: Tensor
) -> Gradients:
    x, scale = call.inputs[:2]
    kernels: dict[str, Callable[..., Sequence[Tensor]]] = {
        "FusedBatchNorm": ops.fused_batch_norm_grad,
        "FusedBatchNormV2": ops.fused_batch_norm_grad_v2,
        "FusedBatchNormV3": ops.fused_batch_norm_grad_v3,
    }
    attrs = attrs_of(call, "epsilon", "data_format", "is_training")
    dx, dscale, doffset, *_ = kernels[call.type](
        s, dy, x, scale, *call.outputs[3:], **attrs
    )
    if not any(call.reached[1:]):
        return [dx, dscale, doffset, None, None]
    # The running statistics move this far toward the batch's, with Bessel's correction.
    rate, channels = call.attr("exponential_avg_factor"), _Channels(s, call)
    x = ops.cast(s, x, scale.dtype)
    count = ops.cast(s, ops.size(s, x) // ops.size(s, scale), scale.dtype)
    centered = x - channels.broadcast(channels.sum(x) / count)
    from_mean = channels.broadcast(dmean / count)
    factor = channels.broadcast(dvariance * 2 / ops.maximum(s, count - 1, 1))
    dx += ops.cast(s, (from_mean + centered * factor) * rate, dx.dtype)
    if rate == 1:  # The old statistics are unused, and may be empty.
        return [dx, dscale, doffset, None, None]
    return [dx, dscale, doffset, dmean * (1 - rate), dvariance * (1 - rate)]


def _inference(
    s: Scope, call: Call, dy: Tensor, dmean: Tensor, dvariance: Tensor
) -> Gradients:
    """Compute the gradients unfused: the kernel lacks two, and some CPU layouts."""
    x, scale, _, mean, variance = call.inputs
    channels, dy = _Channels(s, call), ops.cast(s, dy, scale.dtype)
    factor = ops.rsqrt(s, variance + call.attr("epsilon"))
    dx = ops.cast(s, dy * channels.broadcast(factor * scale), x.dtype)
    if not any(call.needs[1:]):
        return [dx, None, None, None, None]
    centered = ops.cast(s, x, scale.dtype) - channels.broadcast(mean)
    dscale, doffset = channels.sum(dy * centered) * factor, channels.sum(dy)
    dmean -= doffset * scale * factor
    dvariance -= dscale * scale * factor * factor / 2
    return [dx, dscale, doffset, dmean, dvariance]


class _Channels:
    """Reduces images to a vector with a value per channel, and broadcasts one back."""

    def __init__(self, s: Scope, call: Call) -> None:
        self.s = s
        self.layout: str = call.attr("data_format")

    def sum(self, images: Tensor) -> Tensor:
        axes = [axis for axis, name in enumerate(self.layout) if name != "C"]
        return ops.sum(self.s, images, axes)

    def broadcast(self, vector: Tensor) -> Tensor:
        sizes = [-1 if name == "C" else 1 for name in self.layout]
        return ops.reshape(self.s, vector, sizes)
