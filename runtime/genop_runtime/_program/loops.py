"""While loops."""

# A tuple of loop variables is a sequence too, but gets the more exact type.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

from typing_extensions import TypeVar

from .. import DType, Scope
from .. import _ops as ops
from .._core.attrs import as_list
from .._core.binding import as_tensor
from .._core.deferred import UnbuiltTensor
from .._core.scope_stack import innermost, push_scope
from .._core.tensor import AnyIn, Tensor
from .._values.names import node_name
from .._values.shapes import Shape, common_shape
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from .branches import predicate
from .functions import values_of
from .tracing import BodyBackend, lift_captures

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
        scope.error_state.check()
        name = "while" if name is None else node_name(name)
        if not initial:
            raise InvalidArgumentError("loop_vars is empty")
        variables = [as_tensor(scope, value) for value in initial]
        if not scope.backend.is_eager:
            trace = _trace(scope, cond, body, variables)
            return _add_loop(scope, trace, variables, name)
        while predicate(scope, cond(scope, *variables), "cond must return"):
            variables = _next_values(scope, body(scope, *variables), variables)
        return variables
    except Error as error:
        scope.error_state.raise_or_defer(error, "while_loop")
        return [UnbuiltTensor(scope) for _ in initial]


class _Trace(NamedTuple):
    cond_graph: BodyBackend
    condition: Tensor
    body_graph: BodyBackend
    results: list[Tensor]
    shapes: list[Shape | None]


def _trace(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    variables: list[Tensor],
) -> _Trace:
    """Trace `cond` and `body`, relaxing the shapes until they are loop-invariant."""
    types, shapes = [x.dtype for x in variables], [x.shape for x in variables]
    cond_graph, body_graph = BodyBackend(scope), BodyBackend(scope)
    # An outer loop may be retracing; starting over would cost 2 ** depth traces.
    known_shapes, path = body_graph.loop_shapes, body_graph.path
    if len(earlier := known_shapes.get(path, ())) == len(shapes):
        shapes = list(map(common_shape, shapes, earlier))
    while True:
        try:
            with push_scope(inner := cond_graph.scope):
                args = list(map(cond_graph.argument, types, shapes))
                condition = predicate(inner, cond(inner, *args), "cond must return")
            with push_scope(inner := body_graph.scope):
                args = list(map(body_graph.argument, types, shapes))
                results = _next_values(inner, body(inner, *args), variables)
            relaxed = [common_shape(s, x.shape) for s, x in zip(shapes, results)]
            if relaxed == shapes:
                return _Trace(cond_graph, condition, body_graph, results, shapes)
        except InvalidArgumentError as error:
            # A branch may hold an op that accepts only a later iteration's shapes.
            relaxed = [None] * len(shapes)
            if relaxed == shapes or isinstance(error, ArgumentTypeError):
                raise
        known_shapes[path] = shapes = relaxed
        cond_graph = BodyBackend(scope, cond_graph.path)
        body_graph = BodyBackend(scope, path)
        cond_graph.loop_shapes = body_graph.loop_shapes = known_shapes


def _add_loop(
    scope: Scope, trace: _Trace, variables: list[Tensor], name: str
) -> list[Tensor]:
    cond_graph, condition, body_graph, results, shapes = trace
    captures = list(dict.fromkeys([*cond_graph.captures, *body_graph.captures]))
    # Only LoopCond checks for a timeout or a closed session.
    cond = cond_graph.finish(
        f"{name}_cond", [condition], captures, identity=ops.loop_cond
    )
    body = body_graph.finish(f"{name}_body", results, captures, is_loop_body=True)
    outputs = ops.while_(
        scope.with_control_dependencies(*cond.awaited, *body.awaited),
        [*variables, *captures],
        lift_captures(cond),
        lift_captures(body),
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
