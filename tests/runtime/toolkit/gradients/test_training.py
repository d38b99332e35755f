"""Gradients through loaded models, and whole training runs, against TensorFlow's."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import ROOT, python, run

pytestmark = [pytest.mark.wheel, pytest.mark.sweep]


@pytest.fixture(scope="module")
def attention():
    return runpy.run_path(ROOT / "examples" / "attention.py")


@pytest.fixture(scope="module")
def folder(built_once, attention):
    def export(folder):
        start = attention["tokens"], *attention["initial"]
        np.savez(folder.with_name("attention_start"), *start)
        run(sys.executable, Path(__file__).with_name("export_training.py"), folder)

    return built_once("training", export)


def loaded(path, how):
    model = rt.load_saved_model(path)
    s, serve = rt.Scope(model.graph), model.signatures["serving_default"]
    specs = *serve.inputs.values(), *serve.outputs.values()
    x, y = (model.graph.tensor(spec.name) for spec in specs)
    if how == "built":
        [y] = serve.build(s, x=x).values()
    return model, s, x, y


@pytest.mark.parametrize("how", ["built", "called"])
@pytest.mark.parametrize(
    "name", ["dense", "convolutions", "attention", "recurrent", "dropout", "program"]
)
def test_through_a_signature(folder, name, how):
    model, s, x, y = loaded(folder / name, how)
    expected = dict(np.load(folder / f"{name}.npz"))
    point = expected.pop("point")
    sources = [x if key == "x" else model.variables.handles[key] for key in expected]
    if (name, how) == ("dropout", "called"):
        with pytest.raises(rt.UnimplementedError, match="use its `build` method"):
            rt.gradients(s, y, sources)
        return
    grads = model.session.run(rt.gradients(s, ops.sin(s, y), sources), {x: point})
    assert len(grads) > 1
    for (key, value), grad in zip(expected.items(), grads, strict=True):
        np.testing.assert_allclose(grad, value, 1e-3, 1e-5, err_msg=key)
    if name == "program":
        assert model.variables["calls"] == 1
        assert rt.gradients(s, y, model.variables.handles["unused"]) == [None]


def test_attention_matches_tensorflows_loss(folder, attention):
    expected = np.load(folder / "losses.npy")
    np.testing.assert_allclose(attention["losses"], expected, 2e-3)
    assert len(expected) == 100 and expected[-1] < expected[0] / 10


def test_tensorflow_loads_a_fine_tuned_keras_export(folder, tmp_path):
    x, y = np.load(folder / "dense.npz")["point"], np.arange(6) % 3
    np.savez(data := tmp_path / "data.npz", x=x, y=y)
    script = ROOT / "examples" / "fine_tune.py"
    run(sys.executable, script, folder / "dense", data, tmp_path / "tuned")
    code = """
        import sys, numpy as np, tensorflow as tf
        start, tuned = map(tf.saved_model.load, sys.argv[1:3])
        x, y = np.load(sys.argv[3]).values()
        before = start.serve(x)
        for _ in range(50):
            with tf.GradientTape() as tape:
                logits = start.serve(x)
                errors = tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits)
                loss = tf.reduce_mean(errors)
            weights = start.trainable_variables
            for weight, grad in zip(weights, tape.gradient(loss, weights)):
                weight.assign_sub(0.1 * grad)
        np.testing.assert_allclose(tuned.serve(x), start.serve(x), 1e-4, 1e-5)
        assert not np.allclose(before, tuned.serve(x), 0.1)
    """
    python(code, folder / "dense", tmp_path / "tuned", data)
