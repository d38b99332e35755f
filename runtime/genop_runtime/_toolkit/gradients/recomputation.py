"""Recomputing the forward values of a call, branch or loop.

Note [Recomputation in the backward pass]
Gradient rules need a body's intermediate values. TensorFlow's Python rewrites the
forward node to return them, but the C API cannot change a node. So the backward pass
adds the body's nodes again, without its side effects, and differentiates that copy. A
loop is rerun once to save each iteration's loop variables, and each iteration is then
recomputed from those, last first. Its matrix products are saved too, being the slow
part. The copy must compute the same values, so a body is rejected if its result depends
on a stateful op, or on a variable that may have been written since. The gradients wait
for the copy's reads, so that updates do too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..._binding import Scope, Tensor, protos
from ..._binding.base import dtypes
from ..._binding.base.errors import UnimplementedError
from .. import ops
from ..control_flow.branches import cond
from ..control_flow.function import GraphFunction
from ..control_flow.function_bodies import BodyNode, BodyTensor
from ..control_flow.inlining import Inliner
from ..control_flow.tracing import BodyBackend
from ..support.scopes import push_scope
from .dataflow import DataflowBody, nested_bodies

Branch = Callable[[Scope], list[Tensor]]


def recompute(
    body: DataflowBody,
    inputs: Sequence[Tensor],
    outputs: Sequence[BodyTensor],
    s: Scope,
    known: Mapping[BodyNode, Tensor] = {},
) -> list[Tensor]:
    """Add to `s` the nodes that compute `outputs`, less those with a `known` result."""
    inliner = Inliner(s, inputs)
    for node in body.nodes_for(outputs):
        if node in known:
            inliner.substitute(node, [known[node]])
            continue
        is_pure = all(each.is_pure for each in nested_bodies(node))
        inliner.add(node, node.name, None if is_pure else _without_effects(node))
    return list(map(inliner.tensor, outputs))


def _without_effects(node: BodyNode) -> BodyNode:
    """Return a branch or a loop whose functions compute only their results."""
    pure = {function.name: _pure_function(function) for function in node.functions}
    attrs = {}
    for key, value in node.attrs.items():
        attrs[key] = copy = protos.parse("AttrValue", value.SerializeToString())
        for function in [copy.func] if copy.HasField("func") else copy.list.func:
            function.name = pure[function.name].name
    find = {function.name: function for function in pure.values()}.__getitem__
    return replace(node, attrs=attrs, find_function=find)


def _pure_function(function: GraphFunction) -> GraphFunction:
    if GraphFunction not in function.cache:
        body, backend = DataflowBody.of_function(function), BodyBackend()
        arguments = list(map(backend.argument, function.input_dtypes))
        with push_scope(backend.scope):
            results = recompute(body, arguments, body.results, backend.scope)
        function.cache[GraphFunction] = backend.finish(function.name, results)
    pure: GraphFunction = function.cache[GraphFunction]
    return pure


class Loop:
    """A While node as callables for `while_loop`, without its invariant values."""

    def __init__(self, node: BodyNode, inputs: Sequence[Tensor]) -> None:
        self._cond, self.body = nested_bodies(node)
        self._inputs = inputs
        self.var_indices = self.body.var_indices
        self.initial_values = [inputs[i] for i in self.var_indices]
        needed = self.body.nodes_for(self.body.results)
        self.products = [node for node in needed if node.type == "MatMul"]
        if any(x.dtype is dtypes.resource for x in self.initial_values):
            raise UnimplementedError("a loop's resources must be loop-invariant")

    def arguments(self, values: Sequence[Tensor]) -> list[Tensor]:
        """Return an iteration's arguments: `values` merged with the invariant ones."""
        current = dict(zip(self.var_indices, values))
        return [current.get(i, x) for i, x in enumerate(self._inputs)]

    def condition(self, s: Scope, *values: Tensor) -> Tensor:
        [result] = recompute(self._cond, self.arguments(values), self._cond.results, s)
        return _to_bool(s, result)

    def iterate(self, s: Scope, *values: Tensor) -> list[Tensor]:
        """Return the next values, and then the result of each of `products`."""
        outputs = [self.body.results[i] for i in self.var_indices]
        outputs += (BodyTensor(node.inputs[0].dtype, node) for node in self.products)
        return recompute(self.body, self.arguments(values), outputs, s)

    def weight_index(self, product: BodyNode) -> int | None:
        """Return the invariant input that a plain product multiplies by, if any."""
        weight, flips = product.inputs[1], ("transpose_a", "transpose_b")
        if weight.node and weight.node.type == "ReadVariableOp":
            weight = weight.node.inputs[0]
        is_flipped = any(product.attrs[x].b for x in flips if x in product.attrs)
        is_plain = not is_flipped and product.inputs[1].dtype in dtypes.FLOATING
        is_invariant = not weight.node and weight.index not in self.var_indices
        return weight.index if is_plain and is_invariant else None


def run_branch(
    s: Scope, node: BodyNode, selector: Tensor, branches: Sequence[Branch]
) -> list[Tensor]:
    """Run the one of `branches` that the If or Case `node` would choose."""
    if "branches" not in node.attrs:
        return cond(s, _to_bool(s, selector), *branches)
    last = len(branches) - 1  # The default, for an index out of range.
    index = ops.select_v2(s, ops.less(s, selector, 0), last, selector)

    def bisect(low: int, high: int, s: Scope) -> list[Tensor]:
        if low == high:
            return branches[low](s)
        middle = (low + high) // 2
        halves = partial(bisect, low, middle), partial(bisect, middle + 1, high)
        return cond(s, ops.less_equal(s, index, middle), *halves)

    return bisect(0, last, s)


def _to_bool(s: Scope, x: Tensor) -> Tensor:
    return x if x.dtype is dtypes.bool and x.shape == () else ops.to_bool(s, x)
