"""Running the gradient function that a model saved for a `tf.custom_gradient`."""

from ..._binding import Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import NotFoundError
from .. import ops
from ..control_flow.function_bodies import FunctionBody
from ..control_flow.inlining import Inliner
from ..control_flow.tracing import BodyBackend
from ..support.markers import SAVED_CAPTURES, SAVED_GRADIENT, SAVED_RESULTS
from .call import Call
from .races import rereading
from .registry import Gradients


def saved_gradient(scope: Scope, call: Call, *dys: Tensor | None) -> Gradients:
    """Inline the function that `models/custom_gradients.py` attached to a node."""
    if SAVED_GRADIENT not in call.attrs:
        raise NotFoundError(
            "it has a custom gradient, and the model holds no function for it that "
            f'genop can run: give it one with @rt.register_gradient("{call.rule_name}")'
        )
    function = call.find_function(call.attr(SAVED_GRADIENT))
    sources = call.attr(SAVED_CAPTURES) if SAVED_CAPTURES in call.attrs else ()
    captures = [_capture(scope, call, source) for source in sources]
    if any(x.dtype is dtypes.resource for x in captures):
        scope = rereading(scope, call)
    pairs = zip(call.outputs, dys)
    grads = [ops.zeros_like(scope, y) if dy is None else dy for y, dy in pairs]
    body = FunctionBody.of_function(function)
    inliner = Inliner(scope.sub_scope("custom"), [*grads, *captures])
    inliner.add_body(body)
    results = map(inliner.tensor, body.results)
    return [next(results) if given else None for given in call.attr(SAVED_RESULTS)]


def _capture(scope: Scope, call: Call, source: str) -> Tensor:
    """Return the node's input with this index, or the model's tensor with this name."""
    if source.isdigit():
        return call.outputs[0].op.inputs[int(source)]
    while isinstance(body := scope.backend, BodyBackend) and body.outer:
        scope = body.outer
    return scope.graph.tensor(source)
