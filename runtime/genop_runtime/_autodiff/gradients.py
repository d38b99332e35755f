"""Gradients of a graph's tensors, and of a Python function in either kind of scope."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar, overload

from .. import _ops as ops
from .. import dtypes
from .._core.attrs import as_list
from .._core.binding import as_tensor
from .._core.deferred import Family, UnbuiltTensor
from .._core.dtype_sets import T
from .._core.nesting import innermost
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.graph import backend_of
from .._program.variables import Variable
from .._values.nests import flatten
from .._values.shapes import admits
from ..errors import (
    ArgumentTypeError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
)
from .backward import backward, is_differentiable
from .graphs import History
from .recording import recording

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
    """The gradient of the sum of `ys` with respect to each of `xs`, in a graph.

    It is None for an x that is unconnected to `ys`, or connected only through integers
    and ops that stop gradients.

    Args:
        xs: Tensors, variables, or variables' handles.
        grad_ys: For each y, the tensor or host value to weight it by; None means ones.
    """
    scope, targets, sources = innermost(scope), _listed(ys), _listed(xs)
    try:
        scope.family.check()
        if scope.backend.is_eager:
            raise FailedPreconditionError(
                "an EagerScope has no graph: use rt.value_and_gradients"
            )
        inner = _raising(scope)
        results = [_of_graph(scope, y) for y in targets]
        seeds = _seeds(inner, results, _weights(ys, grad_ys))
        calls = History(inner, results).calls(through_captures=True)
        variables = [_of_graph(scope, _handle_or_self(x)) for x in sources]
        return _owned_by(scope, backward(inner, calls, seeds, variables))
    except Error as error:
        scope.family.fail(error, "gradients")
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
    xs: Sequence[object],
    grad_ys: object = None,
) -> tuple[Results, list[Tensor | None]]: ...
def value_and_gradients(
    scope: Scope,
    fn: Callable[..., object],
    xs: Sequence[object],
    grad_ys: object = None,
) -> tuple[object, list[Tensor | None]]:
    """`fn(scope, *xs)`, and the gradient of its sum with respect to each of `xs`.

    It gives the same in a graph as eagerly: only what `fn` does with its arguments
    counts, and for a variable, the reads that `fn` makes.

    Args:
        fn: Returns a tensor, or a list or tuple of them.
        xs: Tensors, variables or host values.
        grad_ys: For each result, a tensor or host value to weight it by.
    """
    scope, given = innermost(scope), _listed(xs)
    value: object = UnbuiltTensor(scope)
    try:
        scope.family.check()
        arguments = [_argument(scope, x) for x in given]
        sources = [as_tensor(scope, _handle_or_self(x)) for x in arguments]
        if scope.backend.is_eager:
            with recording(scope, sources) as (recorded, calls):
                value = fn(recorded, *arguments)
        else:
            earlier = {op for x in sources for op in x.consumers}
            value = fn(scope, *arguments)
        inner = _raising(scope)
        results = [_result(scope, y) for y in flatten(value)]
        if not scope.backend.is_eager:
            calls = History(inner, results, earlier).calls(through_captures=False)
        seeds = _seeds(inner, results, _weights(value, grad_ys))
        return value, _owned_by(scope, backward(inner, calls, seeds, sources))
    except Error as error:
        scope.family.fail(error, "value_and_gradients")
        return value, [UnbuiltTensor(scope) for _ in given]


def _listed(items: object) -> Sequence[object]:
    return [items] if isinstance(items, Tensor | Variable) else as_list(items)


def _handle_or_self(x: object) -> object:
    return x.handle if isinstance(x, Variable) else x


def _argument(scope: Scope, x: object) -> Tensor | Variable:
    """A new tensor, so that `fn`'s other uses of the given one do not count."""
    if isinstance(x, Variable):
        return x
    tensor = as_tensor(scope, x)
    return tensor if tensor.dtype is dtypes.resource else ops.identity(scope, tensor)


def _result(scope: Scope, y: object) -> Tensor:
    if not isinstance(y, Tensor):
        raise ArgumentTypeError(f"fn must return tensors, not {y!r}")
    return as_tensor(scope, y)


def _of_graph(scope: Scope, tensor: object) -> Tensor:
    """A tensor of the scope's graph or, for a body, of any graph around it."""
    if scope.backend.depth and isinstance(tensor, Tensor):
        if tensor.scope.backend.is_eager:
            return as_tensor(scope, tensor)
        return tensor
    return backend_of(scope.graph).own_tensor(tensor)


def _raising(scope: Scope) -> Scope:
    """The scope for the rules, whose errors the caller's scope takes as one."""
    inner = scope.sub_scope("gradients")
    inner.family = Family(defer_errors=False)
    return inner


def _owned_by(scope: Scope, slopes: list[Tensor | None]) -> list[Tensor | None]:
    """The gradients, with operators that build with the caller's scope."""
    for slope in slopes:
        if slope is not None and slope.owner is scope.backend.owner:
            slope.scope = scope
    return slopes


def _weights(ys: object, grad_ys: object) -> Sequence[object] | None:
    if grad_ys is None:
        return None
    weights = grad_ys if isinstance(grad_ys, list | tuple) else [grad_ys]
    if isinstance(ys, Tensor) and not all(isinstance(w, Tensor) for w in weights):
        return [grad_ys]  # A bare y has a bare weight, which may be a list.
    return weights


def _seeds(
    scope: Scope, ys: Sequence[Tensor], weights: Sequence[object] | None
) -> list[tuple[Tensor, Tensor]]:
    if weights is None:
        weights = [None] * len(ys)
    if len(weights) != len(ys):
        raise InvalidArgumentError(
            f"{len(ys)} ys need as many grad_ys, not {len(weights)}"
        )
    return [
        (y, _seed(scope, y, w)) for y, w in zip(ys, weights) if is_differentiable(y)
    ]


def _seed(scope: Scope, y: Tensor, weight: object) -> Tensor:
    if y.dtype.is_opaque:
        raise ArgumentTypeError(f"a {y.dtype} has no sum to differentiate")
    if weight is None:
        return ops.ones_like(scope, y)
    seed = as_tensor(scope, weight, y.dtype)
    if seed.dtype is not y.dtype or not admits(y.shape, seed.shape):
        raise ArgumentTypeError(f"grad_ys: {seed} does not match {y}")
    if y.shape is None or None in y.shape or seed.shape != y.shape:
        # Or rules would broadcast.
        return ops.reshape(scope, seed, ops.shape(scope, y))
    return ops.identity(scope, seed)
