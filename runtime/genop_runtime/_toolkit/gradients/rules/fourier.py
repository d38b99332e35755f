"""Fourier transforms. Each is linear, so its gradient is its adjoint."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import shape_of
from .index_maps import pad_to

_FORWARD = {1: ops.fft, 2: ops.fft2d, 3: ops.fft3d}
_INVERSE = {1: ops.ifft, 2: ops.ifft2d, 3: ops.ifft3d}
_REAL = {1: ops.rfft, 2: ops.rfft2d, 3: ops.rfft3d}


@rule("FFT", "FFT2D", "FFT3D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [_INVERSE[_rank(call)](s, dy) * _points(s, call, dy)]


@rule("IFFT", "IFFT2D", "IFFT3D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [_FORWARD[_rank(call)](s, dy) / _points(s, call, dy)]


@rule("RFFT", "RFFT2D", "RFFT3D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # The op crops its input, transforms it, and keeps half of the last axis.
    (x, lengths), rank = call.inputs, _rank(call)
    shape = shape_of(s, x)
    cropped = ops.minimum(s, shape, ops.concat_v2(s, [shape[:-rank], lengths], 0))
    whole = _INVERSE[rank](s, pad_to(s, dy, cropped))
    dx = ops.real(s, whole, Tout=x.dtype)
    return [pad_to(s, dx * _points(s, call, dx), shape), None]


@rule("IRFFT", "IRFFT2D", "IRFFT3D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, lengths = call.inputs
    half = _REAL[_rank(call)](s, dy, lengths, Tcomplex=x.dtype)
    # A frequency counts twice, unless it is its own conjugate: zero and Nyquist.
    frequencies = ops.range(s, 0, shape_of(s, half)[-1], 1)
    copies = 1 + ops.sign(s, 2 * frequencies % lengths[-1])
    weights = ops.cast(s, copies, dy.dtype) / _points(s, call, dy)
    return [pad_to(s, half * ops.cast(s, weights, x.dtype), shape_of(s, x)), None]


def _rank(call: Call) -> int:
    return {"2D": 2, "3D": 3}.get(call.type[-2:], 1)


def _points(s: Scope, call: Call, signal: Tensor) -> Tensor:
    """Return the number of elements in each transform of `signal`."""
    count = ops.prod(s, shape_of(s, signal)[-_rank(call) :], 0)
    return ops.cast(s, count, signal.dtype)
