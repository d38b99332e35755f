"""The fallback for a custom op with no rule: the gradient it registered in C++."""

from ..._binding import Scope, Tensor
from ..._binding.base.errors import NotFoundError
from ..._binding.op_defs.registry import library_of
from ..c.tf_function import add_gradients
from ..control_flow.function_bodies import BodyNode, FunctionBody
from ..control_flow.inlining import Inliner
from ..control_flow.tracing import BodyBackend
from .call import Call
from .registry import Gradients
from .wrapping import build_in_function


def cpp_gradient(scope: Scope, call: Call, *dys: Tensor | None) -> Gradients:
    no_rule = NotFoundError(
        f'the op has no rule: give it one with @rt.register_gradient("{call.type}")'
    )
    if not library_of(call.type):  # Built-in ones are wrong for some attrs and ranks.
        raise no_rule

    def differentiate(body: BodyBackend) -> Gradients:
        inputs = [body.capture(body.scope, x) for x in call.inputs]
        xs = list(dict.fromkeys(x for x, needed in zip(inputs, call.needs) if needed))
        arguments = FunctionBody(x.dtype for x in inputs).arguments
        node = BodyNode(call.type, call.type, call.attrs, arguments, call.find_function)
        outputs = Inliner(body.scope, inputs).add(node, "forward")
        pairs = [(y, dy) for y, dy in zip(outputs, dys) if dy is not None]
        try:
            grads = add_gradients(
                body.owner,
                [body.checked_tensor(y).output for y, _ in pairs],
                [x.output for x in xs],
                [body.capture(body.scope, dy).output for _, dy in pairs],
            )
        except NotFoundError:
            raise no_rule from None
        found = {
            x: body.graph.tensors_at([grad])[0] for x, grad in zip(xs, grads) if grad
        }
        return [found.pop(x, None) for x in inputs]  # A repeated input gets it once.

    return build_in_function(scope, differentiate)
