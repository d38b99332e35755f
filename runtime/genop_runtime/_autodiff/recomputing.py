"""Computing a body's values again, since nodes cannot be changed to keep them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

from .. import _ops as ops
from .. import dtypes
from .._core.binding import as_tensor
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._program.bodies import Body
from .._program.branches import cond
from .._program.loops import while_loop
from .._values.facts import LOOPS
from ..errors import UnimplementedError
from .listings import Listing, Step, Value
from .nodes import add_node

Branch = Callable[[Scope], list[Tensor]]


def recompute(
    listing: Listing, inputs: Sequence[Tensor], wanted: Sequence[Value], s: Scope
) -> list[Tensor]:
    """Add just what computes `wanted`, and so none of the effects, to a body."""
    made: dict[Step | None, Mapping[int, Tensor]] = {None: dict(enumerate(inputs))}
    for step in listing.steps_for(wanted):
        operands = [made[x.step][x.index] for x in step.inputs]
        if step.type in LOOPS:
            loop = Loop(step, operands)
            outputs = while_loop(s, loop.goes_on, loop.advance, loop.start)
            made[step] = dict(zip(loop.varying, outputs))
            continue
        if step.blocks:
            branches = [
                partial(recompute, block, operands[1:], block.results)
                for block in step.blocks
            ]
            outputs = switch(s, step, operands[0], branches)
        else:
            body = cast(Body, s.backend)
            outputs = add_node(
                body, step.type, operands, step.attrs, step.find_function
            )
        made[step] = dict(enumerate(outputs))
    return [as_tensor(s, made[y.step][y.index]) for y in wanted]


class Loop:
    """A While step, as callables of only those values that its body changes."""

    def __init__(self, step: Step, inputs: Sequence[Tensor]) -> None:
        self._test, self.body = step.blocks
        self._inputs = inputs
        self.varying = self.body.varying
        self.start = [inputs[i] for i in self.varying]
        if any(x.dtype is dtypes.resource for x in self.start):
            raise UnimplementedError("a loop's resources must be the same on each trip")

    def arguments(self, values: Sequence[Tensor]) -> list[Tensor]:
        """All that a trip's blocks take."""
        current = dict(zip(self.varying, values))
        return [current.get(i, x) for i, x in enumerate(self._inputs)]

    def goes_on(self, s: Scope, *values: Tensor) -> Tensor:
        [test] = recompute(self._test, self.arguments(values), self._test.results, s)
        return _truth(s, test)

    def advance(self, s: Scope, *values: Tensor) -> list[Tensor]:
        wanted = [self.body.results[i] for i in self.varying]
        return recompute(self.body, self.arguments(values), wanted, s)


def switch(
    s: Scope, step: Step, selector: Tensor, branches: Sequence[Branch]
) -> list[Tensor]:
    """Run the one of `branches` that an If or a Case would choose."""
    if "branches" not in step.attrs:
        return cond(s, _truth(s, selector), *branches)
    last = len(branches) - 1  # The default, for an index out of range.
    index = ops.select_v2(s, ops.less(s, selector, 0), last, selector)

    def among(low: int, high: int, s: Scope) -> list[Tensor]:
        if low == high:
            return branches[low](s)
        middle = (low + high) // 2
        halves = partial(among, low, middle), partial(among, middle + 1, high)
        return cond(s, ops.less_equal(s, index, middle), *halves)

    return among(0, last, s)


def _truth(s: Scope, x: Tensor) -> Tensor:
    return x if x.dtype is dtypes.bool and x.shape == () else ops.to_bool(s, x)
