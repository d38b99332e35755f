"""Choosing between two branches."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, TypeVarTuple, overload

import numpy as np

from .. import _ops as ops
from .. import dtypes
from .._core.binding import as_tensor
from .._core.deferred import UnbuiltTensor
from .._core.dtype_sets import T
from .._core.nesting import innermost, opened
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._values.nests import flatten, flatten_like, map_structure
from .._values.shapes import admits, common_shape
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from .bodies import Body
from .functions import placed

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
) -> list[Tensor]: ...
@overload
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], dict[Key, object]],
    false_fn: Callable[[Scope], dict[Key, object]],
    *,
    name: str | None = None,
) -> dict[Key, Tensor]: ...
def cond(
    scope: Scope,
    pred: Predicate,
    true_fn: Callable[[Scope], object],
    false_fn: Callable[[Scope], object],
    *,
    name: str | None = None,
) -> object:
    """What `true_fn(scope)` gives if `pred` holds, or else what `false_fn(scope)` does.

    Only that branch runs: its stateful ops all do, in the order written. Both return
    the same structure of lists, tuples and dicts, with the same dtypes. For an
    Operation, or nothing at all, the result is the operation that runs the branch.
    """
    scope, returned = innermost(scope), []
    try:
        scope.family.check()
        test = predicate(scope, pred, "pred must be")
        if scope.backend.is_eager:
            result = results_of(scope, (true_fn if test else false_fn)(scope))
            return ops.no_op(scope) if result is None else result
        bodies = Body(scope), Body(scope)
        for body, branch in zip(bodies, (true_fn, false_fn)):
            with opened(body.scope):
                returned.append(results_of(body.scope, branch(body.scope)))
        return choose(scope, test, bodies, returned, "cond" if name is None else name)
    except Error as error:
        scope.family.fail(error, "cond")
        return _unbuilt(scope, true_fn)


def predicate(scope: Scope, value: object, demand: str) -> Tensor[dtypes.Bool]:
    if isinstance(value, bool | np.bool_):
        return scope.constant(value, dtypes.bool)
    if not isinstance(value, Tensor) or value.dtype is not dtypes.bool:
        raise ArgumentTypeError(f"{demand} a bool tensor, not {value!r}")
    if not admits(value.shape, ()):
        raise InvalidArgumentError(f"{demand} a scalar, not shape {value.shape}")
    test = as_tensor(scope, value)
    # Control-flow ops would take any tensor that is not empty for true.
    return ops.ensure_shape(scope, test, ()) if value.shape is None else test


def results_of(scope: Scope, returned: object) -> object:
    """What a branch returned, with its values as tensors of `scope`."""
    if isinstance(scope.backend, Body):
        scope.backend.keep(flatten(returned))
    return map_structure(
        lambda x: x if isinstance(x, Operation | None) else as_tensor(scope, x),
        returned,
    )


def choose(
    scope: Scope,
    test: Tensor,
    bodies: Sequence[Body],
    returned: Sequence[object],
    name: str,
) -> object:
    """Add the node that runs one of two traced bodies, and give its results."""
    first, second = (map_structure(_kind, r) for r in returned)
    if first != second:
        raise ArgumentTypeError(
            f"the branches must agree, but true_fn gives {first} and "
            f"false_fn gives {second}"
        )
    results = [  # In the first's order, should dicts differ in theirs.
        [x for x in flatten_like(first, r) if isinstance(x, Tensor)] for r in returned
    ]
    for body, tensors in zip(bodies, results):
        if not tensors:  # A node is known by its outputs.
            tensors.append(body.scope.constant(True))
    captures = list(dict.fromkeys(x for body in bodies for x in body.captures))
    branches = [
        b.finish(name, tensors, captures) for b, tensors in zip(bodies, results)
    ]
    outputs = ops.stateless_if(  # The backend makes it an If where a branch has state.
        scope.with_control_dependencies(*(op for f in branches for op in f.awaited)),
        test,
        captures,
        branches[0].output_dtypes,
        placed(bodies[0], branches[0]),
        placed(bodies[1], branches[1]),
        output_shapes=[common_shape(x.shape, y.shape) for x, y in zip(*results)],
        name=name,
    )
    scope.family.check()
    rest, node = iter(outputs), outputs[0].op
    if returned[0] is None:
        return node
    return map_structure(
        lambda x: next(rest) if isinstance(x, Tensor) else x and node, returned[0]
    )


def _kind(leaf: object) -> object:
    """What must be the same in both branches. Neither None nor an op is a value."""
    return leaf.dtype if isinstance(leaf, Tensor) else None


def _unbuilt(scope: Scope, branch: Callable[[Scope], object]) -> object:
    """A result that unpacks as the branch's would. The scope's ops now do nothing."""
    try:
        structure = branch(scope)
    except Exception:  # Whatever it is, the error that the scope holds came first.
        structure = None
    return map_structure(lambda _: UnbuiltTensor(scope), structure)
