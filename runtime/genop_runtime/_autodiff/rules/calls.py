"""What the rules of ops with many attrs, inputs or outputs ask of a call."""

from collections.abc import Callable

from ..._core.call import Call
from ..._core.tensor import Tensor
from ..._values.host import Value
from ...errors import UnimplementedError
from ..registry import Gradients


def attrs_of(call: Call, *names: str) -> dict[str, Value]:
    """Those of these attrs that the op has, to pass on to its backward kernel."""
    return {name: call.attr(name) for name in names if name in call.attrs}


def if_needed(call: Call, *slopes: Callable[[], Tensor] | None) -> Gradients:
    """The slope of each input that has one and needs it."""
    pairs = zip(slopes, call.needs, strict=True)
    return [slope() if slope and needed else None for slope, needed in pairs]


def first_only(call: Call, *slopes: Tensor) -> Gradients:
    """The gradients of a call whose later inputs only say what to do with the first."""
    return [*slopes, *[None] * (len(call.inputs) - len(slopes))]


def refuse_outputs(call: Call, first: int, what: str) -> None:
    """Raise if a gradient arrived for an output from `first` on."""
    if any(call.reached[first:]):
        raise UnimplementedError(f"there is none through {what}")
