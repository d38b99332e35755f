"""Adding a model's signatures and functions to its graph, and differentiating them."""

import re

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._toolkit.gradients import registry
from tests.support import python


@pytest.fixture(params=["stateful", "saved_again"])
def model(buildable, request):
    return rt.load_saved_model(buildable / request.param)


@pytest.fixture
def s(model):
    return rt.Scope(model.graph)


@pytest.fixture(params=["signatures", "functions"])
def entries(model, request):
    return getattr(model, request.param)


def test_effects_run_once_in_each_run(model, s, entries):
    y = entries["count"].build(s, x=2.0)["y"]
    assert [model.session.run(y) for _ in range(3)] == [12, 14, 16]
    assert entries["count"](x=np.float32(2))["y"] == 18


def test_builds_share_the_variables_and_follow_their_inputs(model, s, entries):
    y = 1.0
    for _ in range(3):
        y = entries["count"].build(s, x=y)["y"]
    assert model.session.run(y) == 6 * 7 * 8


def test_a_function_without_results_gives_an_operation(model, s):
    reset = model.functions["reset"].build(s)
    y = model.functions["count"].build(s.with_control_dependencies(reset), 2.0)["y"]
    assert [model.session.run(y) for _ in range(2)] == [12, 12]


def test_in_a_branch_and_a_loop(model, s, entries):
    def count(s, x=1.0):
        return entries["count"].build(s, x=x)["y"]

    wanted = ops.placeholder(s, rt.bool, shape=[])
    y = rt.cond(s, wanted, count, lambda s: s.constant(0.0))
    assert [model.session.run(y, {wanted: n}) for n in (False, True)] == [0, 6]
    _, y = rt.while_loop(
        s, lambda s, i, _: i < 2, lambda s, i, y: (i + 1, count(s) + y), (0, 0.0)
    )
    assert model.session.run(y) == 7 + 8


def test_tables_and_assets_are_the_models_own(model, s, entries):
    words = ops.string_lower(s, ["ONE", "two"])
    found = model.session.run(entries["look_up"].build(s, words=words))
    assert (found["ids"].tolist(), found["text"]) == ([1, -1], b"zero\none\n")


def test_inner_nodes_keep_their_names(model, s, entries):
    x = ops.placeholder(s, rt.float32, shape=[1, 2])
    y = entries["layers"].build(s.sub_scope("net"), x=x)["y"]
    first, second = (model.graph.tensor(f"net/{n}:0") for n in ("hidden", "hidden_1"))
    assert first.shape == y.shape == (1, 2)
    assert not [op for op in model.graph if "net/" in op.name and "Call" in op.type]
    found = model.session.run(
        [first, second, *rt.gradients(s, y, first)], {x: [[0, 3]]}
    )
    assert np.array(found).tolist() == [[[0, 2]], [[0, 9]], [[0, 25]]]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (lambda s: {}, "x"),
        (lambda s: {"x": [[1.0, 2.0]], "y": 1}, "y"),
        (lambda s: {"x": s.constant([[1, 2]])}, "int32"),
        (lambda s: {"x": s.constant([[1.0, 2.0, 3.0]])}, r"1, ?3"),
        (lambda s: {"x": rt.Scope().constant([[1.0, 2.0]])}, "graph"),
    ],
    ids=["missing", "extra", "dtype", "shape", "graph"],
)
def test_arguments_are_checked(s, entries, inputs, message):
    with pytest.raises(rt.Error, match=f"(?s)layers.*{message}"):
        entries["layers"].build(s, **inputs(s))


def test_an_unknown_shape_is_checked_in_the_run(model, s, entries):
    x = ops.placeholder(s, rt.float32)
    y = entries["layers"].build(s, x=x)["y"]
    with pytest.raises(rt.InvalidArgumentError, match="not compatible"):
        model.session.run(y, {x: [[1, 2, 3]]})


def test_other_scopes_are_refused(entries):
    for scope in rt.Scope(), rt.EagerScope():
        with pytest.raises(rt.InvalidArgumentError, match=r"rt.Scope\(model.graph\)"):
            entries["count"].build(scope, x=1.0)


def test_an_error_may_be_deferred(model, entries):
    s = rt.Scope(model.graph, defer_errors=True)
    ops.neg(s, entries["count"].build(s, x="text")["y"])
    assert "count" in str(s.error)


def test_the_trace_is_chosen_as_for_a_call(model, s):
    nested = model.functions["nested"]
    for pair, scale in ((1.0, 2.0), 2), ((1, 2), 2), ((1.0, 2.0), 10):
        result = nested.build(s, [s.constant(pair[0]), pair[1]], scale=scale)
        assert result["rest"][1] is None
        found = model.session.run([result["sum"], result["rest"][0]])
        assert found == [3, scale] and result["sum"].dtype is s.constant(pair).dtype
    with pytest.raises(rt.ArgumentTypeError, match="no trace fits"):
        nested.build(s, [s.constant(1.0)] * 2, scale=3)


def test_a_ragged_value_is_a_tuple_of_components(model, s):
    ragged = model.functions["ragged"]
    doubled, _ = ragged.build(s, rt.Ragged(np.float32([1, 2, 3]), [0, 2, 3]))
    assert model.session.run(ragged.build(s, doubled)[1]).tolist() == [6, 6]


def test_a_compiled_function_gives_xlas_results(model, s, entries):
    x = np.float32([1, 2, 3])
    y = model.session.run(entries["compiled"].build(s, x=x)["y"])
    np.testing.assert_array_equal(y, entries["compiled"](x=x)["y"])


@pytest.mark.parametrize("name", ["compiled", "compiled_loop"])
def test_xlas_random_numbers_are_not_recomputed(s, entries, name):
    x = s.constant([1.0, 2.0, 3.0])
    y = entries[name].build(s, x=x)["y"]
    with pytest.raises(rt.UnimplementedError, match="would not give the same result"):
        rt.gradients(s, y, x)


def test_a_tf1_signature(buildable):
    model = rt.load_saved_model(buildable / "tf1")
    s, serve = rt.Scope(model.graph), model.signatures["serving_default"]
    x = s.constant([1.0])
    y = serve.build(s.sub_scope("b"), x=serve.build(s.sub_scope("a"), x=x)["y"])["y"]
    found = model.session.run([y, "a/hidden:0", *rt.gradients(s, y, x)])
    assert np.ravel(found).tolist() == [199, 4, 8 * 7 * 8]


def test_a_tf1_branch(buildable):
    model = rt.load_saved_model(buildable / "cond")
    s, serve = rt.Scope(model.graph), model.signatures["serving_default"]
    ys = [serve.build(s, x=[x])["y"] for x in (1.0, -1.0)]
    assert np.ravel(model.session.run(ys)).tolist() == [5, -2]


def test_the_gradient_of_dropout_uses_the_same_mask(model, s, entries):
    x = s.constant(np.ones(200, np.float32))
    y = entries["dropout"].build(s, x=x)["y"]
    value, grad = model.session.run([y, *rt.gradients(s, y, x)])
    assert set(value) == {0, 2} and (value == grad).all()
    y = entries["dropout_in_a_loop"].build(s, x=x)["y"]
    with pytest.raises(rt.UnimplementedError, match="RandomUniform would not"):
        rt.gradients(s, y, x)


@pytest.mark.wheel
@pytest.mark.sweep
def test_tensorflow_loads_what_was_built(buildable, tmp_path):
    model = rt.load_saved_model(buildable / "stateful")
    s = rt.Scope(model.graph)
    word = ops.placeholder(s, rt.string, shape=[])
    ids = model.signatures["look_up"].build(s, words=word[None])["ids"]
    y = model.functions["count"].build(s, ops.cast(s, ids[0], rt.float32) + 1)["y"]
    y = ops.neg(s, ops.neg(s, y, name="last"), name="Last")  # Only their case differs.
    rt.save_model(
        tmp_path / "m", model.session, {"serving_default": ({"x": word}, {"y": y})}
    )
    assert rt.load_saved_model(tmp_path / "m").signatures["serving_default"]("one") == {
        "y": 12
    }
    code = """
        import sys, tensorflow as tf
        model = tf.saved_model.load(sys.argv[1])
        serve = model.signatures["serving_default"]
        assert [serve(x=tf.constant("one"))["y"] for _ in range(2)] == [12, 14]
    """
    python(code, tmp_path / "m")


def custom_results(path, how):
    model = rt.load_saved_model(path)
    s, serve = rt.Scope(model.graph), model.signatures["serving_default"]
    x = model.graph.tensor(serve.inputs["x"].name)
    if how == "built":
        return model, s, x, serve.build(s, x=x)
    return (
        model,
        s,
        x,
        {k: model.graph.tensor(y.name) for k, y in serve.outputs.items()},
    )


either_way = pytest.mark.parametrize("how", ["built", "called"])


@either_way
def test_saved_custom_gradients(buildable, how):
    expected = dict(np.load(buildable / "custom.npz"))
    model, s, x, ys = custom_results(buildable / "custom", how)
    feeds = {x: expected.pop("x")}
    for key, values in expected.items():
        dx, dw = rt.gradients(s, ops.sin(s, ys[key]), [x, model.variables.handles["w"]])
        found = model.session.run([dx, s.constant(0.0) if dw is None else dw], feeds)
        np.testing.assert_allclose(np.hstack(found), values, 1e-5, err_msg=key)
    [second] = rt.gradients(s, rt.gradients(s, ys["round"], x), x)
    assert model.session.run(second, feeds).tolist() == [7, 7, 7]


@either_way
def test_a_capture_that_some_call_lacks_is_refused(buildable, how):
    _, s, x, ys = custom_results(buildable / "unpassed", how)
    for y in ys.values():
        with pytest.raises(rt.NotFoundError, match="custom gradient"):
            rt.gradients(s, y, x)


@either_way
def test_a_gradient_that_was_not_saved_can_be_given(buildable, how, monkeypatch):
    model, s, x, ys = custom_results(buildable / "unsaved", how)
    monkeypatch.setattr(registry, "_registered", {})
    rt.register_gradient("CustomGradient")(lambda s, call, *dys: dys)
    with pytest.raises(rt.NotFoundError, match="register_gradient") as raised:
        rt.gradients(s, ys["captures"], x)
    name = re.search(r'"(CustomGradient-\d+)"', str(raised.value))[1]
    rt.register_gradient(name)(lambda s, call, *dys: dys)
    assert model.session.run(rt.gradients(s, ys["captures"], x), {x: [3]}) == [6]
