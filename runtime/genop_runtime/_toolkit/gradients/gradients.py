"""Gradients of a graph's tensors, and of a Python function in either kind of scope."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar, overload

from ..._binding import Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import (
    ArgumentTypeError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
)
from ..._binding.core.arguments import as_tensor
from ..._binding.core.deferred import ErrorState, UnbuiltTensor
from ..._binding.core.graph import backend_of
from ..._binding.core.scope_stack import innermost
from ..._binding.op_defs.attrs import as_list
from ..._binding.values.host import AnyHost
from ..._binding.values.nests import flatten
from ..._binding.values.shapes import is_compatible
from ..._binding.values.static_types import T
from .. import ops
from ..support.structures import flatten_dicts, flatten_like, unflatten_dicts
from ..variables.variable import Variable
from .backward import backward_pass
from .call import Call
from .forward_graph import ForwardGraph
from .recording import recording
from .registry import is_differentiable

Source: TypeAlias = Tensor[T] | Variable[T]
Results = TypeVar("Results")
_Handles: TypeAlias = Tensor[dtypes.Resource] | Sequence[Tensor[dtypes.Resource]]


@overload
def gradients(
    scope: Scope, ys: Tensor | Sequence[Tensor], xs: _Handles, grad_ys: object = None
) -> list[Tensor | None]: ...
@overload
def gradients(
    scope: Scope,
    ys: Tensor | Sequence[Tensor],
    xs: Source[T] | Sequence[Source[T]],
    grad_ys: object = None,
) -> list[Tensor[T] | None]: ...
@overload
def gradients(
    scope: Scope,
    ys: Tensor | Sequence[Tensor],
    xs: Sequence[Source],
    grad_ys: object = None,
) -> list[Tensor | None]: ...
def gradients(
    scope: Scope,
    ys: Tensor | Sequence[Tensor],
    xs: Source | Sequence[Source],
    grad_ys: object = None,
) -> list[Tensor | None]:
    """Return the gradient of the sum of `ys` with respect to each x, in a graph.

    It is None for an x that is unconnected to `ys`, or connected only through integers
    and ops that stop gradients.

    Args:
        xs: Tensors, variables, or variables' handles.
        grad_ys: For each y, the tensor or host value to weight it by; None means ones.
    """
    scope, targets, sources = innermost(scope), _as_sequence(ys), _as_sequence(xs)
    try:
        scope.error_state.check()
        if scope.backend.is_eager:
            raise FailedPreconditionError(
                "an EagerScope has no graph: use rt.value_and_gradients"
            )
        inner = _rule_scope(scope)
        results = [_checked_graph_tensor(scope, y) for y in targets]
        output_grads = _output_grads(inner, results, _weights(ys, grad_ys))
        calls = ForwardGraph(inner, results).calls(through_captures=True)
        variables = [_checked_graph_tensor(scope, _handle_or_self(x)) for x in sources]
        return _with_scope(scope, backward_pass(inner, calls, output_grads, variables))
    except Error as error:
        scope.error_state.raise_or_defer(error, "gradients")
        return [UnbuiltTensor(scope) for _ in sources]


@overload
def value_and_gradients(
    scope: Scope,
    fn: Callable[..., Results],
    xs: Sequence[Source[T]],
    grad_ys: object = None,
) -> tuple[Results, list[Tensor[T] | None]]: ...
@overload
def value_and_gradients(
    scope: Scope,
    fn: Callable[..., Results],
    xs: Sequence[Source | AnyHost],
    grad_ys: object = None,
) -> tuple[Results, list[Tensor | None]]: ...
@overload
def value_and_gradients(
    scope: Scope,
    fn: Callable[..., Results],
    xs: Sequence[object] | Mapping[Any, object],
    grad_ys: object = None,
) -> tuple[Results, Any]: ...
def value_and_gradients(
    scope: Scope,
    fn: Callable[..., object],
    xs: Sequence[object] | Mapping[Any, object],
    grad_ys: object = None,
) -> tuple[object, object]:
    """Return `fn(scope, *xs)` and the gradient of its sum with respect to each x.

    The result is the same in a graph as eagerly: gradients flow only through `fn`'s
    uses of its arguments and, for a variable, through the reads that `fn` makes.

    Args:
        fn: Returns a tensor, or a list, tuple or dict of them.
        xs: Tensors, variables, host values, or dicts of them, whose gradients are
            dicts. A dict in place of the list is the one argument.
        grad_ys: For each result, a tensor or host value to weight it by.
    """
    scope = innermost(scope)
    structure = [xs] if isinstance(xs, Mapping) else _as_sequence(xs)
    given = flatten_dicts(structure)
    value: object = UnbuiltTensor(scope)
    try:
        scope.error_state.check()
        arguments = [_argument(scope, x) for x in given]
        sources = [as_tensor(scope, _handle_or_self(x)) for x in arguments]
        arguments = unflatten_dicts(structure, arguments)
        if scope.backend.is_eager:
            with recording(scope, sources) as tape:
                value = fn(scope, *arguments)
            calls: Sequence[Call] = tape
        else:
            earlier = {op for x in sources for op in x.consumers}
            value = fn(scope, *arguments)
        inner = _rule_scope(scope)
        results = [_result(scope, y) for y in flatten(value)]
        if not scope.backend.is_eager:
            calls = ForwardGraph(inner, results, earlier).calls(through_captures=False)
        output_grads = _output_grads(inner, results, _weights(value, grad_ys))
        grads = _with_scope(scope, backward_pass(inner, calls, output_grads, sources))
    except Error as error:
        scope.error_state.raise_or_defer(error, "value_and_gradients")
        grads = [UnbuiltTensor(scope) for _ in given]
    packed = unflatten_dicts(structure, grads)
    return value, packed[0] if isinstance(xs, Mapping) else packed


def _as_sequence(items: object) -> Sequence[object]:
    return [items] if isinstance(items, Tensor | Variable) else as_list(items)


def _handle_or_self(x: object) -> object:
    return x.handle if isinstance(x, Variable) else x


def _argument(scope: Scope, x: object) -> Tensor | Variable:
    """Copy a tensor, so that `fn`'s other uses of the original get no gradient."""
    if isinstance(x, Variable):
        return x
    tensor = as_tensor(scope, x)
    return tensor if tensor.dtype is dtypes.resource else ops.identity(scope, tensor)


def _result(scope: Scope, y: object) -> Tensor:
    if not isinstance(y, Tensor):
        raise ArgumentTypeError(f"fn must return tensors, not {y!r}")
    return as_tensor(scope, y)


def _checked_graph_tensor(scope: Scope, tensor: object) -> Tensor:
    """Check that a tensor is of the scope's graph or, in a body, an enclosing one."""
    if scope.backend.depth and isinstance(tensor, Tensor):
        if tensor.scope.backend.is_eager:
            return as_tensor(scope, tensor)
        return tensor
    return backend_of(scope.graph).checked_tensor(tensor)


def _rule_scope(scope: Scope) -> Scope:
    """Return a scope that raises, so that the caller's can defer a single error."""
    inner = scope.sub_scope("gradients")
    inner.error_state = ErrorState(defer_errors=False)
    return inner


def _with_scope(scope: Scope, grads: list[Tensor | None]) -> list[Tensor | None]:
    """Return `grads`, set so that their operators build in the caller's scope."""
    for grad in grads:
        if grad is not None and grad.owner is scope.backend.owner:
            grad.scope = scope
    return grads


def _weights(ys: object, grad_ys: object) -> Sequence[object] | None:
    if grad_ys is None:
        return None
    items = ys if isinstance(ys, list | tuple) else [ys]
    if any(isinstance(each, Mapping) for each in items):
        try:
            return flatten_like(ys, grad_ys)
        except Error as error:
            raise error.within("grad_ys must match the results") from None
    weights = grad_ys if isinstance(grad_ys, list | tuple) else [grad_ys]
    if isinstance(ys, Tensor) and not all(isinstance(w, Tensor) for w in weights):
        return [grad_ys]  # A single y has a single weight, which may be a list.
    return weights


def _output_grads(
    scope: Scope, ys: Sequence[Tensor], weights: Sequence[object] | None
) -> list[tuple[Tensor, Tensor]]:
    if weights is None:
        weights = [None] * len(ys)
    if len(weights) != len(ys):
        raise InvalidArgumentError(
            f"{len(ys)} ys need as many grad_ys, not {len(weights)}"
        )
    pairs = ((y, w) for y, w in zip(ys, weights) if is_differentiable(y))
    return [(y, _output_grad(scope, y, w)) for y, w in pairs]


def _output_grad(scope: Scope, y: Tensor, weight: object) -> Tensor:
    if y.dtype.is_opaque:
        raise ArgumentTypeError(f"a {y.dtype} has no sum to differentiate")
    if weight is None:
        return ops.ones_like(scope, y)
    dy = as_tensor(scope, weight, y.dtype)
    if dy.dtype is not y.dtype or not is_compatible(y.shape, dy.shape):
        raise ArgumentTypeError(f"grad_ys: {dy} does not match {y}")
    if y.shape is None or None in y.shape or dy.shape != y.shape:
        # Check the size at run time, or the rules would broadcast a wrong shape.
        return ops.reshape(scope, dy, ops.shape(scope, y))
    return ops.identity(scope, dy)
