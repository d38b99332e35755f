"""Building a gradient inside a function, which either backend can call."""

from collections.abc import Callable

from ..._binding import Scope
from ..control_flow.calls import call
from ..control_flow.tracing import BodyBackend
from ..support.scopes import push_scope
from .registry import Gradients


def build_in_function(s: Scope, build: Callable[[BodyBackend], Gradients]) -> Gradients:
    """Trace `build` into a new function, call that, and return its results."""
    body = BodyBackend(s)
    with push_scope(body.scope):
        results = build(body)
    if not (tensors := [body.capture(body.scope, x) for x in results if x is not None]):
        return results
    outputs = call(s, body.finish("gradient", tensors), [])
    for output, tensor in zip(outputs, tensors):
        output.set_shape(tensor.shape)
    rest = iter(outputs)
    return [None if x is None else next(rest) for x in results]
