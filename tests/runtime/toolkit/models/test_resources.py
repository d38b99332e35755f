"""A save keeps the state of each resource that a signature needs, or refuses."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.runtime.toolkit.models.replay import (
    MODELS,
    assert_same,
    decoded,
    in_tensorflow,
    recorded,
)

WORDS, TEN, MISSING = ["two", "ten"], np.array([10]), np.int64(-1)
ITEMS = {"output_types": [rt.int64], "output_shapes": [[]]}


def resaved(model, key, path):
    """Save one signature of a loaded model with `save_model`, and load that."""
    signature = model.signatures[key]
    sides = [
        {name: spec.name for name, spec in specs.items()}
        for specs in (signature.inputs, signature.outputs)
    ]
    rt.save_model(path, model.session, {key: sides})
    return rt.load_saved_model(path).signatures[key]


def call(s, body):
    [y] = ops.stateful_partitioned_call(s, [], [rt.int64], rt.function(body, []))
    return y


def reloaded(session, y, path):
    rt.save_model(path, session, {"k": ({}, {"y": y})})
    return rt.load_saved_model(path).signatures["k"]()["y"].tolist()


def test_tables_are_saved_wherever_tensorflow_made_them(stored, expected, tmp_path):
    for name in "tables", "tables_resaved":
        model = rt.load_saved_model(stored / name)
        assert_same(
            resaved(model, "serving_default", tmp_path / name)(WORDS),
            expected["tables"],
        )
        s = rt.Scope(model.graph)
        built = model.signatures["serving_default"].build(s, words=s.constant(WORDS))
        assert reloaded(model.session, built["dense"], tmp_path / "built") == [-1, 10]
    code = f"""
        model = tf.saved_model.load("tables_resaved")
        found = model.signatures["serving_default"](words=tf.constant({WORDS}))
    """
    assert_same(expected["tables"], in_tensorflow(code, tmp_path))


@pytest.mark.sweep
@pytest.mark.parametrize("name", MODELS)
def test_each_signature_agrees_after_save_model(zoo, tmp_path, name):
    model = rt.load_saved_model(zoo / name)
    for kind, key, *rest in recorded(zoo)[name]:
        args, kwargs, result = decoded(rest)
        if kind == "function":
            model.functions[key](*args, **kwargs)
        elif kind == "signature":
            signature = model.signatures[key]
            specs = *signature.inputs.values(), *signature.outputs.values()
            if result and all(spec.kind == "dense" for spec in specs):
                assert_same(resaved(model, key, tmp_path)(**kwargs), result)
            signature(**kwargs)


def shared_table(s):
    return ops.mutable_hash_table_v2(s, rt.string, rt.int64, shared_name="table")


def find_in(make):
    return lambda s: ops.lookup_table_find_v2(s, make(s), WORDS, MISSING)


def test_a_table_that_a_function_names_is_saved_through_the_graphs_handle(s, tmp_path):
    handle, session = shared_table(s), rt.Session(s.graph)
    session.run(ops.lookup_table_insert_v2(s, handle, ["ten"], TEN))
    y = call(s.with_control_dependencies(handle), find_in(shared_table))
    assert reloaded(session, y, tmp_path) == [-1, 10]


@pytest.mark.parametrize("make", [ops.hash_table, ops.mutable_hash_table])
def test_a_ref_table_is_saved(s, tmp_path, make):
    table, session = make(s, rt.string, rt.int64), rt.Session(s.graph)
    session.run(ops.lookup_table_import(s, table, ["ten"], TEN))
    y = ops.lookup_table_find(s, table, WORDS, MISSING)
    assert reloaded(session, y, tmp_path) == [-1, 10]


def named_variable(s):
    handle = ops.var_handle_op(s, rt.int64, [], shared_name="counter")
    return ops.read_variable_op(s, handle, rt.int64)


def queue_size(s):
    queue = ops.fifo_queue_v2(s, [rt.int64], shared_name="queue")
    return ops.cast(s, ops.queue_size_v2(s, queue), rt.int64)


def iterator(s):
    return ops.iterator_v2(s, "iterator", "", **ITEMS)


def next_item(s):
    return ops.iterator_get_next(s, iterator(s), **ITEMS)[0]


def nested_in_a_branch(s):
    return rt.cond(
        s, s.constant(True), find_in(shared_table), lambda s: s.constant(TEN)
    )


UNSAVED = {
    "iterator": next_item,
    "reader": lambda s: ops.reader_num_records_produced_v2(
        s, ops.identity_reader_v2(s)
    ),
    "staging area": lambda s: ops.unstage(s, [rt.int64])[0],
    "staging map": lambda s: ops.map_size(s, [rt.int64]),
    "barrier": lambda s: ops.barrier_ready_size(s, ops.barrier(s, [rt.int64])),
    "ref queue": lambda s: ops.queue_size(s, ops.fifo_queue(s, [rt.int64])),
    "accumulator": lambda s: ops.resource_accumulator_num_accumulated(
        s, ops.resource_conditional_accumulator(s, rt.float32, [])
    ),
    "table in a function": lambda s: call(s, find_in(shared_table)),
    "table in a branch in a function": lambda s: call(s, nested_in_a_branch),
    "private table in a function": lambda s: call(
        s, find_in(lambda s: ops.mutable_hash_table_v2(s, rt.string, rt.int64))
    ),
    "variable in a function": lambda s: call(s, named_variable),
    "queue in a function": lambda s: call(s, queue_size),
    "iterator in a function": lambda s: call(s, next_item),
}


@pytest.mark.parametrize("kind", UNSAVED)
def test_other_state_is_refused_if_a_signature_needs_it(s, tmp_path, kind):
    y, session = UNSAVED[kind](s), rt.Session(s.graph)
    with pytest.raises(rt.UnimplementedError, match="'k': cannot save the state of"):
        reloaded(session, y, tmp_path / "model")
    assert not any(tmp_path.iterdir())
    rt.save_model(tmp_path, session, {"fed": ({"x": y}, {"y": -y})})
    assert rt.load_saved_model(tmp_path).signatures["fed"].inputs.keys() == {"x"}


def test_a_queue_is_saved_only_while_it_is_empty(s, tmp_path):
    size, session = queue_size(s), rt.Session(s.graph)
    assert reloaded(session, size, tmp_path) == 0
    session.run(ops.queue_enqueue_v2(s, s.graph.tensor("FIFOQueueV2"), [TEN]))
    with pytest.raises(rt.UnimplementedError, match="the items in 'FIFOQueueV2'"):
        reloaded(session, size, tmp_path)


def restarted_iterator(s):
    numbers, handle = ops.range_dataset(s, 10, 20, 1, **ITEMS), iterator(s)
    started = s.with_control_dependencies(ops.make_iterator(s, numbers, handle))
    return ops.iterator_get_next(started, handle, **ITEMS)[0]


def filled_table(s):
    table = ops.hash_table_v2(s, rt.string, rt.int64)
    filled = s.with_control_dependencies(ops.initialize_table_v2(s, table, ["a"], TEN))
    return ops.lookup_table_find_v2(filled, table, "a", MISSING)


SET_UP_BY_EACH_CALL = {
    "restarted_iterator": restarted_iterator,
    "filled_table": filled_table,
    "called restarted_iterator": lambda s: call(s, restarted_iterator),
    "called filled_table": lambda s: call(s, filled_table),
    "variable": lambda s: call(s, lambda s: rt.Variable(s, np.int64(10)).read(s)),
}


@pytest.mark.parametrize("make", SET_UP_BY_EACH_CALL.values(), ids=SET_UP_BY_EACH_CALL)
def test_a_resource_that_each_call_sets_up_has_nothing_to_save(s, tmp_path, make):
    assert reloaded(rt.Session(s.graph), make(s), tmp_path) == 10


def test_a_table_that_a_models_saver_leaves_out(stored, tmp_path):
    model = rt.load_saved_model(stored / "unsaved_table")
    model.save(tmp_path)
    assert model.signatures["serving_default"](WORDS) == {"size": 2}
    with pytest.raises(rt.UnimplementedError, match="saver leaves out 'unsaved'"):
        model.save(tmp_path)


def test_only_an_unused_handle_may_have_no_value(s, tmp_path):
    y, session = named_variable(s), rt.Session(s.graph)
    assert reloaded(session, s.constant(1), tmp_path) == 1
    with pytest.raises(rt.FailedPreconditionError, match="variable 'VarHandleOp'"):
        reloaded(session, y, tmp_path)


@pytest.mark.slow
def test_tables_survive_tensorflows_own_save(s, tmp_path):
    words, session = ops.placeholder(s, rt.string, shape=[None]), rt.Session(s.graph)
    fixed = ops.hash_table_v2(s, rt.string, rt.int64)
    growing = ops.mutable_hash_table_v2(s, rt.string, rt.int64, name="growing")
    found = {}
    for key, table in ("fixed", fixed), ("growing", growing):
        session.run(ops.lookup_table_import_v2(s, table, ["ten"], TEN))
        found[key] = ops.lookup_table_find_v2(s, table, words, MISSING)
    later = s.with_control_dependencies(ops.lookup_table_remove_v2(s, growing, words))
    outputs = {"k": found, "forget": {"left": ops.lookup_table_size_v2(later, growing)}}
    signatures = {key: ({"words": words}, each) for key, each in outputs.items()}
    rt.save_model(tmp_path / "first", session, signatures)
    model = rt.load_saved_model(tmp_path / "first")
    assert list(model.variables) == list(model.session.variables) == []
    growing = model.graph.tensor("growing")
    insert = ops.lookup_table_insert_v2(
        rt.Scope(model.graph), growing, ["two"], TEN // 5
    )
    model.session.run(insert)
    model.save(tmp_path / "second")
    code = f"""
        model = tf.saved_model.load("second")
        tf.saved_model.save(model, "third", model.signatures)
        found = tf.saved_model.load("third").signatures["k"](words=tf.constant({WORDS}))
    """
    expected = {"fixed": np.array([-1, 10]), "growing": np.array([2, 10])}
    assert_same(in_tensorflow(code, tmp_path), expected)
    for name in "second", "third":
        assert_same(
            rt.load_saved_model(tmp_path / name).signatures["k"](WORDS), expected
        )
    third = rt.load_saved_model(tmp_path / "third")
    third.save(tmp_path / "unchanged")
    third.signatures["forget"](WORDS)
    with pytest.raises(rt.UnimplementedError, match="leaves out the changes"):
        third.save(tmp_path / "changed")
