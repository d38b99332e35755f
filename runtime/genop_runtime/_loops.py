"""While loops.

A loop is built from TensorFlow's control-flow ops in a scratch graph, then imported,
which either succeeds whole or changes nothing. TF_FinishWhile builds the same nodes,
but ruins the graph when it fails.
"""

from collections.abc import Callable, Sequence
from typing import Any

from . import dtypes, protos
from ._attrs import as_list, encode_string, encode_type
from ._deferred import UnbuiltTensor
from ._eager import EagerScope
from ._graph import Graph, Operation, Tensor
from ._scope import Scope
from ._shapes import admits
from ._tracing import split_results
from .errors import ArgumentTypeError, InvalidArgumentError


class _LoopGraph(Graph):
    _foreign_hint = (
        ": to use an outer tensor in a loop, add it to loop_vars and have the body "
        "return it unchanged"
    )


def while_loop(
    scope: Scope,
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    *,
    name: str | None = None,
) -> list[Tensor]:
    """Repeat `vars = body(scope, *vars)` while `cond(scope, *vars)`; return the vars.

    `cond` and `body` must build with the scope that they are given. Their nodes go
    under `<name>/cond` and `<name>/body`. The variables keep their dtypes but may
    change shape.
    """
    initial = as_list(loop_vars)

    def build() -> list[Tensor]:
        if not initial:
            raise InvalidArgumentError("loop_vars is empty")
        prefix = scope._fresh_prefix("while" if name is None else name, vacant=True)
        variables = [scope._tensor(value) for value in initial]
        if isinstance(scope, EagerScope):
            while _condition(scope, cond, variables):
                variables, _ = _step(scope, body, variables)
            return variables
        return _build_loop(scope, prefix, cond, body, variables)

    return scope._attempt(
        "while_loop", build, lambda e: [UnbuiltTensor(e) for _ in initial]
    )


def _build_loop(
    outer: Scope,
    prefix: str,
    cond: Callable[..., Any],
    body: Callable[..., Any],
    initial: list[Tensor],
) -> list[Tensor]:
    scratch = _LoopGraph()
    scratch._is_function = outer.graph._is_function
    scope = Scope(scratch).with_device(outer._device.decode()).sub_scope(prefix)

    def add(op_type: str, *operands: Any, **attrs: bytes) -> list[Tensor]:
        return scope._node(op_type, *operands, **attrs).outputs

    stand_ins = [add("Placeholder", dtype=encode_type(v.dtype))[0] for v in initial]
    entered = [add("Enter", v, frame_name=encode_string(prefix))[0] for v in stand_ins]
    merged = [add("Merge", [v, v])[0] for v in entered]
    test = _condition(scope.sub_scope("cond"), cond, merged)
    [keep_going] = add("LoopCond", test)
    switches = [add("Switch", v, keep_going) for v in merged]
    current = [add("Identity", taken)[0] for _, taken in switches]
    inner = scope.sub_scope("body")
    values, effects = _step(inner, body, current)
    last = inner.with_control_dependencies(current[0], *effects)
    results = [last._node("Identity", v).outputs[0] for v in values]
    back_edges = [add("NextIteration", v)[0] for v in results]
    exits = [add("Exit", done)[0] for done, _ in switches]

    graph_def = protos.parse("GraphDef", scope.finalize().to_bytes())
    del graph_def.node[: len(stand_ins)]
    nodes = {node.name: node for node in graph_def.node}
    for merge, back_edge in zip(merged, back_edges, strict=True):
        nodes[merge.op.name].input[1] = back_edge.op.name
    for node in graph_def.node:  # Draw constants and their like into each iteration.
        if not node.input:
            pivot = merged[0] if node.name.startswith(f"{prefix}/cond/") else current[0]
            node.input.append(f"^{pivot.op.name}")
    for function in filter(None, scope.graph._functions.values()):
        outer.graph._add_function(function)
    return outer.graph.import_graph_def(
        graph_def.SerializeToString(),
        input_map={s.name: v for s, v in zip(stand_ins, initial, strict=True)},
        control_dependencies=outer._control_inputs,
        return_tensors=[tensor.name for tensor in exits],
    ).tensors


def _condition(
    scope: Scope, cond: Callable[..., Any], variables: list[Tensor]
) -> Tensor:
    test = cond(scope, *variables)
    if not isinstance(test, Tensor) or test.dtype is not dtypes.bool:
        raise ArgumentTypeError(f"cond must return a bool tensor, not {test!r}")
    if not admits(test.shape, ()):
        raise InvalidArgumentError(f"cond must return a scalar, not shape {test.shape}")
    return scope._adopt(test)


def _step(
    scope: Scope, body: Callable[..., Any], variables: list[Tensor]
) -> tuple[list[Tensor], Sequence[Operation]]:
    """The next values of the variables, and the ops that must run beside them."""
    returned, effects = split_results(scope, body(scope, *variables))
    if len(returned) != len(variables):
        raise InvalidArgumentError(
            f"body must return {len(variables)} values, one for each loop variable, "
            f"not {len(returned)}"
        )
    results = []
    for index, (value, variable) in enumerate(zip(returned, variables, strict=True)):
        results.append(result := scope._tensor(value, variable.dtype))
        if result.dtype is not variable.dtype:
            raise ArgumentTypeError(
                f"body returned {result.dtype} for loop variable {index}, "
                f"which is {variable.dtype}"
            )
    return results, effects
