"""Finding the checkpoint that TensorFlow finds, and keeping its values and dtypes."""

import os
import shutil

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.runtime.toolkit.models.replay import assert_same, in_tensorflow

DATA = "data-00000-of-00001"


def assert_holds(checkpoint, arrays):
    assert list(checkpoint) == sorted(arrays)
    for key, value in arrays.items():
        assert_same(checkpoint[key], np.asarray(value))


def name_latest(folder, path):
    (folder / "checkpoint").write_text(f'model_checkpoint_path: "{path}"')


@pytest.mark.parametrize("folder", ["plain", "lr=[1,2] *"])
@pytest.mark.parametrize(
    "name",
    [
        "v1",
        "v1/checkpoint",
        "v1/model.ckpt-9",
        "v1/model.ckpt-9.meta",
        "v1_sharded",
        "v1_sharded/model.ckpt-9",
        "v1_sharded/model.ckpt-9.meta",
        "v1_sharded/model.ckpt-9-?????-of-00002",
        "v1_sharded/model.ckpt-9-*",
        "v2_sharded",
        "v2_sharded/model.ckpt-9.data-00001-of-00002",
    ],
)
def test_each_layout_is_read(stored, expected, tmp_path, folder, name):
    layout = name.partition("/")[0]
    shutil.copytree(stored / layout, tmp_path / folder / layout)
    assert_holds(rt.read_checkpoint(tmp_path / folder / name), expected["layouts"])


def test_a_folder_with_one_v1_file_and_no_state_file(stored, expected, tmp_path):
    for name in "model.ckpt-9", "model.ckpt-9.meta":
        shutil.copy(stored / "v1" / name, tmp_path)
    assert_holds(rt.read_checkpoint(tmp_path), expected["layouts"])


def test_a_v1_variable_is_joined_from_its_shards_or_refused(stored, expected):
    assert_holds(rt.read_checkpoint(stored / "v1_spread"), expected["v1_spread"])
    for shard in (stored / "v1_spread").glob("model-*"):
        if "spread" in (checkpoint := rt.read_checkpoint(shard)):
            with pytest.raises(rt.Error, match="cannot read 'spread'"):
                checkpoint["spread"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_variable_saved_only_in_part_is_refused(stored, version):
    checkpoint = rt.read_checkpoint(stored / f"first_part_v{version}")
    with pytest.raises(rt.Error, match=r"cannot read 'spread'.*slice"):
        checkpoint["spread"]


def test_the_state_file_names_the_latest(tmp_path):
    run = tmp_path / "run"
    for step, name in enumerate(["run/ckpt", "run/best/ckpt", "other/ckpt"]):
        rt.write_checkpoint(tmp_path / name, {"step": step})
    for path, step in [
        ("ckpt", 0),
        ("best/ckpt", 1),
        ("../other/ckpt", 2),
        (run / "best/ckpt", 1),
        (tmp_path / "other/ckpt", 2),
        ("/moved/run/ckpt", 0),
        ("/moved/run/best/ckpt", 1),
        ("made-up://bucket/run/ckpt", 0),
    ]:
        name_latest(run, path)
        assert rt.read_checkpoint(run)["step"] == step
    for path in "gone/ckpt", run / "gone/ckpt", "ckpt-2":
        name_latest(run, path)
        with pytest.raises(rt.NotFoundError, match=f"{path}, is missing"):
            rt.read_checkpoint(run)


def test_a_state_file_comes_before_a_model_beside_it(models, tmp_path):
    folder = shutil.copytree(models / "tf2", tmp_path / "model")
    rt.write_checkpoint(folder / "ckpt", {"step": 1})
    name_latest(folder, "ckpt")
    assert list(rt.read_checkpoint(folder)) == ["step"]
    assert "step" not in rt.read_checkpoint(folder / "saved_model.pb")


@pytest.mark.slow
def test_tensorflow_follows_a_write_and_finds_the_same_dtypes(
    stored, expected, tmp_path
):
    folder = shutil.copytree(stored / "managed", tmp_path / "managed")
    for step in 30, 50:
        rt.write_checkpoint(folder / f"ckpt-{step}", {"step": step})
        assert rt.read_checkpoint(folder)["step"] == step
    for prefix in "export", "é 3", "best-99", "ckpt-40", "ckpt-x60":
        rt.write_checkpoint(folder / prefix, {"step": 0})
    source = rt.read_checkpoint(stored / "dtypes")
    rt.write_checkpoint(tmp_path / "copy", source)
    code = """
        found["step"] = tf.train.load_variable("managed", "step")
        manager = tf.train.CheckpointManager(tf.train.Checkpoint(), "managed", 3)
        found["kept"] = manager.checkpoints
        dtypes = tf.train.load_checkpoint("copy").get_variable_to_dtype_map()
        found["dtypes"] = {key: dtype.name for key, dtype in dtypes.items()}
    """
    assert in_tensorflow(code, tmp_path) == {
        "step": 50,
        "kept": [f"managed/ckpt-{number}" for number in (1, 2, 30, 50)],
        "dtypes": expected["dtypes"],
    }


@pytest.mark.parametrize("text", [None, b"", b"notes", b"\xff", b"step: 3"])
def test_a_write_makes_no_state_file_and_spoils_no_other(tmp_path, text):
    file = tmp_path / "checkpoint"
    if text is not None:
        file.write_bytes(text)
    rt.write_checkpoint(tmp_path / "a", {"x": 1})
    assert (file.read_bytes() if file.exists() else None) == text


def test_each_dtype_survives_any_way_of_copying(stored, expected, tmp_path, s, e):
    source = rt.read_checkpoint(stored / "dtypes")
    assert {key: x.dtype.name for key, x in source.specs.items()} == expected["dtypes"]
    specs = dict(source.specs)
    # TensorFlow has no kernel for a variable of these.
    held = {k: x for k, x in specs.items() if x.dtype not in (rt.qint16, rt.quint16)}
    for key, (dtype, _) in held.items():
        rt.Variable(s, source[key], dtype, name=key)
    (session := rt.Session(s.graph)).restore(source)
    rt.save_model(tmp_path / "model", session, {})
    assert dict(rt.read_checkpoint(tmp_path / "model").specs) == held
    tensors = {key: e.constant(source[key], x.dtype) for key, x in specs.items()}
    for arrays in dict(source), session.variables, tensors:
        rt.write_checkpoint(tmp_path / "copy", arrays)
        copy = rt.read_checkpoint(tmp_path / "copy")
        assert dict(copy.specs) == {key: specs[key] for key in arrays}
        assert all(np.array_equal(copy[key], source[key]) for key in arrays)
    assert ops.neg(e, source["qint32/1"]).dtype is rt.int32


def overwrite(prefix):
    rt.write_checkpoint(prefix, {"a": [7.0, 8.0], "b": ["new"]})


def overwrite_in_place(prefix):
    overwrite(other := prefix.with_name("other"))
    for suffix in "index", DATA:
        shutil.copyfile(f"{other}.{suffix}", f"{prefix}.{suffix}")
        os.utime(f"{prefix}.{suffix}", (0, 0))  # The clock may not have ticked.


def delete(prefix):
    shutil.rmtree(prefix.parent)


@pytest.mark.parametrize("name", ["c", "c[0]"])
@pytest.mark.parametrize("change", [overwrite, overwrite_in_place, delete])
def test_an_open_checkpoint_has_its_old_values_or_says_why_not(tmp_path, name, change):
    rt.write_checkpoint(
        prefix := tmp_path / "run" / name, {"a": [1.0, 2.0], "b": "old"}
    )
    unread, begun = rt.read_checkpoint(prefix), rt.read_checkpoint(prefix)
    assert begun["a"].tolist() == [1, 2]
    change(prefix)
    for checkpoint in unread, begun:
        if checkpoint is begun and change is not overwrite_in_place:
            assert checkpoint["b"] == b"old"
            continue
        for key in checkpoint:
            with pytest.raises(
                rt.NotFoundError, match="files were replaced or deleted"
            ):
                checkpoint[key]


def test_a_replaced_v1_file_never_gives_new_values(stored, tmp_path):
    checkpoint = rt.read_checkpoint(file := shutil.copy(stored / "ref/v1", tmp_path))
    os.replace(shutil.copy(stored / "resource/v1", tmp_path / "new"), file)
    for key in "scale", "rows":
        with pytest.raises(rt.NotFoundError, match="files were replaced"):
            checkpoint[key]
