import shutil

import numpy as np
import pytest

import genop_runtime as rt
from genop_runtime._binding import protos


@pytest.mark.parametrize("name", ["tf1", "tf1_text", "tf2"])
def test_variables_assets_and_tables_are_restored(models, name):
    with rt.load_saved_model(models / name) as model:
        line, lookup = model.signatures["serving_default"], model.signatures["lookup"]
        assert line(x=[[0], [1], [2]])["y"].tolist() == [[2], [2.5], [3]]
        assert lookup(words=["two", "ten"])["ids"].tolist() == [2, -1]
        assert line.inputs["x"][1:] == (rt.float32, (None, 1))
        assert "(words: string[None]) -> (ids: int64" in repr(lookup)
        feeds = {model.graph.tensor(line.inputs["x"].name): [[4]]}
        assert model.session.run(line.outputs["y"].name, feeds) == 4
    with pytest.raises(rt.FailedPreconditionError, match="closed"):
        line(x=[[0]])


def test_a_keras_export(models):
    reference = np.load(models / "keras.npz")
    serve = rt.load_saved_model(models / "keras").signatures["serving_default"]
    [output] = serve(image=reference["images"]).values()
    np.testing.assert_allclose(output, reference["expected"], atol=1e-5)


def test_errors_list_the_valid_choices(models):
    with pytest.raises(rt.NotFoundError, match=r"tagged \['train'\]; use \['serve'\]"):
        rt.load_saved_model(models / "tf2", ["train"])
    signatures = rt.load_saved_model(models / "tf2", "serve").signatures
    with pytest.raises(KeyError, match=r"\['lookup', 'serving_default'\]"):
        signatures["predict"]
    with pytest.raises(TypeError, match=r"takes \(x: float32\[None, 1\]\).*\(z\)"):
        signatures["serving_default"](z=1)
    with pytest.raises(
        rt.InvalidArgumentError, match="serving_default: x: expected shape"
    ):
        signatures["serving_default"](x=[1])


def test_a_sparse_input(models):
    values = rt.load_saved_model(models / "tf1").signatures["sparse"]
    assert values(x=rt.Sparse([[0, 1]], [2.5], [2, 2]))["y"].tolist() == [2.5]
    with pytest.raises(TypeError, match="sparse: x: expected a Sparse, got list"):
        values(x=[1])


def test_an_unregistered_op_says_to_load_its_library(models, tmp_path):
    file = shutil.copytree(models / "tf2", tmp_path / "model") / "saved_model.pb"
    model = protos.parse("SavedModel", file.read_bytes())
    for function in model.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            node.op = node.op.replace("AddV2", "MyAdd")
    file.write_bytes(model.SerializeToString())
    with pytest.raises(rt.NotFoundError, match=r"MyAdd.*load_op_library"):
        rt.load_saved_model(file.parent)


def test_a_path_that_is_not_a_model(models, tmp_path):
    with pytest.raises(rt.NotFoundError, match="not a SavedModel"):
        rt.load_saved_model(tmp_path)
    data = (models / "tf2" / "saved_model.pb").read_bytes()
    (tmp_path / "saved_model.pb").write_bytes(data[:500])
    with pytest.raises(rt.InvalidArgumentError, match="truncated"):
        rt.load_saved_model(tmp_path)
