"""Ops on sparse tensors, which are given as indices, values and a shape."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import axis_mask, conj, shape_of
from .index_maps import fill_value_grad, flat_indices, masked, scatter_grad
from .matrices import adjoint


@rule("SparseTensorDenseMatMul")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    indices, a, shape, b = call.inputs
    adjoint_a, adjoint_b = call.attr("adjoint_a"), call.attr("adjoint_b")
    da = db = None
    if call.needs[1]:
        rows, columns = ops.unpack(s, indices, 2, axis=1)[:: -1 if adjoint_a else 1]
        right = ops.transpose(s, b, [1, 0]) if adjoint_b else conj(s, b)
        terms = ops.gather_v2(s, dy, rows, 0) * ops.gather_v2(s, right, columns, 0)
        da = ops.sum(s, conj(s, terms) if adjoint_a else terms, 1)
    if call.needs[3]:
        db = ops.sparse_tensor_dense_mat_mul(
            s, indices, a, shape, dy, adjoint_a=not adjoint_a
        )
        db = adjoint(s, db) if adjoint_b else db
    return [None, da, None, db]


@rule("SparseTensorDenseAdd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [None, ops.gather_nd(s, dy, call.inputs[0]), None, dy]


@rule("SparseDenseCwiseAdd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [None, dy, None, _dense_operand_grad(s, call, dy)]


@rule("SparseDenseCwiseMul")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    indices, x, shape, dense = call.inputs
    dx = ops.sparse_dense_cwise_mul(s, indices, dy, shape, dense)
    return [None, dx, None, _dense_operand_grad(s, call, dy * x)]


@rule("SparseDenseCwiseDiv")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    indices, _, shape, dense = call.inputs
    dx = ops.sparse_dense_cwise_div(s, indices, dy, shape, dense)
    return [None, dx, None, _dense_operand_grad(s, call, -dx * call.outputs[0])]


@rule("SparseToDense")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    indices, shape, x, fill_value = call.inputs
    sizes = shape_of(s, x)
    sources = ops.sparse_to_dense(
        s, indices, shape, flat_indices(s, sizes), -1, validate_indices=False
    )
    dx = scatter_grad(s, dy, sources, sizes)
    return [None, None, dx, fill_value_grad(s, sources < 0, dy, fill_value)]


@rule("SparseReduceSum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    indices, _, shape, axes = call.inputs
    kept = ops.select_v2(s, axis_mask(s, axes, ops.size(s, shape)), 1, shape)
    dx = ops.gather_nd(s, ops.reshape(s, dy, kept), indices % kept)
    return [None, dx, None, None]


@rule("SparseSoftmax")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (indices, x, shape), [y] = call.inputs, call.outputs
    sizes = shape_of(s, x)
    # The op returns its results in sorted order.
    ordered, sources = ops.sparse_reorder(s, indices, flat_indices(s, sizes), shape)
    rows = ops.unique_v2(s, ordered[:, :-1], [0]).idx
    totals = ops.unsorted_segment_sum(s, dy * y, rows, sizes[0])
    dx = y * (dy - ops.gather_v2(s, totals, rows, 0))
    return [None, scatter_grad(s, dx, sources, sizes), None]


@rule("SparseAdd")
def _(s: Scope, call: Call, _: None, dy: Tensor, __: None) -> Gradients:
    da, db = ops.sparse_add_grad(s, dy, call.inputs[0], call.inputs[3], call.outputs[0])
    return [None, da, None, None, db, None, None]


@rule("SparseSparseMaximum", "SparseSparseMinimum")
def _(s: Scope, call: Call, _: None, dy: Tensor) -> Gradients:
    a_indices, a, shape, b_indices, b, _shape = call.inputs
    a_size, b_size = shape_of(s, a), shape_of(s, b)

    def merged(left: Tensor, right: Tensor) -> Tensor:
        both = ops.sparse_sparse_maximum(
            s, a_indices, left, shape, b_indices, right, shape
        )
        return both.output_values

    # Number from 1, as an absent entry is 0. A tie goes to the first, as in Maximum.
    from_a = merged(flat_indices(s, a_size) + 1, ops.fill(s, b_size, 0))
    from_b = merged(ops.fill(s, a_size, 0), flat_indices(s, b_size) + 1)
    a_values = ops.gather_v2(s, ops.pad(s, a, [[1, 0]]), from_a, 0)
    a_wins = ops.equal(s, a_values, call.outputs[1])
    da = scatter_grad(s, masked(s, a_wins, dy), from_a - 1, a_size)
    db = scatter_grad(s, masked(s, ~a_wins, dy), from_b - 1, b_size)
    return [None, da, None, None, db, None]


@rule("SparseReorder")
def _(s: Scope, call: Call, _: None, dy: Tensor) -> Gradients:
    indices, x, shape = call.inputs
    sizes = shape_of(s, x)
    sources = ops.sparse_reorder(s, indices, flat_indices(s, sizes), shape)[1]
    return [None, scatter_grad(s, dy, sources, sizes), None]


@rule("SparseSlice")
def _(s: Scope, call: Call, _: None, dy: Tensor, __: None) -> Gradients:
    indices, x, shape, start, size = call.inputs
    sizes = shape_of(s, x)
    taken = ops.sparse_slice(s, indices, flat_indices(s, sizes), shape, start, size)
    return [None, scatter_grad(s, dy, taken.output_values, sizes), None, None, None]


@rule("SparseFillEmptyRows", "RaggedFillEmptyRows")
def _(s: Scope, call: Call, _: None, dy: Tensor, *__: None) -> Gradients:
    dx, dfiller = ops.sparse_fill_empty_rows_grad(s, call.outputs[3], dy)
    return [None, dx, None, dfiller]


def _dense_operand_grad(s: Scope, call: Call, terms: Tensor) -> Tensor | None:
    """Add each sparse entry's term to the dense element that it was combined with."""
    if not call.needs[3]:
        return None
    indices, x, shape, dense = call.inputs
    sizes, zeros = shape_of(s, dense), ops.fill(s, shape_of(s, x), 0)
    ids = flat_indices(s, sizes)
    sources = ops.sparse_dense_cwise_add(s, indices, zeros, shape, ids)
    return scatter_grad(s, terms, sources, sizes)
