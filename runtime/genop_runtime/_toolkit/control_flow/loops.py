"""While loops."""

# A tuple of loop variables is a sequence too, but gets the more exact type.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, overload

from typing_extensions import TypeVar

from ..._binding import DType, Scope
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError, Error, InvalidArgumentError
from ..._binding.core.arguments import as_tensor
from ..._binding.core.deferred import UnbuiltTensor
from ..._binding.core.scope_stack import innermost
from ..._binding.core.tensor import AnyIn, Tensor
from ..._binding.values.names import node_name
from ..._binding.values.shapes import Shape
from .. import ops
from ..support.scopes import push_scope
from ..support.structures import (
    as_arguments,
    common_shape,
    dict_keys,
    flatten_dicts,
    unflatten_dicts,
)
from .branches import predicate
from .calls import call, values_of
from .function import GraphFunction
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
    loop_vars: Sequence[AnyIn[Any]],
    *,
    name: str | None = None,
) -> list[Tensor]: ...
@overload
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: Sequence[object] | Mapping[Any, object],
    *,
    name: str | None = None,
) -> Any: ...
def while_loop(
    scope: Scope,
    cond: Callable[..., object],
    body: Callable[..., object],
    loop_vars: Sequence[object] | Mapping[Any, object],
    *,
    name: str | None = None,
) -> object:
    """Repeat `vars = body(scope, *vars)` while `cond(scope, *vars)`; return the vars.

    The stateful ops of `cond` and `body` all run, in the order written, and both may
    use outer tensors and variables. Loop variables keep their dtypes, and as much of
    their static shapes as the body does: one that changes a shape is traced again.

    A loop variable may be a dict. The result is a list or, if `loop_vars` is itself a
    dict, and so the one argument, a dict. Given a tuple, checkers see a tuple, since
    only that can have a static dtype for each item.
    """
    scope, structure = innermost(scope), as_arguments(loop_vars)
    initial, steps = flatten_dicts(structure), _Steps(cond, body, structure)
    try:
        scope.error_state.check()
        name = "while" if name is None else node_name(name)
        if not initial:
            raise InvalidArgumentError("loop_vars is empty")
        variables = [as_tensor(scope, value) for value in initial]
        if scope.backend.is_eager:
            while steps.condition(scope, variables):
                variables = steps.next_values(scope, variables)
        else:
            variables = _add_loop(
                scope, _trace(scope, steps, variables), variables, name
            )
    except Error as error:
        scope.error_state.raise_or_defer(error, "while_loop")
        variables = [UnbuiltTensor(scope) for _ in initial]
    results = unflatten_dicts(structure, variables)
    return results[0] if isinstance(loop_vars, Mapping) else results


def for_loop(
    scope: Scope, name: str | None, operands: Sequence[Any], body: GraphFunction
) -> list[Tensor]:
    """Do what the For op does. Its kernel recurses, and so overflows the stack."""
    *bounds, values = operands
    types = [x.dtype for x in values]
    body.check_call("body", [dtypes.int32, *types], types)
    start, limit, delta = (
        ops.cast(scope, ops.ensure_shape(scope, x, ()), dtypes.int64) for x in bounds
    )
    direction = ops.sign(scope, delta)
    is_valid = (start == limit) | (ops.sign(scope, limit - start) == direction)
    cpu = scope.with_device("/cpu:0")  # XLA drops an Assert.
    check = ops.assert_(cpu, is_valid, ["Invalid start/limit/delta:", *bounds])

    def step(s: Scope, i: Tensor, *values: Tensor) -> list[Tensor]:
        return [i + delta, *call(s, body, [ops.cast(s, i, dtypes.int32), *values])]

    results: list[Tensor] = while_loop(
        scope.with_control_dependencies(check),
        lambda s, i, *_: (limit - i) * direction > 0,
        step,
        [start, *values],
        name=name or "For",
    )
    return results[1:]


class _Steps(NamedTuple):
    """A loop's callables, on its variables as a flat list."""

    cond: Callable[..., object]
    body: Callable[..., object]
    structure: Sequence[object]

    def condition(self, scope: Scope, variables: list[Tensor]) -> Tensor:
        returned = self.cond(scope, *unflatten_dicts(self.structure, variables))
        return predicate(scope, returned, "cond must return")

    def next_values(self, scope: Scope, variables: list[Tensor]) -> list[Tensor]:
        returned = self.body(scope, *unflatten_dicts(self.structure, variables))
        if len(values := values_of(scope, returned)) != len(self.structure):
            raise InvalidArgumentError(
                f"body must return {len(self.structure)} values, one for each loop "
                f"variable, not {len(values)}"
            )
        if (found := dict_keys(values)) != (expected := dict_keys(self.structure)):
            raise ArgumentTypeError(f"body must return {expected}, not {found}")
        pairs = zip(flatten_dicts(values), variables)
        results = [as_tensor(scope, x, variable.dtype) for x, variable in pairs]
        for index, (result, variable) in enumerate(zip(results, variables)):
            if result.dtype is not variable.dtype:
                raise ArgumentTypeError(
                    f"body returned {result.dtype} for loop variable {index}, "
                    f"which is {variable.dtype}"
                )
        return results


class _Trace(NamedTuple):
    cond_graph: BodyBackend
    condition: Tensor
    body_graph: BodyBackend
    results: list[Tensor]
    shapes: list[Shape | None]


def _trace(scope: Scope, steps: _Steps, variables: list[Tensor]) -> _Trace:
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
                condition = steps.condition(inner, args)
            with push_scope(inner := body_graph.scope):
                args = list(map(body_graph.argument, types, shapes))
                results = steps.next_values(inner, args)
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
