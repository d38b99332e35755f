"""Resizing, cropping and adjusting images."""

from ...._binding.base.errors import UnimplementedError
from ...._binding.values.host import Value
from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import attrs_of, if_needed, shape_of


def _attrs(call: Call) -> dict[str, Value]:
    return attrs_of(call, "align_corners", "half_pixel_centers")


@rule("ResizeNearestNeighbor")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    size = shape_of(s, call.inputs[0])[1:3]
    return [ops.resize_nearest_neighbor_grad(s, dy, size, **_attrs(call)), None]


@rule("ResizeBilinear")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.resize_bilinear_grad(s, dy, call.inputs[0], **_attrs(call)), None]


@rule("ResizeBicubic")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x = call.inputs[0]
    dx = ops.resize_bicubic_grad(s, dy, ops.cast(s, x, dy.dtype), **_attrs(call))
    return [ops.cast(s, dx, x.dtype), None]


@rule("ScaleAndTranslate")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, _, scale, translation = call.inputs
    if any(call.needs[2:]):
        raise UnimplementedError("there is none for `scale` or `translation`")
    attrs = attrs_of(call, "kernel_type", "antialias")
    like = ops.cast(s, x, dy.dtype)
    dx = ops.scale_and_translate_grad(s, dy, like, scale, translation, **attrs)
    return [ops.cast(s, dx, x.dtype), None, None, None]


@rule("CropAndResize")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, boxes, box_indices, _ = call.inputs
    method = call.attr("method")

    def dx() -> Tensor:
        sizes = shape_of(s, x)
        grad = ops.crop_and_resize_grad_image(
            s, dy, boxes, box_indices, sizes, dy.dtype, method=method
        )
        return ops.cast(s, grad, x.dtype)

    def dboxes() -> Tensor:
        if method == "nearest":
            return ops.zeros_like(s, boxes)
        return ops.crop_and_resize_grad_boxes(s, dy, x, boxes, box_indices)

    return if_needed(call, dx, dboxes, None, None)


@rule("AdjustContrastv2")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, factor = call.inputs

    def dfactor() -> Tensor:
        centered = x - ops.mean(s, x, [-3, -2], keep_dims=True)
        terms = ops.cast(s, dy * centered, factor.dtype)
        return ops.sum(s, ops.reshape(s, terms, [-1]), 0)

    return if_needed(call, lambda: ops.adjust_contrastv2(s, dy, factor), dfactor)
