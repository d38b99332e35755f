"""Each kind of model file, given to each reader."""

import os
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import genop_runtime as rt
from tests.runtime.toolkit.models.replay import X, assert_same
from tests.support import ROOT, compile_op, python

GRAPHS = ["frozen.pb", "frozen.pbtxt", "meta.pbtxt", "checkpoint/tf1-7.meta"]


@pytest.mark.wheel
def test_a_loaded_graph_reads_a_file_anew(tmp_path, monkeypatch):
    code = """
        import tensorflow as tf
        model = tf.Module()
        model.f = tf.function(lambda: tf.strings.upper(tf.io.read_file("file")), [])
        tf.saved_model.save(model, "model", {"f": model.f})
        frozen = model.f.get_concrete_function().graph.as_graph_def()
        tf.io.write_graph(frozen, ".", "frozen.pb", as_text=False)
    """
    python(code, cwd=tmp_path)
    monkeypatch.chdir(tmp_path)
    model = rt.load_saved_model(tmp_path / "model")
    session = rt.Session(rt.load_graph(tmp_path / "frozen.pb"))
    for text in b"A", b"B":
        (tmp_path / "file").write_bytes(text.lower())
        assert model.functions["f"]() == session.run("Identity:0") == text
        assert model.signatures["f"]() == {"output_0": text}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_gives_what_tensorflow_gave(zoo, name):
    graph = rt.load_graph(zoo / name)
    with rt.Session(graph, config=rt.Config(soft_placement=True)) as session:
        session.restore(zoo / "checkpoint" / "tf1-7")
        assert_same(session.run("y:0", {"x:0": X}), np.load(zoo / "frozen.npz")["y"])


def test_text_with_a_bom_and_comments(zoo, tmp_path):
    text = "\ufeff# Frozen.\n" + (zoo / "frozen.pbtxt").read_text()
    (file := tmp_path / "graph").write_bytes(text.replace("\n", "\r\n").encode())
    assert len(rt.load_graph(file)) == len(rt.load_graph(zoo / "frozen.pb"))
    file.write_text('node { name: "a" op: "NoOp" inptu: "^b" }')
    with pytest.raises(rt.InvalidArgumentError, match=r'graph: 1:\d+ .*"inptu"'):
        rt.load_graph(file)


def test_colocation_with_a_node_that_was_frozen_away(tmp_path):
    attr = 'attr { key: "_class" value { list { s: "loc:@gone" } } }'
    (file := tmp_path / "graph.pbtxt").write_text(
        f'node {{ name: "a" op: "NoOp" {attr} }}'
    )
    assert "a" in rt.load_graph(file)


@pytest.mark.parametrize(
    "name, expected",
    [
        ("checkpoint/tf2", "tf2"),
        ("checkpoint/tf2.index", "tf2"),
        ("checkpoint/tf2.data-00000-of-00001", "tf2"),
        ("checkpoint/tf1-7", "tf1-7"),
        ("checkpoint/tf1-7.meta", "tf1-7"),
        ("checkpoint/checkpoint", "tf1-7"),
        ("checkpoint", "tf1-7"),
        ("tf1_gpu", "tf1-7"),
        ("tf1_gpu/variables", "tf1-7"),
        ("tf1_gpu/saved_model.pb", "tf1-7"),
    ],
)
def test_a_checkpoint_by_any_of_its_names(zoo, name, expected):
    arrays = pickle.loads((zoo / f"{expected}.pickle").read_bytes())
    checkpoint = rt.read_checkpoint(zoo / name)
    assert list(checkpoint) == sorted(arrays)
    for key, value in arrays.items():
        assert_same(
            checkpoint[key], np.asarray(value, checkpoint.specs[key].dtype.numpy)
        )
    with pytest.raises(KeyError, match="no key 'z'; there are"):
        checkpoint["z"]


@pytest.mark.parametrize(
    "read, name, advice",
    [
        *((rt.load_saved_model, name, "GraphDef; .* rt.load_graph") for name in GRAPHS),
        (rt.load_saved_model, "checkpoint/tf2", "a checkpoint; .* rt.read_checkpoint"),
        (rt.load_saved_model, "hub/variables", "a checkpoint; .* rt.read_checkpoint"),
        (rt.load_saved_model, ".", "did you mean .*tf1_untagged"),
        (rt.load_saved_model, "absent", "no such file"),
        (rt.load_graph, "hub", "a SavedModel; .* rt.load_saved_model"),
        (rt.load_graph, "hub/saved_model.pb", "a SavedModel; .* rt.load_saved_model"),
        (rt.load_graph, "checkpoint/tf1-7.index", "rt.read_checkpoint"),
        (rt.load_graph, "example.pb", "truncated or in another format"),
        (rt.read_checkpoint, "frozen.pb", "a GraphDef; .* rt.load_graph"),
        (rt.read_checkpoint, "meta.pbtxt", "a MetaGraphDef; .* rt.load_graph"),
        (rt.read_checkpoint, "tf1_cluster", "a SavedModel without variables"),
    ],
)
def test_one_kind_given_for_another(zoo, read, name, advice):
    with pytest.raises(rt.Error, match=advice):
        read(zoo / name)


@pytest.mark.parametrize(
    "read", [rt.load_saved_model, rt.load_graph, rt.read_checkpoint]
)
def test_kinds_that_genop_does_not_read(read, tmp_path):
    (tmp_path / "a.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    (tmp_path / "a.tflite").write_bytes(b"\x1c\0\0\0TFL3")
    (tmp_path / "empty").touch()
    zipfile.ZipFile(tmp_path / "a.keras", "w").close()
    for name, advice in [
        ("a.h5", r"Keras file.*model\.export"),
        ("a.keras", r"Keras file.*model\.export"),
        ("a.tflite", "Lite"),
        ("empty", "truncated"),
    ]:
        with pytest.raises(rt.Error, match=advice):
            read(tmp_path / name)
    with pytest.raises(TypeError, match="expected a path"):
        read(None)


@pytest.mark.parametrize("url", ["ram://a/b", b"made+up://a/b", Path("ram://a/b")])
def test_a_url_is_refused_wherever_a_path_is_taken(models, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    model = rt.load_saved_model(models / "tf2")
    for call in (
        rt.load_saved_model,
        rt.load_graph,
        rt.load_op_library,
        rt.read_checkpoint,
        model.save,
        lambda path: rt.write_checkpoint(path, {"x": 1}),
        lambda path: rt.save_model(path, model.session, {}),
    ):
        with pytest.raises(rt.InvalidArgumentError, match=r"/a/b is a URL"):
            call(url)
    assert not os.listdir()
    rt.write_checkpoint("12:30/a:b", {"x": 1})
    assert dict(rt.read_checkpoint("12:30")) == {"x": 1}


def test_bytes_of_another_kind_are_named(zoo):
    for name, kind in ("checkpoint/tf1-7.meta", "Meta"), (
        "hub/saved_model.pb",
        "Saved",
    ):
        with pytest.raises(rt.InvalidArgumentError, match=f"it is a {kind}.* rt.load_"):
            rt.Graph.from_bytes((zoo / name).read_bytes())


def test_a_model_by_its_file_and_from_another_folder(zoo, monkeypatch, tmp_path):
    monkeypatch.chdir(zoo)
    model = rt.load_saved_model("text/saved_model.pb")
    monkeypatch.chdir(tmp_path)
    assert model.functions["read"]() == {"text": b"zero\none\ntwo\n"}
    model.save("copy")


@pytest.mark.parametrize(
    "name", ["hub", "keras_saved", "tf1_gpu", "no_saver", "anonymous"]
)
@pytest.mark.parametrize("lost", ["*", "*.index", "*.data-*"])
def test_lost_variables_fail_the_load(zoo, tmp_path, name, lost):
    folder = shutil.copytree(zoo / name, tmp_path / name)
    for file in (folder / "variables").glob(lost):
        file.unlink()
    with pytest.raises(rt.NotFoundError, match=r"cannot load .*variables"):
        rt.load_saved_model(folder)


def test_a_model_without_state_needs_no_variables(zoo, tmp_path):
    folder = shutil.copytree(zoo / "text", tmp_path / "text")
    shutil.rmtree(folder / "variables")
    assert rt.load_saved_model(folder)(["two"])["ids"][0] == 2


@pytest.mark.parametrize("config", [rt.Config(intra_op_threads=1), b""])
def test_absent_devices_are_ignored_under_any_config(zoo, config):
    model = rt.load_saved_model(zoo / "tf1_gpu", config=config)
    assert model.signatures["serving_default"](x=X)["y"].shape == (2, 2)


def test_a_damaged_checkpoint(tmp_path):
    rt.write_checkpoint(prefix := tmp_path / "a", {"x": np.arange(9.0)})
    (tmp_path / "a.data-00000-of-00001").write_bytes(bytes(72))
    with pytest.raises(rt.DataLossError, match="cannot read 'x'"):
        rt.read_checkpoint(prefix)["x"]
    (tmp_path / "a.index").write_bytes(b"")
    with pytest.raises(rt.Error, match="cannot read"):
        rt.read_checkpoint(prefix)


@pytest.mark.sweep
def test_a_custom_op_without_a_shape_function(tmp_path):
    source = (ROOT / "examples" / "custom_op" / "zero_out.cc").read_text()
    start, end = source.index(".SetShapeFn"), source.index(".Doc(")
    (tmp_path / "op.cc").write_text(source[:start] + source[end:])
    code = """
        import sys, tensorflow as tf
        model, zero_out = tf.Module(), tf.load_op_library(sys.argv[1]).zero_out
        model.f = tf.function(lambda x: zero_out(x), [tf.TensorSpec([2], tf.int32)])
        tf.saved_model.save(model, "tf2", {})
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            x = tf.compat.v1.placeholder(tf.int32, [2])
            save = tf.compat.v1.saved_model.simple_save
            save(session, "tf1", {"x": x}, {"y": zero_out(x)})
    """
    python(
        code,
        library := compile_op(tmp_path / "op.cc", tmp_path / "op.so"),
        cwd=tmp_path,
    )
    code = """
        import sys, pytest, genop_runtime as rt
        function = rt.load_saved_model("tf2").functions["f"]
        with pytest.raises(rt.NotFoundError, match="ZeroOut.*load_op_library"):
            function([3, 4])
        rt.load_op_library(sys.argv[1])
        serve = rt.load_saved_model("tf1").signatures["serving_default"]
        print(function([3, 4]), serve(x=[5, 6])["y"])
    """
    assert python(code, library, cwd=tmp_path).stdout == "[3 0] [5 0]\n"
