"""Recomputing the forward values of a call, branch or loop.

Note [Recomputation in the backward pass]
Gradient rules need a body's intermediate values. TensorFlow's Python rewrites the
forward node to return them, but the C API cannot change a node. So the backward pass
adds the body's nodes again, without its side effects, and differentiates that copy. A
loop is rerun once to save each iteration's loop variables, and each iteration is then
recomputed from those, last first. The copy must compute the same values, so a body is
rejected if its result depends on a stateful op, or on a variable that may have been
written since. The gradients wait for the copy's reads, so that updates do too.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

from .. import Scope, Tensor, dtypes
from .. import _ops as ops
from .._core.binding import as_tensor
from .._program.bodies import BodyBackend
from .._program.branches import cond
from .._program.loops import while_loop
from .._values.op_traits import LOOPS
from ..errors import UnimplementedError
from .function_bodies import BodyNode, BodyTensor, FunctionBody
from .nodes import add_node

Branch = Callable[[Scope], list[Tensor]]


def recompute(
    body: FunctionBody, inputs: Sequence[Tensor], wanted: Sequence[BodyTensor], s: Scope
) -> list[Tensor]:
    """Add the nodes that compute `wanted` to the body being traced, and return them."""
    values: dict[BodyNode | None, Mapping[int, Tensor]]
    values = {None: dict(enumerate(inputs))}  # The arguments have no node.
    for node in body.nodes_for(wanted):
        operands = [values[x.node][x.index] for x in node.inputs]
        if node.type in LOOPS:
            loop = Loop(node, operands)
            outputs = while_loop(s, loop.condition, loop.iterate, loop.initial_values)
            values[node] = dict(zip(loop.loop_vars, outputs))
            continue
        if node.bodies:
            args = operands[1:]
            branches = [partial(recompute, b, args, b.results) for b in node.bodies]
            outputs = run_branch(s, node, operands[0], branches)
        else:
            backend = cast(BodyBackend, s.backend)
            outputs = add_node(
                backend, node.type, operands, node.attrs, node.find_function
            )
        values[node] = dict(enumerate(outputs))
    return [as_tensor(s, values[y.node][y.index]) for y in wanted]


class Loop:
    """A While node as callables for `while_loop`, without its invariant values."""

    def __init__(self, node: BodyNode, inputs: Sequence[Tensor]) -> None:
        self._cond, self.body = node.bodies
        self._inputs = inputs
        self.loop_vars = self.body.loop_vars
        self.initial_values = [inputs[i] for i in self.loop_vars]
        if any(x.dtype is dtypes.resource for x in self.initial_values):
            raise UnimplementedError("a loop's resources must be loop-invariant")

    def arguments(self, values: Sequence[Tensor]) -> list[Tensor]:
        """Return an iteration's arguments: `values` merged with the invariant ones."""
        current = dict(zip(self.loop_vars, values))
        return [current.get(i, x) for i, x in enumerate(self._inputs)]

    def condition(self, s: Scope, *values: Tensor) -> Tensor:
        [result] = recompute(self._cond, self.arguments(values), self._cond.results, s)
        return _to_bool(s, result)

    def iterate(self, s: Scope, *values: Tensor) -> list[Tensor]:
        wanted = [self.body.results[i] for i in self.loop_vars]
        return recompute(self.body, self.arguments(values), wanted, s)


def run_branch(
    s: Scope, node: BodyNode, selector: Tensor, branches: Sequence[Branch]
) -> list[Tensor]:
    """Run the one of `branches` that the If or Case `node` would choose."""
    if "branches" not in node.attrs:
        return cond(s, _to_bool(s, selector), *branches)
    last = len(branches) - 1  # The default, for an index out of range.
    index = ops.select_v2(s, ops.less(s, selector, 0), last, selector)

    def bisect(low: int, high: int, s: Scope) -> list[Tensor]:
        if low == high:
            return branches[low](s)
        middle = (low + high) // 2
        halves = partial(bisect, low, middle), partial(bisect, middle + 1, high)
        return cond(s, ops.less_equal(s, index, middle), *halves)

    return bisect(0, last, s)


def _to_bool(s: Scope, x: Tensor) -> Tensor:
    return x if x.dtype is dtypes.bool and x.shape == () else ops.to_bool(s, x)
