"""Symbolic gradients, from TensorFlow's C++ gradient registry."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from . import protos
from ._attrs import as_list
from ._capi import checked, ffi, lib
from ._deferred import UnbuiltTensor
from ._graph import Graph, Operation, Tensor
from ._scope import Scope
from ._shapes import admits
from ._traversal import closure
from .errors import ArgumentTypeError, InvalidArgumentError, UnimplementedError
from .protos.graphs import function_attrs, op_counts

_LOOP_OPS = frozenset(
    {"Enter", "Exit", "RefEnter", "RefExit", "While", "StatelessWhile"}
)


def gradients(
    scope: Scope,
    ys: Tensor | Sequence[Tensor],
    xs: Tensor | Sequence[Tensor],
    grad_ys: Any = None,
) -> list[Tensor | None]:
    """The gradient of the sum of `ys` with respect to each of `xs`.

    It is None for an x that is unconnected to `ys`, or connected only through ops
    that stop gradients.

    Args:
        grad_ys: For each y, the tensor or host value to weight it by; None means ones.
    """
    weights = grad_ys if isinstance(grad_ys, list | tuple) else [grad_ys]
    if isinstance(ys, Tensor) and not all(isinstance(w, Tensor) for w in weights):
        weights = [grad_ys]  # A bare y has a bare weight, which may be a list.
    targets = [ys] if isinstance(ys, Tensor) else as_list(ys)
    sources = [xs] if isinstance(xs, Tensor) else as_list(xs)
    return scope._attempt(
        "gradients",
        lambda: _gradients(
            scope, targets, sources, None if grad_ys is None else weights
        ),
        lambda error: [UnbuiltTensor(error) for _ in sources],
    )


def _gradients(
    scope: Scope, ys: Sequence[Tensor], xs: Sequence[Tensor], grad_ys: Any
) -> list[Tensor | None]:
    graph = scope.graph
    for tensor in (*ys, *xs):
        graph._own_tensor(tensor)
    weights = [None] * len(ys) if grad_ys is None else as_list(grad_ys)
    if len(weights) != len(ys):
        raise InvalidArgumentError(
            f"{len(ys)} ys need as many grad_ys, not {len(weights)}"
        )
    # TensorFlow refuses an unconnected x, and fills in only one of two equal ones.
    flowing = closure(ys, lambda t: () if t.op.type == "StopGradient" else t.op.inputs)
    connected = [x for x in dict.fromkeys(xs) if x in flowing]
    if not connected:
        return [None] * len(xs)
    # TensorFlow follows every output of an x's op, and aborts if it meets a loop.
    path = _between([tensor for x in connected for tensor in x.op.outputs], ys)
    on_path = {tensor.op for tensor in path}
    if loop := _find_loop(
        graph, (op for op in on_path if not path.isdisjoint(op.inputs))
    ):
        raise UnimplementedError(
            f"cannot differentiate through the while loop at {loop.name!r}"
        )
    used = [(y, weight) for y, weight in zip(ys, weights) if y in path]
    with graph._lock:
        inner = scope.sub_scope("grad_ys")
        seeds = [_seed(inner, y, weight)._c for y, weight in used]
        prefix = scope._fresh_prefix("gradients", vacant=True).encode()
        outputs = ffi.new("TF_Output[]", len(connected))
        checked(
            lambda status: lib.TF_AddGradientsWithPrefix(
                graph._c,
                prefix,
                [y._c for y, _ in used],
                len(used),
                [x._c for x in connected],
                len(connected),
                seeds,
                status,
                outputs,
            )
        )
    found = {
        x: graph._tensor_at(output.oper, output.index)
        for x, output in zip(connected, outputs, strict=True)
        if output.oper
    }
    return [found.get(x) for x in xs]


def _find_loop(graph: Graph, ops: Iterable[Operation]) -> Operation | None:
    """One of `ops` that is part of a loop, or calls one, which would give a zero."""
    call = None  # One node beside the graph's functions, which are exported only once.
    for op in ops:
        types: Iterable[str] = [op.type]
        if graph._functions and any(function_attrs(node := op.node_def)):
            if call is None:
                call = protos.parse("GraphDef", graph.to_bytes())
            del call.node[:]
            call.node.append(node)
            types = op_counts(call, reachable_only=True)
        if not _LOOP_OPS.isdisjoint(types):
            return op
    return None


def _seed(scope: Scope, y: Tensor, weight: Any) -> Tensor:
    if weight is None:
        # OnesLike has no gradient, which would rule out second derivatives.
        ones = scope._node("OnesLike", y).outputs[0]
        return scope._node("StopGradient", ones).outputs[0]
    seed = scope._tensor(weight, y.dtype)
    if seed.dtype is not y.dtype or not admits(y.shape, seed.shape):
        raise ArgumentTypeError(f"grad_ys: {seed} does not match {y}")
    return seed


def _between(xs: Iterable[Tensor], ys: Iterable[Tensor]) -> set[Tensor]:
    """The tensors on a path from one of `xs` to one of `ys`."""
    readers: dict[Tensor, list[Tensor]] = defaultdict(list)
    for tensor in closure(ys, lambda tensor: tensor.op.inputs):
        for source in tensor.op.inputs:
            readers[source].append(tensor)
    return closure(xs, readers.__getitem__)
