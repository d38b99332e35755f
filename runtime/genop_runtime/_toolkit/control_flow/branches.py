"""`cond`: running one of two branches."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, TypeVarTuple, overload

import numpy as np

from ..._binding import Operation, Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError, Error, InvalidArgumentError
from ..._binding.core.arguments import as_tensor
from ..._binding.core.deferred import UnbuiltTensor
from ..._binding.core.scope_stack import innermost
from ..._binding.values.nests import flatten, map_structure
from ..._binding.values.shapes import is_compatible
from ..._binding.values.static_types import T
from .. import ops
from ..support.scopes import push_scope
from ..support.structures import common_shape, flatten_like
from .tracing import BodyBackend, lift_captures

Key = TypeVar("Key")
Items = TypeVarTuple("Items")
Predicate = Tensor[dtypes.Bool] | bool | np.bool_
Scalar = bool | int | float | complex | str | bytes | np.generic


@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], Tensor[T] | Scalar],
    false_fn: Callable[[Scope], Tensor[T] | Scalar],
    *,
    name: str | None = None,
) -> Tensor[T]: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], Operation | None],
    false_fn: Callable[[Scope], Operation | None],
    *,
    name: str | None = None,
) -> Operation: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], tuple[*Items]],
    false_fn: Callable[[Scope], tuple[*Items]],
    *,
    name: str | None = None,
) -> tuple[*Items]: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], list[Tensor[T]]],
    false_fn: Callable[[Scope], list[Tensor[T]]],
    *,
    name: str | None = None,
) -> list[Tensor[T]]: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], Mapping[Key, Tensor[T]]],
    false_fn: Callable[[Scope], Mapping[Key, Tensor[T]]],
    *,
    name: str | None = None,
) -> dict[Key, Tensor[T]]: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], list[object]],
    false_fn: Callable[[Scope], list[object]],
    *,
    name: str | None = None,
) -> list[Any]: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], dict[Key, object]],
    false_fn: Callable[[Scope], dict[Key, object]],
    *,
    name: str | None = None,
) -> dict[Key, Any]: ...
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], object],
    false_fn: Callable[[Scope], object],
    *,
    name: str | None = None,
) -> object:
    """Return `true_fn(scope)` if `pred` is true, or else `false_fn(scope)`.

    Only that branch runs: its stateful ops all do, in the order written. Both return
    the same structure of lists, tuples and dicts, with the same dtypes. For an
    Operation, or nothing at all, the result is the operation that runs the branch.
    """
    scope, returned = innermost(scope), []
    try:
        scope.error_state.check()
        condition = predicate(scope, pred, "pred must be")
        if scope.backend.is_eager:
            result = _branch_results(scope, (true_fn if condition else false_fn)(scope))
            return ops.no_op(scope) if result is None else result
        bodies = BodyBackend(scope), BodyBackend(scope)
        for body, branch in zip(bodies, (true_fn, false_fn)):
            with push_scope(body.scope):
                returned.append(_branch_results(body.scope, branch(body.scope)))
        name = "cond" if name is None else name
        return _add_if(scope, condition, bodies, returned, name)
    except Error as error:
        scope.error_state.raise_or_defer(error, "cond")
        return _unbuilt(scope, true_fn)


def predicate(scope: Scope, value: object, error_prefix: str) -> Tensor[dtypes.Bool]:
    """Check that `value` is a scalar bool, and return it as a tensor of `scope`."""
    if isinstance(value, bool | np.bool_):
        return scope.constant(value, dtypes.bool)
    if not isinstance(value, Tensor) or value.dtype is not dtypes.bool:
        raise ArgumentTypeError(f"{error_prefix} a bool tensor, not {value!r}")
    if not is_compatible(value.shape, ()):
        raise InvalidArgumentError(f"{error_prefix} a scalar, not shape {value.shape}")
    condition = as_tensor(scope, value)
    # Control-flow ops treat any non-empty tensor of rank 1 or more as true.
    return ops.ensure_shape(scope, condition, ()) if value.shape is None else condition


def _branch_results(scope: Scope, returned: object) -> object:
    """Convert the values that a branch returned to tensors of `scope`."""
    if isinstance(scope.backend, BodyBackend):
        scope.backend.ensure_run(flatten(returned))
    return map_structure(
        lambda x: x if isinstance(x, Operation | None) else as_tensor(scope, x),
        returned,
    )


def _add_if(
    scope: Scope,
    condition: Tensor,
    bodies: Sequence[BodyBackend],
    returned: Sequence[object],
    name: str,
) -> object:
    """Add the If node for two traced bodies, and return its results."""
    first, second = (map_structure(_dtype_of, r) for r in returned)
    if first != second:
        raise ArgumentTypeError(
            f"the branches must agree, but true_fn gives {first} and "
            f"false_fn gives {second}"
        )
    results = [  # In the first's order, since dicts may differ in theirs.
        [x for x in flatten_like(first, r) if isinstance(x, Tensor)] for r in returned
    ]
    for body, tensors in zip(bodies, results):
        if not tensors:  # The node is found through its first output.
            tensors.append(body.scope.constant(True))
    captures = list(dict.fromkeys(x for body in bodies for x in body.captures))
    branches = [body.finish(name, ys, captures) for body, ys in zip(bodies, results)]
    outputs = ops.stateless_if(  # The backend makes it an If if a branch is stateful.
        scope.with_control_dependencies(*(op for f in branches for op in f.awaited)),
        condition,
        captures,
        branches[0].output_dtypes,
        lift_captures(branches[0]),
        lift_captures(branches[1]),
        output_shapes=[common_shape(x.shape, y.shape) for x, y in zip(*results)],
        name=name,
    )
    scope.error_state.check()
    rest, node = iter(outputs), outputs[0].op
    if returned[0] is None:
        return node
    return map_structure(
        lambda x: next(rest) if isinstance(x, Tensor) else x and node, returned[0]
    )


def _dtype_of(leaf: object) -> object:
    """Return a tensor's dtype, or None for None and for an operation."""
    return leaf.dtype if isinstance(leaf, Tensor) else None


def _unbuilt(scope: Scope, branch: Callable[[Scope], object]) -> object:
    """Return dummies in the branch's result structure, after a deferred error."""
    try:
        structure = branch(scope)
    except Exception:  # The deferred error came first, and is the one to report.
        structure = None
    return map_structure(lambda _: UnbuiltTensor(scope), structure)
