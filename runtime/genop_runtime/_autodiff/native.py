"""The gradient that a custom op's library registered in C++, for want of a rule."""

from .._core.call import Call
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.views import tensors_at
from .._program.bodies import Body
from ..errors import NotFoundError
from ..registry import is_custom
from .nodes import add_node, in_function
from .registry import Gradients


def native_rule(scope: Scope, call: Call, *dys: Tensor | None) -> Gradients:
    refusal = NotFoundError(
        f'the op has no rule: give it one with @rt.register_gradient("{call.type}")'
    )
    if not is_custom(call.type):  # TensorFlow's own are wrong for some attrs and ranks.
        raise refusal

    def differentiate(body: Body) -> Gradients:
        inputs = [body.adopt(body.scope, x) for x in call.inputs]
        xs = list(dict.fromkeys(x for x, needed in zip(inputs, call.needs) if needed))
        outputs = add_node(body, call.type, inputs, call.attrs, call.find_function)
        pairs = [(y, dy) for y, dy in zip(outputs, dys) if dy is not None]
        try:
            slopes = body.owner.add_gradients(
                [body.own_tensor(y).output for y, _ in pairs],
                [x.output for x in xs],
                [body.adopt(body.scope, dy).output for _, dy in pairs],
            )
        except NotFoundError:
            raise refusal from None
        found = {
            x: tensors_at(body.graph, body.owner, [slope])[0]
            for x, slope in zip(xs, slopes)
            if slope
        }
        return [found.pop(x, None) for x in inputs]  # An input given twice counts once.

    return in_function(scope, differentiate)
