"""Convolutions and their transposes.

A convolution and its two backward kernels are the three derivatives of one form,
`sum(dy * convolve(x, w))`, so the gradients of each are the other two. On a CPU, those
kernels refuse or ignore dilations and groups, which are therefore rewritten first.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from ...._binding.base.errors import UnimplementedError
from ...._binding.values.host import Value
from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import attrs_of, shape_of, zeros_if_empty

_Pair: TypeAlias = tuple[Tensor | None, Tensor | None]
_Attrs: TypeAlias = dict[str, Value]


class _Kernels(NamedTuple):
    forward: Callable[..., Tensor]
    to_input: Callable[..., Tensor]
    to_filter: Callable[..., Tensor]


def _kernels(call: Call) -> _Kernels:
    if call.type.startswith("Conv2D"):
        return _Kernels(
            ops.conv2d, ops.conv2d_backprop_input, ops.conv2d_backprop_filter
        )
    if call.type.startswith("Conv3D"):
        return _Kernels(
            ops.conv3d, ops.conv3d_backprop_input_v2, ops.conv3d_backprop_filter_v2
        )
    if call.type != "DepthwiseConv2dNative" and max(call.attr("dilations")) > 1:
        raise UnimplementedError("there is none with dilations, which the op ignores")
    return _Kernels(
        ops.depthwise_conv2d_native,
        ops.depthwise_conv2d_native_backprop_input,
        ops.depthwise_conv2d_native_backprop_filter,
    )


class _Convolution:
    """The convolution that a call computes, or is a backward kernel of."""

    def __init__(self, s: Scope, call: Call, *, dx: bool, dw: bool) -> None:
        self.s, self.needs_dx, self.needs_dw = s, dx, dw
        self.kernels = _kernels(call)
        self.may_have_groups = not call.type.startswith("Depthwise")
        self.attrs = attrs_of(
            call,
            *("strides", "padding", "explicit_paddings"),
            *("data_format", "dilations", "use_cudnn_on_gpu"),
        )
        self.layout: str = self.attrs["data_format"]

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        return self.kernels.forward(self.s, x, w, **self.attrs)

    def backward(self, x: Tensor, w: Tensor, dy: Tensor) -> _Pair:
        """Return the gradients of `x` and `w`. Each uses only its tensor's shape."""
        if not self.may_have_groups:
            return self._ungrouped(x, w, dy)
        axis = self.layout.index("C")
        depth, group_depth = x.shape and x.shape[axis], w.shape and w.shape[-2]
        if not isinstance(depth, int) or not isinstance(group_depth, int):
            return self._as_one_group(x, w, dy)
        if depth == group_depth:
            return self._ungrouped(x, w, dy)
        split = partial(ops.split, self.s, num_split=depth // group_depth)
        parts = map(self._ungrouped, split(axis, x), split(-1, w), split(axis, dy))
        dxs, dws = zip(*parts)
        return (
            ops.concat_v2(self.s, dxs, axis) if self.needs_dx else None,
            ops.concat_v2(self.s, dws, -1) if self.needs_dw else None,
        )

    def _as_one_group(self, x: Tensor, w: Tensor, dy: Tensor) -> _Pair:
        """Handle an unknown number of groups, by using a block-diagonal filter."""
        s, sizes = self.s, shape_of(self.s, w)
        depth = shape_of(s, x)[self.layout.index("C")]
        groups = depth // sizes[-2]
        group_ids = ops.range(s, 0, sizes[-1], 1) // (sizes[-1] // groups)
        mask = ops.one_hot(s, group_ids, groups, s.constant(1, w.dtype), 0, axis=0)
        blocks = mask[:, None] * w[..., None, :, :]
        whole = ops.concat_v2(s, [sizes[:-2], depth[None], sizes[-1:]], 0)
        dx, dw = self._ungrouped(x, ops.reshape(s, blocks, whole), dy)
        if dw is not None:
            dw = ops.sum(s, ops.reshape(s, dw, shape_of(s, blocks)) * mask[:, None], -3)
        return dx, dw

    def _ungrouped(self, x: Tensor, w: Tensor, dy: Tensor) -> _Pair:
        if max(self.attrs["dilations"]) == 1:
            return self._no_dilation(x, w, dy, self.attrs)
        # SpaceToBatch turns a dilated convolution into undilated ones.
        s, rank = self.s, len(self.layout)
        strides, dilations = self.attrs["strides"], self.attrs["dilations"]
        spatial = [int(axis not in "NC") for axis in self.layout]
        other_axes = [[spatial.index(1), spatial[::-1].index(1)]]
        span = ops.pad(s, shape_of(s, w)[:-2] - 1, other_axes) * dilations
        size, extent = shape_of(s, x), (shape_of(s, dy) - 1) * strides + 1
        padding = ops.maximum(s, extent + span - size, 0) * spatial
        before = padding // 2
        if self.attrs["padding"] == "EXPLICIT":
            before = s.constant(self.attrs["explicit_paddings"][::2], dtypes.int32)
        after = ops.maximum(s, padding - before, 0)
        after += -(before + size + after) % dilations
        unstrided = extent + (before + size + after - span - extent) * spatial
        dy = ops.strided_slice_grad(s, unstrided, [0] * rank, extent, strides, dy)
        block, margins = dilations[1:], ops.pack(s, [before, after], axis=1)[1:]
        dx, dw = self._no_dilation(
            ops.space_to_batch_nd(s, x, block, margins),
            w,
            ops.space_to_batch_nd(s, dy, block, [[0, 0]] * len(block)),
            {"strides": [1] * rank, "padding": "VALID", "data_format": self.layout},
        )
        return None if dx is None else ops.batch_to_space_nd(s, dx, block, margins), dw

    def _no_dilation(self, x: Tensor, w: Tensor, dy: Tensor, attrs: _Attrs) -> _Pair:
        s, (_, to_input, to_filter) = self.s, self.kernels
        dx = to_input(s, shape_of(s, x), w, dy, **attrs) if self.needs_dx else None
        if not self.needs_dw:
            return dx, None
        return dx, zeros_if_empty(s, dy, to_filter(s, x, shape_of(s, w), dy, **attrs))


@rule("Conv2D", "Conv3D", "DepthwiseConv2dNative")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, w = call.inputs
    return _Convolution(s, call, dx=call.needs[0], dw=call.needs[1]).backward(x, w, dy)


@rule(
    "Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"
)
def _(s: Scope, call: Call, x: Tensor) -> Gradients:
    _, w, dy = call.inputs
    convolution = _Convolution(s, call, dx=False, dw=call.needs[1])
    _, dw = convolution.backward(x, w, dy)
    return [None, dw, convolution.forward(x, w) if call.needs[2] else None]


@rule(
    "Conv2DBackpropFilter",
    "Conv3DBackpropFilterV2",
    "DepthwiseConv2dNativeBackpropFilter",
)
def _(s: Scope, call: Call, w: Tensor) -> Gradients:
    x, _, dy = call.inputs
    convolution = _Convolution(s, call, dx=call.needs[0], dw=False)
    dx, _ = convolution.backward(x, w, dy)
    return [dx, None, convolution.forward(x, w) if call.needs[2] else None]
