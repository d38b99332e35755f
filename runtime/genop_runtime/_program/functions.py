"""Tracing Python callables into TensorFlow functions, and calling those."""

from collections.abc import Callable, Sequence

from .. import _ops as ops
from .._core.attrs import as_list
from .._core.binding import as_tensor
from .._core.function import Function
from .._core.nesting import opened
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from ..dtypes import DType
from .bodies import Body, closed


def function(fn: Callable[..., object], input_dtypes: Sequence[DType]) -> Function:
    """Trace `fn(scope, *args)`, once and now, into a value for function attrs.

    `fn` returns a tensor, a host value, or a list or tuple of them. Its stateful ops
    all run on every call, in the order written. It may use outer tensors and variables;
    an op that is given the function passes them along.
    """
    body = Body()
    arguments = list(map(body.argument, as_list(input_dtypes)))
    with opened(body.scope):
        values = values_of(body.scope, fn(body.scope, *arguments))
        results = [as_tensor(body.scope, value) for value in values]
    return body.finish(getattr(fn, "__name__", ""), results)


def values_of(scope: Scope, returned: object) -> list[object]:
    """The values that a callable returned. Operations among them are made to run."""
    items = returned if isinstance(returned, list | tuple) else [returned]
    if isinstance(scope.backend, Body):
        scope.backend.keep(items)
    return (
        [] if returned is None else [x for x in items if not isinstance(x, Operation)]
    )


def call(scope: Scope, callee: Function, arguments: Sequence[Tensor]) -> list[Tensor]:
    op = ops.stateful_partitioned_call if callee.is_stateful else ops.partitioned_call
    return op(scope, arguments, callee.output_dtypes, callee)


def forwarding(
    callee: Function, captures: Sequence[Tensor], *, returned: bool = False
) -> Function:
    """A closed function that takes all of `captures`, and passes on the callee's own.

    Args:
        returned: Give the captures back too, as the body of a loop must.
    """
    body = Body()
    results = call(
        body.scope,
        closed(callee),
        [*map(body.argument, callee.input_dtypes), *callee.captures],
    )
    results += (body.adopt(body.scope, x) for x in captures if returned)
    return closed(body.finish(callee.name, results, captures))


def placed(body: Body, traced: Function) -> Function:
    """Loops and branches run a function on one device, but a call can spread it."""
    if not body.spans_devices:
        return closed(traced)
    return forwarding(closed(traced), ())
