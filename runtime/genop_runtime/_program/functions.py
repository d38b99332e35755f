"""Tracing Python callables into TensorFlow functions, and calling those."""

from collections.abc import Callable, Sequence
from typing import cast

from .. import DType, Function, Operation, Scope, Tensor
from .. import _ops as ops
from .._core.attrs import as_list
from .._core.binding import Operands, as_tensor
from .._core.op import Op, Result
from .._core.scope_stack import push_scope
from .tracing import BodyBackend, lift_captures


def function(fn: Callable[..., object], input_dtypes: Sequence[DType]) -> Function:
    """Trace `fn(scope, *args)`, once and now, into a value for function attrs.

    `fn` returns a tensor, a host value, or a list or tuple of them. Its stateful ops
    all run on every call, in the order written. It may use outer tensors and variables;
    an op that is given the function passes them along.
    """
    body = BodyBackend()
    arguments = list(map(body.argument, as_list(input_dtypes)))
    with push_scope(body.scope):
        values = values_of(body.scope, fn(body.scope, *arguments))
        results = [as_tensor(body.scope, value) for value in values]
    return body.finish(getattr(fn, "__name__", ""), results)


def values_of(scope: Scope, returned: object) -> list[object]:
    """Return a callable's results as a list, and make its operations always run."""
    items = returned if isinstance(returned, list | tuple) else [returned]
    if isinstance(scope.backend, BodyBackend):
        scope.backend.ensure_run(items)
    values = [x for x in items if not isinstance(x, Operation)]
    return [] if returned is None else values


def call(scope: Scope, callee: Function, arguments: Sequence[Tensor]) -> list[Tensor]:
    op = ops.stateful_partitioned_call if callee.is_stateful else ops.partitioned_call
    return op(scope, arguments, callee.output_dtypes, callee)


def wrap_in_call(
    callee: Function, captures: Sequence[Tensor], *, is_loop_body: bool = False
) -> Function:
    """Return a function that takes all of `captures` and calls `callee`.

    Args:
        is_loop_body: Return the captures too, as a While requires.
    """
    body = BodyBackend()
    arguments = [*map(body.argument, callee.input_dtypes), *callee.captures]
    results = call(body.scope, lift_captures(callee), arguments)
    traced = body.finish(callee.name, results, captures, is_loop_body=is_loop_body)
    return lift_captures(traced)


def apply_in_call(
    scope: Scope,
    op: Op[Result],
    name: str | None,
    operands: Operands,
    attrs: Sequence[object],
) -> Result:
    """Apply `op` inside a function on the host. See Note [Lowering control flow]."""
    device, arguments = scope.placement.device.decode(), (op, name, operands, attrs)
    traced = function(lambda s: s.with_device(device).apply(*arguments), [])
    for result in (results := call(scope.with_device(""), traced, [])):
        result.scope = scope
    return cast(Result, results)
