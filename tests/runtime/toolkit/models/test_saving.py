"""Variables, and all that genop writes. TensorFlow's Python must load it."""

import os
import pickle
import shutil
import signal

import ml_dtypes
import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding import protos
from tests.runtime.toolkit.models.replay import (
    MODELS,
    X,
    assert_same,
    decoded,
    in_tensorflow,
    recorded,
)
from tests.support import python, snapshot

ARRAYS = {
    **{kind: np.arange(6).astype(kind).reshape(2, 3) for kind in "?bBhHiIlLefdFD"},
    "bfloat16": np.ones(2, ml_dtypes.bfloat16),
    "strided": X.T,
    "é/a b": np.array([b"a\0", b""], object),
    "scalar": np.array(1.5),
    "empty": np.zeros((0, 3), "f4"),
}
WORDS = ["two", "ten"]


def own_model(s):
    """A variable of each kind, a loop, a table, and a node that must stay behind."""
    x = ops.placeholder(s, rt.float32, shape=[None, 3])
    w = rt.Variable(s, X.T, name="layer/w")
    rt.Variable(s, 7, name="step")
    old = ops.variable_v2(s, [2], rt.float32, name="old")
    y = x @ w.read(s) + old
    _, y = rt.while_loop(
        s, lambda s, i, y: i < 2, lambda s, i, y: [i + 1, y * 2], [0, y]
    )
    words = ops.placeholder(s, rt.string, shape=[None])
    table = ops.hash_table_v2(s, rt.string, rt.int64)
    ids = ops.lookup_table_find_v2(s, table, words, np.int64(-1))
    ops.identity(s.with_device("/job:absent"), x, name="unused")
    session = rt.Session(s.graph)
    session.initialize()
    session.variables["old"] = [1, 2]
    session.run(ops.lookup_table_import_v2(s, table, ["two"], np.array([2])))
    signatures = {
        "serving_default": ({"x": x}, {"y": y, "again": y.name, "x": x}),
        "lookup": ({"words": words}, {"ids": ids}),
    }
    return session, signatures


def test_variables_are_found_by_path_or_name(zoo):
    variables = rt.load_saved_model(zoo / "hub").variables
    assert {"a", "alias", "stack.0", "named.x/y"} <= set(variables)
    assert variables.handles["encoder.w"] == variables.handles["alias"]
    assert "same" not in variables and "encoder" not in variables and 0 not in variables
    assert (
        rt.load_saved_model(zoo / "keras_saved")
        .variables["sequential/dense/bias"]
        .any()
    )
    assert list(rt.load_saved_model(zoo / "tf1_gpu").variables)[:2] == ["dense/w", "b"]
    assert not rt.load_saved_model(zoo / "text").variables


def test_an_assignment_is_checked_and_then_seen_by_every_call(zoo):
    model = rt.load_saved_model(zoo / "hub")
    before = model(X)
    model.variables["a"] *= 4
    np.testing.assert_array_equal(model(X), 4 * before)
    model.variables["growing"] = [1, 2, 3]
    for wrong, why in [
        ({"alias": X}, r"variable 'alias': expected shape \(3, 2\)"),
        ({"stack.0": 0.5}, "variable 'stack.0': 0.5 does not fit"),
        ({"b": 0}, "no variable 'b'"),
    ]:
        with pytest.raises(rt.Error, match=why):
            model.variables.update({"a": 0} | wrong)
    assert model.variables["a"] == 8


def test_reading_and_writing_again_adds_no_nodes(s):
    session, _ = own_model(s)
    sizes = set()
    for _ in range(2):
        session.variables["step"] += 1
        sizes.add(len(s.graph))
    assert session.variables["step"] == 9 and len(sizes) == 1


def test_many_variables_are_read_and_written_independently(s):
    expected = {}
    for n in range(230):
        value = np.full(n % 3, n, "f4" if n % 2 else "i8")
        expected[rt.Variable(s, value).name] = value
    session = rt.Session(s.graph)
    session.initialize()
    late = rt.Variable(s, 1.0).name
    with pytest.raises(rt.FailedPreconditionError, match=late):
        session.variables[late]
    changes = {key: -expected[key] for key in list(expected)[::-7]}
    session.variables.update(changes := changes | {late: np.array(2, "f4")})
    assert_same(dict(session.variables), expected | changes)


def test_a_model_can_be_kept_safe_from_a_bad_node(zoo, tmp_path):
    model = rt.load_saved_model(zoo / "hub", config=rt.Config(place_pruned_graph=True))
    ops.sin(rt.Scope(model.graph).with_device("/job:absent"), 1.0)
    model.variables["a"] = 3
    model.save(tmp_path / "model")
    assert_same(rt.load_saved_model(tmp_path / "model")(X), model(X))


def bad_graph():
    s = rt.Scope()
    ops.matrix_determinant(s, np.eye(2, dtype="f2"))
    return s.graph.to_bytes()


BAD_NODES = {
    "no kernel": lambda s: ops.matrix_determinant(s, np.eye(2, dtype="f2")),
    "none at all": lambda s: ops.tpu_ordinal_selector(s),
    "a task": lambda s: s.with_device("/job:ps").constant(1),
    "imported": lambda s: s.graph.import_graph_def(bad_graph(), prefix="bad"),
    "lowered": lambda s: rt.cond(
        s.with_device("CPU:5"), True, *[BAD_NODES["no kernel"]] * 2
    ),
}


@pytest.mark.parametrize("add", BAD_NODES.values(), ids=BAD_NODES)
def test_a_model_refuses_a_node_that_would_strand_it(zoo, tmp_path, add):
    model = rt.load_saved_model(zoo / "keras_exported")
    s = rt.Scope(model.graph)
    bias = max(key for key, x in model.variables.specs.items() if x.shape == (2,))
    model.session.run(
        ops.assign_variable_op(s, model.variables.handles[bias], [7.0, 8])
    )
    with pytest.raises(rt.Error, match=r"no kernel|no task"):
        add(s)
    assert model.session.run(ops.neg(s.with_device("GPU:3"), 1)) == -1
    model.save(tmp_path)
    for each in model, rt.load_saved_model(tmp_path):
        assert each.variables[bias].tolist() == [7, 8]


@pytest.mark.parametrize("name", ["keras_exported", "keras_saved", "tf1_two_graphs"])
def test_specs_need_no_run(zoo, name):
    model = rt.load_saved_model(zoo / name)
    expected = {k: (x.dtype, x.shape) for k, x in model.variables.items()}
    model.close()
    specs = model.variables.specs
    assert (
        expected and {k: (x.dtype.numpy, x.shape) for k, x in specs.items()} == expected
    )
    with pytest.raises(rt.NameNotFoundError):
        specs["absent"]


def test_a_variables_value_cannot_be_changed_in_vain(s):
    rt.Variable(s, [1.0, 2.0], name="w")
    session = rt.Session(s.graph)
    session.initialize()
    variables = session.variables
    for change in (
        lambda w: w.__setitem__(0, 0),
        lambda w: w[:1].fill(0),
        lambda w: np.add(w, 1, out=w),
    ):
        with pytest.raises(ValueError, match="read-only"):
            change(variables["w"])
    variables["w"] *= 2
    (copy := variables["w"].copy())[0] = 0
    copy += 1
    assert (variables["w"].tolist(), copy.tolist()) == ([2, 4], [1, 5])
    w = variables["w"]
    assert type(w + 1) is type(pickle.loads(pickle.dumps(w))) is np.ndarray
    assert (repr(w), type(w.sum())) == (repr(np.float32([2, 4])), np.float32)


def test_a_loaded_graph_can_be_run_and_saved(zoo, tmp_path):
    model = rt.load_saved_model(zoo / "text")
    serve = model.signatures["serving_default"]
    ids = model.graph.tensor(serve.outputs["ids"].name)
    sides = {"words": serve.inputs["words"].name}, {"ids": ids + 1}
    rt.save_model(tmp_path / "own", model.session, {"next": sides})
    own = rt.load_saved_model(tmp_path / "own").signatures["next"]
    assert_same(own(words=WORDS)["ids"], serve(words=WORDS)["ids"] + 1)


@pytest.mark.slow
def test_tensorflow_loads_all_that_genop_writes(zoo, tmp_path, s):
    rt.write_checkpoint(tmp_path / "arrays", ARRAYS)
    assert_same(dict(rt.read_checkpoint(tmp_path / "arrays")), ARRAYS)
    rt.save_model(tmp_path / "own", *own_model(s))
    calls, expected = {}, {}
    for name in sorted(
        set(MODELS) - {"tf1_cluster", "tf1_composite", "composite", "effects"}
    ):
        model = rt.load_saved_model(zoo / name)
        for key, value in model.variables.items():
            if "float" in np.asarray(value).dtype.name:
                model.variables[key] = value * 1.5 + 0.25
        if name == "stateful":
            model.functions["remember"](["zero"])
            calls[name] = (
                "signature",
                "recall",
                (),
                {"words": np.array(["zero", "two"])},
            )
        kind, key, args, kwargs = calls.setdefault(name, recorded(zoo)[name][0][:4])
        model.save(tmp_path / name)
        entries = model.signatures if kind == "signature" else model.functions
        expected[name] = entries[key](*decoded(args), **kwargs)
    assert expected["stateful"]["lengths"].tolist() == [4, 22]
    own = rt.load_saved_model(tmp_path / "own")
    assert "unused" not in own.graph
    expected["own"] = [
        own.signatures["serving_default"](x=X),
        own.signatures["lookup"](words=WORDS),
        dict(own.variables),
    ]
    assert_same(expected["own"][0]["y"], (X @ X.T + np.float32([1, 2])) * 4)
    assert expected["own"][1]["ids"].tolist() == [2, -1]
    del expected["own"][2]["old"]  # TensorFlow lists no variable of that kind.
    np.save(tmp_path / "calls.npy", calls)
    code = f"""
        def tensor(x):
            return tf.constant(x) if isinstance(x, np.ndarray) else x

        for name, call in np.load("calls.npy", allow_pickle=True).item().items():
            kind, key, args, kwargs = tf.nest.map_structure(tensor, call)
            entry = model = tf.saved_model.load(name)
            for step in key.split(".") if kind == "function" else ():
                entry = getattr(entry, step)
            entry = model.signatures[key] if kind == "signature" else entry
            found[name] = entry(*args, **kwargs)
        own = tf.saved_model.load("own")
        found["own"] = [
            own.signatures["serving_default"](x=tf.constant({X.tolist()})),
            own.signatures["lookup"](words=tf.constant({WORDS})),
            {{v.name[:-2]: v.value() for v in own.variables}},
        ]
        reader = tf.train.load_checkpoint("arrays")
        found["arrays"] = {{
            key: np.asarray(reader.get_tensor(key))
            for key in reader.get_variable_to_shape_map()
        }}
    """
    assert_same(expected | {"arrays": ARRAYS}, in_tensorflow(code, tmp_path))


@pytest.mark.parametrize("name", ["keras_exported", "keras_saved"])
def test_updates_through_handles_are_served_and_saved(zoo, tmp_path, name):
    model = rt.load_saved_model(zoo / name)
    serve, s = model.signatures["serving_default"], rt.Scope(model.graph)
    [key], [output] = serve.inputs, serve.outputs
    before = serve.run({key: X})[output]
    bias = model.variables.handles["sequential/dense_1/bias"]
    assert bias in {*model.graph.tensor(serve.outputs[output].name).op.inputs}
    slot = rt.Variable(s, np.ones(2, "f4"))
    model.session.initialize()
    model.session.run(ops.assign_add_variable_op(s, bias, slot.read(s)))
    model.save(tmp_path / "tuned")
    tuned = rt.load_saved_model(tmp_path / "tuned")
    for each in model, tuned:
        assert_same(
            each.signatures["serving_default"].run({key: X})[output], before + 1
        )
    assert slot.name not in tuned.graph
    assert list(rt.read_checkpoint(tmp_path / "tuned")) == list(
        rt.read_checkpoint(zoo / name)
    )


def test_saving_over_a_model_keeps_its_owners_files(zoo, tmp_path):
    folder = shutil.copytree(zoo / "resaved", tmp_path / "model")
    (folder / "notes").mkdir()
    (folder / "notes" / "README").write_text("mine")
    (tmp_path / "latest").symlink_to(folder)
    model = rt.load_saved_model(folder)
    for value in 3, 4:
        model.variables["hub.a"] = value
        model.save(tmp_path / "latest")
        assert rt.load_saved_model(folder).variables["hub.a"] == value
    assert (folder / "notes" / "README").read_text() == "mine"
    assert sorted(os.listdir(tmp_path)) == ["latest", "model"]


@pytest.mark.parametrize("source", ["itself", "another", "session"])
def test_a_save_keeps_what_it_did_not_write(zoo, tmp_path, s, source):
    folder, other = (shutil.copytree(zoo / "resaved", tmp_path / x) for x in "ab")
    mine = ["variables/best.index", "assets.extra/labels.txt", "assets/old/words.txt"]
    for file in *(folder / name for name in mine), other / "assets.extra/warmup":
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    (folder / "variables/latest").symlink_to("best.index")
    modes = {
        mine[0]: 0o400,
        "assets/old": 0o500,
        "variables": 0o700,
        "saved_model.pb": 0o600,
    }
    for name, mode in modes.items():
        (folder / name).chmod(mode)
    for _ in range(2):
        if source == "session":
            rt.save_model(
                folder, rt.Session(s.graph), {"k": ({}, {"y": s.constant(1)})}
            )
        else:
            rt.load_saved_model(folder if source == "itself" else other).save(folder)
    assert [(folder / name).read_text() for name in mine] == ["mine"] * 3
    assert os.readlink(folder / "variables/latest") == "best.index"
    assert {name: (folder / name).stat().st_mode & 0o777 for name in modes} == modes
    assert (folder / "variables/variables.index").exists() == (source != "session")
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


def test_saving_in_place_keeps_the_other_graphs_and_their_state(zoo, tmp_path):
    folder = shutil.copytree(zoo / "tf1_two_graphs", tmp_path / "model")
    prefix = folder / "variables" / "variables"
    rt.write_checkpoint(prefix, {**rt.read_checkpoint(prefix), "w/Adam": [0.5]})
    model = rt.load_saved_model(folder, ["serve"])
    model.variables["w"] = [4, 5, 6]
    model.save(folder)
    assert rt.load_saved_model(folder, ["train"]).variables["w"].tolist() == [4, 5, 6]
    assert rt.read_checkpoint(folder)["w/Adam"] == [0.5]


def test_a_model_is_not_saved_with_another_models_assets(zoo, tmp_path):
    source = shutil.copytree(zoo / "text", tmp_path / "source")
    model, asset = rt.load_saved_model(source), source / "assets" / "vocabulary.txt"
    words = asset.read_bytes()
    asset.write_bytes(words[::-1])
    for target in source, tmp_path / "copy":
        with pytest.raises(rt.NotFoundError, match="not the one that was loaded"):
            model.save(target)
    asset.write_bytes(words)
    model.save(tmp_path / "copy")
    assert (tmp_path / "copy" / "assets" / "vocabulary.txt").read_bytes() == words


def test_an_asset_that_was_never_there_is_missed_too(zoo, tmp_path):
    source = shutil.copytree(zoo / "keras_exported", tmp_path / "source")
    model = protos.parse("SavedModel", (source / "saved_model.pb").read_bytes())
    meta_graph = model.meta_graphs[0]
    asset = meta_graph.asset_file_def.add(filename="absent")
    asset.tensor_info.name = "unused:0"
    node = meta_graph.graph_def.node.add(name="unused", op="Placeholder")
    node.attr["dtype"].type = rt.string.code
    (source / "saved_model.pb").write_bytes(model.SerializeToString())
    with pytest.raises(rt.NotFoundError, match="absent is gone"):
        rt.load_saved_model(source).save(tmp_path / "copy")


def test_a_refused_save_changes_nothing(zoo, tmp_path, s):
    source = shutil.copytree(zoo / "text", tmp_path / "source")
    model = rt.load_saved_model(source)
    model.save(target := tmp_path / "model")
    rt.write_checkpoint(prefix := tmp_path / "a", {"x": 1})
    (source / "assets" / "vocabulary.txt").unlink()
    session, signatures = own_model(s)
    inputs, outputs = signatures["serving_default"]
    rt.Variable(s, 0, name="late")
    before = snapshot(tmp_path)
    for save, why in [
        (lambda: model.save(target), "asset .* is gone"),
        (lambda: model.save(tmp_path), "is not a SavedModel to replace"),
        (lambda: model.save(tmp_path / "a.index"), "is not a SavedModel to replace"),
        (lambda: model.save(tmp_path / "a.index" / "b"), "cannot write"),
        (lambda: rt.save_model(target, session, signatures), "variable late"),
        (lambda: rt.save_model(target, session, {"k": ({}, outputs)}), "is no input"),
        (lambda: rt.save_model(target, session, {"k": (inputs, {})}), "no outputs"),
        (lambda: rt.save_model(target, session, {"k": inputs}), "two dicts"),
        (lambda: rt.save_model(target, rt.Session(rt.Graph()), signatures), "another"),
        (lambda: rt.write_checkpoint(prefix, {"x": 2, "y": None}), "'y'"),
        (lambda: rt.write_checkpoint(prefix, {"": 2}), "cannot have the key"),
        (lambda: rt.write_checkpoint(prefix, {}), "at least one"),
        (lambda: rt.write_checkpoint(tmp_path, {"x": 2}), "is a folder"),
    ]:
        with pytest.raises(rt.Error, match=why):
            save()
    assert snapshot(tmp_path) == before


def test_a_checkpoint_with_glob_characters_in_its_name(tmp_path):
    for value in 1, 2:
        rt.write_checkpoint(prefix := tmp_path / "lr=[1,2]" / "step[*]", {"x": value})
        assert dict(rt.read_checkpoint(prefix)) == {"x": value}
    assert len(os.listdir(prefix.parent)) == 2


KILLED = """
    import os, signal, sys, genop_runtime as rt

    def die_at_each_change(save):
        for step in range(100):
            if not (child := os.fork()):
                changes = iter(range(step))
                def audit(event, arguments):
                    if event in ("os.rename", "os.remove", "os.link", "ctypes.dlsym"):
                        if next(changes, None) is None:
                            os.kill(os.getpid(), signal.SIGKILL)
                save(str(step), lambda: sys.addaudithook(audit))
                os._exit(0)
            print(status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            if status != -signal.SIGKILL:
                break

    def checkpoint(folder, arm):
        rt.write_checkpoint(f"{folder}/c", {"a": 1.0})
        arm()
        rt.write_checkpoint(f"{folder}/c", {"a": 2.0, "b": [3]})

    def model(folder, arm):
        model = rt.load_saved_model(sys.argv[2])
        model.save(f"{folder}/c")
        model.variables["count"] = 6
        arm()
        model.save(f"{folder}/c")

    rt.tensorflow_version()
    die_at_each_change(globals()[sys.argv[1]])
"""


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["checkpoint", "model"])
def test_a_killed_save_leaves_the_old_or_the_new(zoo, tmp_path, kind):
    statuses = python(KILLED, kind, zoo / "effects", cwd=tmp_path).stdout.split()
    assert set(statuses[:-1]) == {str(-signal.SIGKILL)} and statuses[-1] == "0"
    found = []
    for step in range(len(statuses)):
        path = tmp_path / str(step) / "c"
        if kind == "model":
            found.append(str((model := rt.load_saved_model(path)).variables["count"]))
            model.save(path)
        else:
            found.append(
                str({k: v.tolist() for k, v in rt.read_checkpoint(path).items()})
            )
            rt.write_checkpoint(path, {"z": 0})
            assert dict(rt.read_checkpoint(path)) == {"z": 0}
        assert len(os.listdir(path.parent)) == (1 if kind == "model" else 2)
    old, new = ("5", "6") if kind == "model" else ("{'a': 1.0}", "{'a': 2.0, 'b': [3]}")
    assert found == [old] * found.count(old) + [new] * found.count(new)
    assert (found[0], found[-1]) == (old, new)


@pytest.mark.parametrize("name", ["notes.txt", "a.index", "saved_model.pb"])
def test_a_checkpoint_is_read_by_the_prefix_that_wrote_it(tmp_path, name):
    (tmp_path / name).write_text("another file")
    rt.write_checkpoint(tmp_path / name, {"w": 3})
    assert dict(rt.read_checkpoint(tmp_path / name)) == {"w": 3}


@pytest.mark.parametrize("key", ["__saved_model_init_op", "\udcff"])
def test_a_key_that_no_signature_can_have(s, tmp_path, key):
    signatures = {key: ({}, {"y": s.constant(1)})}
    with pytest.raises(rt.InvalidArgumentError, match=r"reserves|not Unicode"):
        rt.save_model(tmp_path, rt.Session(s.graph), signatures)


def test_saving_over_the_working_folder_leaves_the_process_in_it(
    models, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(models / "tf2", tmp_path / "model"))
    model = rt.load_saved_model(".")
    for _ in range(2):
        model.save(".")
        assert "saved_model.pb" in os.listdir(".")
