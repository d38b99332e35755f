"""While loops."""

# A tuple of loop variables is a sequence too, but gets the more exact type.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

from typing_extensions import TypeVar

from .. import _ops as ops
from .._core.attrs import as_list
from .._core.binding import as_tensor
from .._core.deferred import UnbuiltTensor
from .._core.nesting import innermost, opened
from .._core.scope import Scope
from .._core.tensor import AnyIn, Tensor
from .._values.names import node_name
from .._values.shapes import Shape, common_shape
from ..dtypes import DType
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from .bodies import Body
from .branches import predicate
from .functions import placed, values_of

A = TypeVar("A", bound=DType, default=Any)
B = TypeVar("B", bound=DType, default=Any)
C = TypeVar("C", bound=DType, default=Any)
D = TypeVar("D", bound=DType, default=Any)


@overload
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: tuple[AnyIn[A], AnyIn[B]],
    *,
    name: str | None = None,
) -> tuple[Tensor[A], Tensor[B]]: ...
@overload
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: tuple[AnyIn[A], AnyIn[B], AnyIn[C]],
    *,
    name: str | None = None,
) -> tuple[Tensor[A], Tensor[B], Tensor[C]]: ...
@overload
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: tuple[AnyIn[A], AnyIn[B], AnyIn[C], AnyIn[D]],
    *,
    name: str | None = None,
) -> tuple[Tensor[A], Tensor[B], Tensor[C], Tensor[D]]: ...
@overload
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: Sequence[Tensor[A]],
    *,
    name: str | None = None,
) -> list[Tensor[A]]: ...
@overload
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: Sequence[object],
    *,
    name: str | None = None,
) -> list[Tensor]: ...
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: Sequence[object],
    *,
    name: str | None = None,
) -> Sequence[Tensor]:
    """Repeat `vars = body(scope, *vars)` while `cond(scope, *vars)`; return the vars.

    The stateful ops of `cond` and `body` all run, in the order written, and both may
    use outer tensors and variables. Loop variables keep their dtypes, and as much of
    their static shapes as the body does: one that changes a shape is traced again.

    The result is always a list. Given a tuple, checkers see a tuple, since only that
    can have a static dtype for each item.
    """
    scope, initial = innermost(scope), as_list(loop_vars)
    try:
        scope.family.check()
        name = "while" if name is None else node_name(name)
        if not initial:
            raise InvalidArgumentError("loop_vars is empty")
        variables = [as_tensor(scope, value) for value in initial]
        if not scope.backend.is_eager:
            return _add_loop(
                scope, _trace(scope, cond, body, variables), variables, name
            )
        while predicate(scope, cond(scope, *variables), "cond must return"):
            variables = _next_values(scope, body(scope, *variables), variables)
        return variables
    except Error as error:
        scope.family.fail(error, "while_loop")
        return [UnbuiltTensor(scope) for _ in initial]


class _Trace(NamedTuple):
    tester: Body
    test: Tensor
    stepper: Body
    results: list[Tensor]
    shapes: list[Shape | None]


def _trace(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    variables: list[Tensor],
) -> _Trace:
    """Trace with ever vaguer shapes, until the body keeps them."""
    shapes = [variable.shape for variable in variables]
    tester, stepper = Body(scope), Body(scope)
    # An outer loop may be tracing again; starting afresh would cost 2 ** depth.
    learnt, path = stepper.loop_shapes, stepper.path
    if len(earlier := learnt.get(path, ())) == len(shapes):
        shapes = list(map(common_shape, shapes, earlier))
    while True:
        try:
            with opened(inner := tester.scope):
                arguments = [
                    tester.argument(v.dtype, s) for v, s in zip(variables, shapes)
                ]
                test = predicate(inner, cond(inner, *arguments), "cond must return")
            with opened(inner := stepper.scope):
                arguments = [
                    stepper.argument(v.dtype, s) for v, s in zip(variables, shapes)
                ]
                results = _next_values(inner, body(inner, *arguments), variables)
            kept = [common_shape(s, x.shape) for s, x in zip(shapes, results)]
            if kept == shapes:
                return _Trace(tester, test, stepper, results, shapes)
        except InvalidArgumentError as error:
            # An op that fits only a later trip's shapes may be in a branch.
            kept = [None] * len(shapes)
            if kept == shapes or isinstance(error, ArgumentTypeError):
                raise
        learnt[path] = shapes = kept
        tester, stepper = Body(scope, tester.path), Body(scope, path)
        tester.loop_shapes = stepper.loop_shapes = learnt


def _add_loop(
    scope: Scope, trace: _Trace, variables: list[Tensor], name: str
) -> list[Tensor]:
    tester, test, stepper, results, shapes = trace
    captures = list(dict.fromkeys([*tester.captures, *stepper.captures]))
    unchanged = [stepper.adopt(stepper.scope, tensor) for tensor in captures]
    # Only this op looks for a timeout or a closed session.
    cond = tester.finish(f"{name}_cond", [ops.loop_cond(tester.scope, test)], captures)
    body = stepper.finish(f"{name}_body", [*results, *unchanged], captures)
    outputs = ops.while_(
        scope.with_control_dependencies(*cond.awaited, *body.awaited),
        [*variables, *captures],
        placed(tester, cond),
        placed(stepper, body),
        output_shapes=[*shapes, *(tensor.shape for tensor in captures)],
        name=name,
    )
    return outputs[: len(variables)]


def _next_values(
    scope: Scope, returned: object, variables: list[Tensor]
) -> list[Tensor]:
    values = values_of(scope, returned)
    if len(values) != len(variables):
        raise InvalidArgumentError(
            f"body must return {len(variables)} values, one for each loop variable, "
            f"not {len(values)}"
        )
    results = [as_tensor(scope, x, v.dtype) for x, v in zip(values, variables)]
    for index, (result, variable) in enumerate(zip(results, variables)):
        if result.dtype is not variable.dtype:
            raise ArgumentTypeError(
                f"body returned {result.dtype} for loop variable {index}, "
                f"which is {variable.dtype}"
            )
    return results
