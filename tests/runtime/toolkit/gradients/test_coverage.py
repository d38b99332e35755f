"""Which ops have a rule, and the fallback for those that have none."""

from fnmatch import filter as matching

import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding import protos
from genop_runtime._binding.c import process
from genop_runtime._toolkit.gradients.registry import built_in_rules
from tests.support import FIXTURES, compile_op, genop, python

pytestmark = [pytest.mark.sweep, pytest.mark.wheel]

FAMILIES = """
    SparseSoftmaxCrossEntropyWithLogits ResourceGather IdentityN EnsureShape TopKV2
    Cumprod Xlogy FloorMod TensorScatter* *Segment* Sparse*Dense* Conv3D *FFT*
    Cholesky *Solve* MatrixInverse *Determinant Svd SelfAdjointEigV2
""".split()


@pytest.fixture(scope="module")
def public():
    op_defs = protos.parse("OpList", process.op_list()).op
    return {op.name for op in op_defs if not op.name.startswith("_")}


@pytest.fixture(scope="module")
def cc_gradients(built_once):
    source, link = FIXTURES / "cc_gradients.cc", "-l:libtensorflow_cc.so.2"
    return built_once("cc_gradients.so", lambda path: compile_op(source, path, link))


def test_most_ops_with_a_gradient_in_python_have_a_rule(public):
    code = """
        import tensorflow as tf
        from tensorflow.python.framework.ops import _gradient_registry as gradients

        print(*(op for op in gradients.list() if gradients.lookup(op)))
    """
    theirs = public.intersection(python(code).stdout.split())
    assert built_in_rules().keys() <= public
    ours = set(filter(rt.has_gradient, theirs))
    assert len(ours) >= 300
    for family in FAMILIES:
        assert matching(ours, family)
        assert matching(theirs - ours, family) == []


def test_every_op_with_a_gradient_in_cc_has_a_rule(public, cc_gradients):
    code = """
        import ctypes, sys
        import genop_runtime as rt

        rt.tensorflow_version()
        has = ctypes.CDLL(sys.argv[1]).has_cc_gradient
        has.restype = ctypes.c_bool
        print(*(op for op in sys.argv[2:] if has(op.encode())))
    """
    theirs = python(code, cc_gradients, *public).stdout.split()
    assert len(theirs) >= 143
    assert [op for op in theirs if not rt.has_gradient(op)] == []


def test_a_custom_op_falls_back_on_its_cc_gradient(cc_gradients, tmp_path):
    genop("generate", "--op-library", cc_gradients, "--out", tmp_path / "custom")
    program = """
        import numpy as np
        import genop_runtime as rt
        from custom import product_and_sum

        x, y = np.array([1.0, 2.0]), np.array([3.0, -4.0])
        rt.check_gradients(product_and_sum, x, y)
        rt.check_gradients(lambda s, x: product_and_sum(s, x, x), x)
        rt.check_gradients(lambda s, y: product_and_sum(s, x, y).product, y)

        def slope():
            s = rt.Scope()
            v = s.constant(x)
            [dx] = rt.gradients(s, product_and_sum(s, v, y), v)
            return rt.Session(s.graph).run(dx).tolist()

        assert slope() == [4, -3]
        rt.register_gradient("ProductAndSum")(lambda s, call, *dys: dys)
        assert slope() == [1, 1]
    """
    python(program, cwd=tmp_path)


def test_built_in_ops_never_use_their_cpp_gradients(s):
    # The registry in C++ would say that nothing flows here, which is false.
    x = s.constant(2.0)
    with pytest.raises(rt.NotFoundError, match=r"Range.*register_gradient"):
        rt.gradients(s, ops.range(s, x, 5.0, 1.0), x)
