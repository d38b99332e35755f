"""Tracing Python callables into TensorFlow functions, and calling those."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from ..._binding import DType, Operation, Scope, Tensor
from ..._binding.core.arguments import as_tensor
from .. import ops
from ..support.scopes import push_scope
from ..support.structures import as_arguments, flatten_dicts, unflatten_dicts
from .function import GraphFunction
from .tracing import BodyBackend, lift_captures

DTypes: TypeAlias = DType | Mapping[Any, "DTypes"]


def function(
    fn: Callable[..., object], input_dtypes: Sequence[DTypes] | Mapping[Any, DTypes]
) -> GraphFunction:
    """Trace `fn(scope, *args)`, once and now, into a value for function attrs.

    `fn` returns a tensor, a host value, or a list or tuple of them. Its stateful ops
    all run on every call, in the order written. It may use outer tensors and variables;
    an op that is given the function passes them along.

    An argument or a result may be a dict. To ops, that is its values, by sorted key.
    """
    body = BodyBackend()
    declared = as_arguments(input_dtypes)
    arguments = unflatten_dicts(declared, map(body.argument, flatten_dicts(declared)))
    with push_scope(body.scope):
        values = values_of(body.scope, fn(body.scope, *arguments))
        results = [as_tensor(body.scope, value) for value in flatten_dicts(values)]
    return body.finish(getattr(fn, "__name__", ""), results)


def values_of(scope: Scope, returned: object) -> list[object]:
    """Return a callable's results as a list, and make its operations always run."""
    items = returned if isinstance(returned, list | tuple) else [returned]
    if isinstance(scope.backend, BodyBackend):
        scope.backend.ensure_run(items)
    values = [x for x in items if not isinstance(x, Operation)]
    return [] if returned is None else values


def call(
    scope: Scope, callee: GraphFunction, arguments: Sequence[Tensor]
) -> list[Tensor]:
    op = ops.stateful_partitioned_call if callee.is_stateful else ops.partitioned_call
    return op(scope, arguments, callee.output_dtypes, callee)


def wrap_in_call(
    callee: GraphFunction, captures: Sequence[Tensor], *, is_loop_body: bool = False
) -> GraphFunction:
    """Return a function that takes all of `captures` and calls `callee`.

    Args:
        is_loop_body: Return the captures too, as a While requires.
    """
    body = BodyBackend()
    arguments = [*map(body.argument, callee.input_dtypes), *callee.captures]
    results = call(body.scope, lift_captures(callee), arguments)
    traced = body.finish(callee.name, results, captures, is_loop_body=is_loop_body)
    return lift_captures(traced)
