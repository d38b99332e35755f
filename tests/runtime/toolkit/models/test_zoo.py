"""genop loads every model that `tf.saved_model.load` does, with the same results."""

import shutil

import pytest

import genop_runtime as rt
from genop.models.model_files import function_specs, read_saved_model, variable_specs
from genop_runtime._toolkit.formats.meta_graphs import select_graph
from tests.runtime.toolkit.models.replay import EACH_MODEL, MODELS, recorded, replay


def test_no_model_is_left_out(zoo):
    assert sorted(name for name, calls in recorded(zoo).items() if calls) == MODELS


@pytest.mark.parametrize("name", MODELS)
def test_each_call_agrees_with_tensorflow(zoo, name):
    with rt.load_saved_model(zoo / name) as model:
        replay(model, recorded(zoo)[name])


@pytest.mark.parametrize("name", EACH_MODEL)
def test_each_call_agrees_after_saving_to_a_path_with_glob_characters(
    zoo, name, tmp_path
):
    first = shutil.copytree(zoo / name, tmp_path / "lr=[1,2]")
    rt.load_saved_model(first).save(second := tmp_path / "é *?[x\\" / "[0]")
    shutil.rmtree(first)
    replay(rt.load_saved_model(second), recorded(zoo)[name])


@pytest.mark.parametrize("name", EACH_MODEL)
def test_the_files_alone_describe_what_is_loaded(zoo, name):
    meta_graph = select_graph(read_saved_model(zoo / name), None, name)
    model = rt.load_saved_model(zoo / name)
    assert list(function_specs(meta_graph)) == list(model.functions)
    specs, values = variable_specs(meta_graph), dict(model.variables)
    assert specs.keys() == values.keys()
    for key, (dtype, shape) in specs.items():
        if dtype is not rt.string and None not in shape:
            assert (dtype.numpy, shape) == (values[key].dtype, values[key].shape)
