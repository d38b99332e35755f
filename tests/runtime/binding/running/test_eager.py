import pickle
import re
from functools import partial

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.values.nests import flatten
from genop_runtime.wrappers import Arg, Op, Package
from tests.runtime.soak import bytes_in_use
from tests.support import evaluate


def test_values(e):
    x = ops.add_v2(e, [1.0, 2.0], 1)
    assert (x.shape, x.dtype, x.numpy().tolist()) == ((2,), rt.float32, [2, 3])
    assert np.asarray(x, np.int8).tolist() == [2, 3]
    assert repr(x) == "<Tensor shape=(2,) dtype=float32 value=[2. 3.]>"
    assert np.asarray(e.constant(b"a\0")).item() == b"a\0"
    assert x.device.endswith(":0")


def test_scalar_conversions(e):
    two = e.constant(2)
    assert (int(two), float(two), complex(two), "abc"[two]) == (2, 2.0, 2 + 0j, "c")
    assert two and not e.constant(False)
    with pytest.raises(ValueError, match="no scalar"):
        bool(e.constant([1, 2]))


def test_tensors_are_keys_by_identity(e):
    two = e.constant(2)
    assert {two: "kept", e.constant(2): "other"}[two] == "kept"


@pytest.mark.parametrize("size", [2, 100_000])
def test_a_tensor_never_changes(e, size):
    array = np.zeros(size)
    tensor = e.constant(array)
    array[0] = 1
    tensor.numpy()[1] = 1
    ops.exp(e, tensor)
    assert not tensor.numpy().any()


def test_devices(e):
    cpu = e.devices()[0]
    assert ops.neg(e.with_device("CPU:0"), 1).device == cpu.name


@pytest.mark.parametrize("config", [None, rt.Config(gpu_memory_growth=True), b""])
def test_placement_is_soft_by_default(config):
    absent = rt.EagerScope(config=config).with_device("GPU:9")
    assert int(ops.neg(absent, absent.constant(1))) == -1


@pytest.mark.parametrize("config", [rt.Config(soft_placement=False), b"8\0"])
def test_placement_can_be_strict(config):
    e = rt.EagerScope(config=pickle.loads(pickle.dumps(config)))
    for use in ops.neg, rt.Scope.constant:
        with pytest.raises(rt.Error, match="GPU:9"):
            use(e.with_device("GPU:9"), 1)
    assert int(ops.neg(e, 1)) == -1


def test_unnamed_tables_are_distinct(e):
    first, second = (ops.mutable_hash_table_v2(e, rt.int64, rt.int64) for _ in range(2))
    ops.lookup_table_insert_v2(e, first, np.int64([1]), np.int64([2]))
    assert [int(ops.lookup_table_size_v2(e, t)) for t in (first, second)] == [1, 0]


def test_a_kernels_error_keeps_its_class(e):
    with pytest.raises(rt.InvalidArgumentError, match=r"AddV2: .*shapes"):
        ops.add_v2(e, [1, 2], [1, 2, 3])
    with pytest.raises(rt.NotFoundError, match="ReadFile"):
        ops.read_file(e, "/no/such/file")


@pytest.mark.parametrize(
    "call",
    [
        lambda e: ops.placeholder(e, rt.int32),
        lambda e: ops.switch(e, 1, True),
        lambda e: ops.variable_v2(e, [], rt.int32),
    ],
)
def test_graph_only_ops_are_refused(e, call):
    with pytest.raises(rt.UnimplementedError, match="only in a graph"):
        call(e)


def test_the_two_modes_do_not_mix(s, e):
    with pytest.raises(rt.InvalidArgumentError, match=r"Neg: x: .* symbolic"):
        ops.neg(e, s.constant(1))
    with pytest.raises(rt.InvalidArgumentError, match="Neg: x: an eager result"):
        ops.neg(s, e.constant(1))
    with pytest.raises(rt.InvalidArgumentError, match="an eager result"):
        rt.Session(s.graph).run(e.constant(1))
    for field in "name", "op", "index", "consumers":
        with pytest.raises(TypeError, match="no graph"):
            getattr(e.constant(1), field)
    with pytest.raises(rt.FailedPreconditionError, match="no graph"):
        e.finalize()


def test_values_but_not_resources_cross_between_eager_scopes(e):
    other = rt.EagerScope()
    assert int(ops.neg(other, e.constant(1))) == -1
    variable = ops.var_handle_op(e, rt.int32, [])
    assert "opaque" in repr(variable)
    with pytest.raises(rt.InvalidArgumentError, match="another EagerScope"):
        ops.var_is_initialized_op(other, variable)


def test_a_kernel_that_onednn_replaces_gives_its_result_or_raises(scope):
    a, b = scope.constant([[1, 2]], rt.quint8), scope.constant([[3], [4]], rt.qint8)
    ranges = 0.0, 255.0, -127.0, 127.0, 0.0, 255.0
    for op in (
        ops.quantized_mat_mul_with_bias_and_requantize,
        ops.quantized_mat_mul_with_bias_and_relu_and_requantize,
        partial(ops.quantized_mat_mul_with_bias_and_dequantize, Toutput=rt.float32),
    ):
        try:
            result = flatten(op(scope, a, b, [0.0], *ranges))
            assert evaluate(scope, result)[0].tolist() == [[11]]
        except (rt.UnimplementedError, rt.InternalError, rt.NotFoundError) as error:
            assert re.search("oneDNN|gave no|Missing 0-th|kernel", str(error))


def test_an_output_of_another_dtype_is_refused(e):
    package = Package(__file__, format=1, tensorflow=None)
    inputs, outputs = [Arg("x", rt.int32)], [Arg("y", rt.int64)]
    with pytest.raises(rt.InternalError, match="no int64 for output 0"):
        e.apply(Op(package, "Neg", inputs=inputs, outputs=outputs), None, [1])


@pytest.mark.parametrize(
    ("apply", "calls"),
    [
        (lambda e, n: ops.const(e, np.full(2**18, n, "f4"), rt.float32), 100),
        (lambda e, n: ops.string_format(e, [], template=f"{n}" * 2**18), 100),
        (lambda e, n: ops.leaky_relu(e, 1.0, alpha=n / 7), 20_000),
    ],
    ids=["const", "large attrs", "small attrs"],
)
def test_distinct_attrs_take_bounded_memory(e, apply, calls):
    if len(e.devices()) > 1:
        pytest.skip("kernels are dropped only where the CPU is the one device")
    seeded = partial(ops.random_uniform, e, [], rt.float32, seed=1)
    first, before = float(seeded()), bytes_in_use()
    for n in range(calls):
        apply(e, n)
    assert bytes_in_use() - before < 50 << 20
    assert float(seeded()) != first
