"""`session.restore`, models with no saver, and reading and setting variables."""

import shutil
import sys

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.values.wire import integer, nested
from tests.runtime.toolkit.models.replay import assert_same, in_tensorflow
from tests.support import ROOT, run

X, WORDS = np.float32([[1, 2, 3]]), ["two", "ten"]
KINDS = "ref", "resource"
TWO_CPUS = nested(1, nested(1, b"CPU") + integer(2, 2))  # ConfigProto.device_count


def assert_values(session, values):
    for name, value in values.items():
        assert_same(session.variables[name], np.asarray(value))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "graph, checkpoint, opened",
    [
        ("v2.meta", "v2", False),
        ("v2.meta", "", True),
        ("v1.meta", "v1", False),
        ("bare.pb", "v2.meta", True),
    ],
)
def test_a_graph_gets_its_values(stored, expected, kind, graph, checkpoint, opened):
    session = rt.Session(rt.load_graph(stored / kind / graph))
    path, (values, y) = stored / kind / checkpoint, expected[kind]
    session.restore(rt.read_checkpoint(path) if opened else path)
    assert {"rows/part_11", "columns/part_1/Momentum"} < values.keys()
    assert_values(session, values)
    assert_same(session.run("y", {"x": X}), y)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "change, why",
    [
        ({"shift": None}, "lacks variable 'shift'"),
        ({"rows": None}, "lacks variable 'rows/part_0'"),
        ({"shift": np.float64(1)}, "'shift' is float32, but was float64"),
        ({"shift": np.float32([1])}, r"variable 'shift': expected shape \(\)"),
        ({"rows": np.ones((26, 5), "f4")}, r"'rows/part_0'.* shape \(26, 5\)"),
        ({"rows": np.ones((25, 4), "f4")}, "variable 'rows/part_0': expected shape"),
        ({"rows": np.ones((3, 5), "f4")}, "'rows/part_0'"),
        ({"columns": np.float32(1)}, "'columns/part_0'"),
    ],
)
def test_a_misfit_is_named_and_nothing_changes(
    stored, expected, tmp_path, kind, change, why
):
    session = rt.Session(rt.load_graph(stored / kind / "v2.meta"))
    session.restore(saved := rt.read_checkpoint(stored / kind))
    arrays = {key: value + np.float32(1) for key, value in saved.items()} | change
    rt.write_checkpoint(
        tmp_path / "c", {k: x for k, x in arrays.items() if x is not None}
    )
    with pytest.raises(rt.Error, match=why):
        session.restore(tmp_path / "c")
    assert_values(session, expected[kind][0])


def test_a_variable_added_to_a_graph_must_be_in_the_checkpoint(stored):
    graph = rt.load_graph(stored / "ref/v2.meta")
    rt.Variable(rt.Scope(graph), 0, name="late")
    with pytest.raises(rt.NotFoundError, match="lacks variable 'late'"):
        rt.Session(graph).restore(stored / "ref")


def test_a_savers_own_keys_and_tables_are_followed(stored):
    session = rt.Session(rt.load_graph(stored / "renamed/model.meta"))
    session.restore(stored / "renamed")
    assert dict(session.variables) == {"a": 1, "b": 2}
    assert session.run("ids").tolist() == [-1, 10]


@pytest.mark.parametrize("checkpoint", ["tables", "tables_checkpoint"])
def test_a_tf2_model_takes_an_object_checkpoint(stored, expected, checkpoint):
    model = rt.load_saved_model(stored / "empty_tables")
    model.session.restore(stored / checkpoint)
    assert model.variables["weight"] == 3
    assert_same(model.signatures["serving_default"](WORDS), expected["tables"])


def test_a_keras_export_takes_its_own_weights_back(stored):
    model = rt.load_saved_model(stored / "keras")
    before = dict(model.variables)
    model.variables.update({key: x + 1 for key, x in before.items()})
    model.session.restore(stored / "keras")
    assert_same(dict(model.variables), before)


def test_restore_checks_its_argument_and_its_session(s, tmp_path):
    rt.Variable(s, 1, name="x")
    rt.write_checkpoint(tmp_path / "c", {"x": 2, "unused": 3})
    with rt.Session(s.graph) as session:
        session.restore(tmp_path)
        assert dict(session.variables) == {"x": 2}
        for wrong, why in (None, "expected a path"), ("ram://a/c", "is a URL"):
            with pytest.raises(rt.InvalidArgumentError, match=why):
                session.restore(wrong)
    with pytest.raises(rt.FailedPreconditionError, match="closed"):
        session.restore(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["no_saver", "plain"])
def test_a_tf1_model_needs_no_saver(stored, expected, tmp_path, name, kind):
    folder = shutil.copytree(stored / f"{name}_{kind}", tmp_path / "model")
    model, (y, trainable) = rt.load_saved_model(folder), expected[f"{name}_{kind}"]
    assert_same(model.signatures["serving_default"](x=X)["y"], y)
    assert model.variables.trainable == trainable
    shutil.rmtree(folder / "variables")
    with pytest.raises(rt.NotFoundError, match=r"cannot load .*variables"):
        rt.load_saved_model(folder)


def test_a_tf1_model_with_no_saver_is_saved_or_refused(stored, tmp_path):
    for kind in KINDS:
        model = rt.load_saved_model(stored / f"plain_{kind}")
        model.variables["w"] = X * 10
        model.save(tmp_path / kind)
        assert_same(rt.load_saved_model(tmp_path / kind).variables["w"], X * 10)
    code = f"""
        for kind in {KINDS}:
            serve = (model := tf.saved_model.load(kind)).signatures["serving_default"]
            found[kind] = serve(x=tf.ones([1, 3]))["y"]
    """
    assert_same(dict.fromkeys(KINDS, X * 10 + 2), in_tensorflow(code, tmp_path))
    with pytest.raises(rt.UnimplementedError, match="partitions without a saver"):
        rt.load_saved_model(stored / "no_saver_ref").save(tmp_path / "split")


def test_trainable_leaves_out_statistics_and_frozen_layers(stored, expected, zoo, s):
    variables = rt.load_saved_model(stored / "keras").variables
    assert_same([variables[key] for key in variables.trainable], expected["keras"])
    assert len(variables.trainable) == 4 and len(variables) == 10
    assert rt.load_saved_model(zoo / "stateful").variables.trainable == ["count"]
    rt.Variable(s, 1.0, name="weight")
    rt.Variable(s, 1, name="step")
    assert rt.Session(s.graph).variables.trainable == ["weight"]


def test_save_model_keeps_which_variables_are_trainable(stored, expected, tmp_path):
    model = rt.load_saved_model(stored / "keras")
    s, serve = rt.Scope(model.graph), model.signatures["serving_default"]
    [(key, spec)] = serve.inputs.items()
    inputs = {key: ops.placeholder(s, spec.dtype, shape=spec.shape)}
    rt.save_model(tmp_path, model.session, {"f": (inputs, serve.build(s, **inputs))})
    copy = rt.load_saved_model(tmp_path).variables
    found = [copy[key].tobytes() for key in copy.trainable]
    assert sorted(found) == sorted(x.tobytes() for x in expected["keras"])


@pytest.mark.parametrize(
    "config", [None, b"", TWO_CPUS, rt.Config(soft_placement=True)]
)
def test_variables_are_the_ones_that_the_graph_uses(s, config):
    device = s.with_device("/cpu:1" if config == TWO_CPUS else "/cpu:0")
    handles = {}
    for n in range(210):
        options = {"container": "ab"[n % 2], "shared_name": f"shared{n // 2}"}
        scope = s if n % 3 else device
        handle = ops.var_handle_op(scope, rt.int32, [], **options)
        handles[handle.op.name] = ops.read_variable_op(s, handle, rt.int32)
    for options in {}, {}, {"shared_name": "x"}, {"shared_name": "x", "container": "c"}:
        handle = ops.variable_v2(device, [], rt.int32, **options)
        handles[handle.op.name] = handle
    session = rt.Session(s.graph, config=config)
    for name in "VarHandleOp_7", "VariableV2_1":
        with pytest.raises(rt.FailedPreconditionError, match=f"variable '{name}'"):
            session.variables[name]
    values = {name: n for n, name in enumerate(handles)}
    session.variables.update(values)
    assert session.run(handles) == dict(session.variables) == values


def test_the_fine_tuning_example_changes_only_trainable_variables(stored, tmp_path):
    x = np.random.default_rng(0).normal(size=(8, 3)).astype("f4")
    np.savez(data := tmp_path / "data.npz", x=x, y=np.arange(8) % 2)
    script = ROOT / "examples" / "fine_tune.py"
    run(sys.executable, script, stored / "keras", data, tmp_path / "tuned")
    before = rt.load_saved_model(stored / "keras").variables
    after = rt.load_saved_model(tmp_path / "tuned").variables
    changed = [key for key in before if not np.array_equal(before[key], after[key])]
    assert changed == before.trainable


def test_sessions_of_one_graph_share_its_accessors(s):
    rt.Variable(s, 1, name="x")
    sizes = []
    for config in None, TWO_CPUS, None, TWO_CPUS:
        session = rt.Session(s.graph, config=config)
        session.variables["x"] = len(sizes)
        assert session.variables["x"] == len(sizes)
        sizes.append(len(s.graph))
    copy = rt.Session(rt.Graph.from_bytes(s.graph.to_bytes()))
    copy.variables["x"] = 9
    assert sizes[1] == sizes[3] and dict(copy.variables) == {"x": 9}
    assert ops.placeholder(s, rt.int32, shape=[]).shape == ()
