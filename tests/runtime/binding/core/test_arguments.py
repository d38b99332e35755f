"""How generated functions take their arguments, in both kinds of scope."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate


def test_a_host_value_takes_the_other_inputs_dtype_in_either_order(scope):
    x = scope.constant(2, rt.float64)
    for _ in range(2):  # The second time takes the cached path.
        results = [ops.sub(scope, x, 1), ops.sub(scope, 1, x)]
        assert [r.dtype for r in results] == [rt.float64] * 2
        assert evaluate(scope, results) == [1, -1]
    assert ops.concat_v2(scope, [[1], ops.pack(scope, [x])], 0).dtype is rt.float64


@pytest.mark.parametrize(
    "x, y, dtype",
    [
        (1, 2, rt.int32),
        (1, 2.5, rt.float32),
        (np.int8([1]), 2, rt.int8),
        (1, 2j, rt.complex64),
    ],
)
def test_host_values_alone_agree_in_either_order(scope, x, y, dtype):
    assert ops.add_v2(scope, x, y).dtype is ops.add_v2(scope, y, x).dtype is dtype


def test_the_attrs_default_comes_before_the_natural_dtype(scope):
    assert ops.random_uniform_int(scope, [1], 0, 5).dtype is rt.int32
    # Its input defaults to complex64.
    assert evaluate(scope, ops.real(scope, 2.0)) == 2
    # An array keeps its own.
    assert ops.range(scope, np.int64(0), 3, 1).dtype is rt.int64
    assert evaluate(scope, ops.range(scope, 0, 1, 0.5)).tolist() == [0, 0.5]


def test_a_cached_call_still_checks_its_numbers(scope):
    x = scope.constant(1, rt.uint8)
    ops.add_v2(scope, x, 3)
    with pytest.raises(rt.InvalidArgumentError, match="AddV2: y: 300 does not fit"):
        ops.add_v2(scope, x, 300)


def test_result_structures(scope):
    assert ops.no_op(scope).type == "NoOp"
    assert len(ops.split(scope, 0, [1, 2], 1)) == 1
    assert ops.unpack(scope, np.zeros([0, 2]), 0) == []
    best = ops.top_k_v2(scope, [1, 9, 3], 2, index_type=rt.int32)
    assert evaluate(scope, best.values).tolist() == [9, 3]
    assert evaluate(scope, best.indices).tolist() == [1, 2]
    counts = ops.unique_with_counts(scope, [7, 7, 8]).count
    assert evaluate(scope, counts).tolist() == [2, 1]
    mixed = ops.identity_n(scope, [1, "a", 2.0])
    assert [t.dtype for t in mixed] == [rt.int32, rt.string, rt.float32]


def test_a_single_output_after_a_list(scope):
    splits = [np.int64([0, 2, 3]), np.int64([0, 1, 2, 4])]
    nested, values = ops.ragged_gather(scope, splits, [1.0, 2, 3, 4], [1], 2)
    assert [x.tolist() for x in evaluate(scope, nested)] == [[0, 1], [0, 2]]
    assert evaluate(scope, values).tolist() == [3, 4]


def test_an_empty_list_serves_as_a_shape(scope):
    for shape in [], [2], (), [2]:
        assert ops.random_uniform(scope, shape, rt.float32).shape == tuple(shape)
    assert ops.neg(scope, []).dtype is rt.float32


def test_an_empty_list_falls_back_on_the_attrs_default(scope):
    encoded = ops.ragged_tensor_to_variant(scope, [], [1, 2], batched_input=False)
    decoded = ops.ragged_tensor_from_variant(scope, encoded, 0, 0, rt.int32)
    assert decoded.output_nested_splits == []
    assert evaluate(scope, decoded.output_dense_values).tolist() == [1, 2]


def test_optional_attr_helpers_are_reusable(scope):
    flipped = ops.MatMulAttrs(transpose_a=True)
    for _ in range(2):
        product = ops.mat_mul(scope, [[1], [2]], [[3], [4]], **flipped)
        assert evaluate(scope, product).tolist() == [[11]]


def test_const_takes_its_value_in_its_dtype(scope):
    value = evaluate(scope, ops.const(scope, [1, 2], rt.float64))
    assert (value.dtype, value.tolist()) == (np.float64, [1, 2])


def test_a_deprecated_op_warns_and_names_its_successor(s):
    with pytest.warns(DeprecationWarning), pytest.raises(rt.Error, match="Cholesky in"):
        ops.batch_cholesky(s, [[1.0]])


IMAGE = np.ones([1, 2, 2, 1], np.float32)


@pytest.mark.parametrize(
    "call, message",
    [
        (
            lambda s: ops.add_v2(s, s.constant(1), s.constant(1.0)),
            "AddV2: y: expected dtype int32 like x, got float32",
        ),
        (lambda s: ops.sqrt(s, 4), "Sqrt: x: int32 is not allowed; use one of float16"),
        (
            lambda s: ops.logical_not(s, s.constant(1)),
            "x: expected dtype bool, got int32",
        ),
        (
            lambda s: ops.conv2d(s, IMAGE, IMAGE, [1] * 4, "same"),
            "Conv2D: padding: 'same' is not allowed; use one of 'SAME', 'VALID'",
        ),
        (lambda s: ops.conv2d(s, IMAGE, IMAGE, 1, "SAME"), "strides: expected a list"),
        (lambda s: ops.split(s, 0, [1], 0), "num_split: expected at least 1, got 0"),
        (lambda s: ops.split(s, 0, [1], True), "num_split: expected an int"),
        (lambda s: ops.split(s, 0, [1], 1.0), "num_split: expected an int"),
        (lambda s: ops.split(s, 0, [1], 2**64), "does not fit in int64"),
        (lambda s: ops.leaky_relu(s, 1.0, alpha=1e300), "does not fit in float32"),
        (lambda s: ops.sum(s, [1], 0, keep_dims="no"), "keep_dims: expected a bool"),
        (lambda s: ops.cast(s, 1, np.int64), "DstT: expected a dtype"),
        (lambda s: ops.add_n(s, []), "AddN: inputs: expected at least 1"),
        (lambda s: ops.add_n(s, s.constant([1])), "inputs: expected a list"),
        (lambda s: ops.dynamic_stitch(s, [[0]], [[1], [2]]), "data: expected length 1"),
        (lambda s: ops.neg(s, None), "Neg: x: expected numbers"),
        (lambda s: ops.neg(s, ops.no_op(s)), "Neg: x: expected numbers"),
        (lambda s: ops.read_variable_op(s, 1, rt.int32), "resource: .* opaque"),
        (lambda s: ops.assign(s, 1, 1), "Assign: ref: expected a ref tensor"),
        (lambda s: ops.ensure_shape(s, 1, [-2]), "negative size"),
        (lambda s: ops.ensure_shape(s, 1, 3), "expected a shape"),
        (lambda s: ops.partitioned_call(s, [], [], "f"), "f: expected a function"),
        (lambda s: ops.neg(s, 1, name="a b"), "not a valid name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_op_the_argument_and_what_is_allowed(scope, call, message):
    ops.split(scope, 0, [1], 1)  # So that a cached 1 cannot pass for True or 1.0.
    with pytest.raises(rt.InvalidArgumentError, match=message):
        call(scope)
    assert evaluate(scope, ops.neg(scope, 1)) == -1


def test_a_refused_call_adds_no_constants(s):
    with pytest.raises(rt.InvalidArgumentError):
        ops.select_v2(s, True, 1, "a")
    assert len(s.graph) == 0


def test_a_list_with_tensors_is_packed(scope):
    one = scope.constant(1)
    assert evaluate(scope, ops.reshape(scope, [1, 2], [one, -1])).tolist() == [[1, 2]]
    nested = ops.neg(scope, [[one, 2], np.int32([3, 4])])
    assert evaluate(scope, nested).tolist() == [[-1, -2], [-3, -4]]
    with pytest.raises(ValueError, match=r"1\.5 does not fit in int32"):
        ops.neg(scope, [one, 1.5])
