"""Custom ops without shape functions, wherever an op can be, and their gradients."""

import sys

import pytest

from genop_runtime._binding.c.library import wheel_folder
from tests.support import FIXTURES, genop, python, run

pytestmark = [pytest.mark.wheel, pytest.mark.slow]
PRELUDE = """
        import numpy as np, pytest, bare_ops, genop_ops as ops, genop_runtime as rt
        s, e = rt.Scope(), rt.EagerScope()
"""


@pytest.fixture(scope="module")
def folder(built_once):
    """It holds the package bare_ops, and a SavedModel that uses it."""

    def build(folder):
        wheel, library = wheel_folder(), folder / "bare_ops" / "bare_ops.so"
        library.parent.mkdir(parents=True)
        flags = "-std=c++17", "-shared", "-fPIC", "-DNDEBUG", f"-I{wheel}/include"
        links = "-l:libtensorflow_framework.so.2", "-l:libtensorflow_cc.so.2"
        source = FIXTURES / "bare_ops.cc"
        run("g++", *flags, source, "-o", library, f"-L{wheel}", *links)
        genop("generate", "--op-library", library, "--out", library.parent, cwd=folder)
        export = """if True:
            import tensorflow as tf
            triple = tf.load_op_library("bare_ops/bare_ops.so").triple
            model, spec = tf.Module(), tf.TensorSpec([], tf.float64)
            model.f = tf.function(lambda x: {"y": triple(x)}, input_signature=[spec])
            tf.saved_model.save(model, "model", model.f)
        """
        run(sys.executable, "-c", export, cwd=folder)

    return built_once("bare", build)


def test_an_op_needs_no_shape_function(folder):
    code = """
        model = rt.load_saved_model("model")  # The import alone makes its op known.
        assert model.signatures["serving_default"](x=2) == {"y": 6}
        y = bare_ops.triple(s, 2)
        assert y.shape is None
        assert rt.Session(rt.Graph.from_bytes(s.graph.to_bytes())).run(y.name) == 6
        [looped] = rt.while_loop(s, lambda s, x: x < 50, bare_ops.triple, [y])
        assert rt.Session(s.graph).run(looped) == 54
        traced = rt.function(bare_ops.triple, [rt.float64])
        [y] = ops.partitioned_call(e, [np.float64(1)], [rt.float64], traced)
        assert float(y) == 3
    """
    python(PRELUDE + code, cwd=folder)


def test_a_rule_wins_over_a_cpp_gradient_and_one_of_them_is_needed(folder):
    code = """
        def slope(scope, op):
            _, [dx] = rt.value_and_gradients(scope, op, [np.float64([1, 2])])
            assert dx.shape == (2,)
            return list(dx.numpy() if scope is e else rt.Session(s.graph).run(dx))

        for scope in s, e:
            assert slope(scope, bare_ops.triple) == [3, 3]
            with pytest.raises(rt.NotFoundError, match="Quadruple.*register_gradient"):
                slope(scope, bare_ops.quadruple)
        rt.register_gradient("Triple", "Quadruple")(lambda s, call, dy: [4 * dy])
        for scope in s, e:
            assert slope(scope, bare_ops.triple) == [4, 4]
        rt.check_gradients(bare_ops.quadruple, np.float64([1, 2]))
        with pytest.raises(rt.WrongGradientError, match=r"argument 0, element \\[0\\]"):
            rt.check_gradients(bare_ops.triple, np.float64([1, 2]))
    """
    python(PRELUDE + code, cwd=folder)
