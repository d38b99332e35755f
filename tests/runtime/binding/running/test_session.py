import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.values import wire


@pytest.fixture
def x(s):
    return ops.placeholder(s, rt.int32, shape=[None], name="x")


@pytest.fixture
def session(s):
    with rt.Session(s.graph) as session:
        yield session


def test_fetches_keep_their_structure(s, x, session):
    best = ops.top_k_v2(s, x, 1)
    fetches = {"best": best, "more": [ops.no_op(s), ("x:0", ops.size(s, x))], "no": []}
    result = session.run(fetches, {x: [4, 7]})
    assert (result["best"].values.tolist(), result["best"].indices.tolist()) == (
        [7],
        [1],
    )
    [nothing, (fed, size)] = result["more"]
    assert (nothing, fed.tolist(), size, result["no"]) == (None, [4, 7], 2, [])


def test_fetching_by_name_and_running_targets(s, x, session):
    variable = ops.var_handle_op(s, rt.int32, None)
    ops.assign_variable_op(s, variable, x, name="store")
    ops.read_variable_op(s, variable, rt.int32, name="load")
    assert session.run([], {"x": [1]}, targets=["store"]) == []
    assert session.run("load:0").tolist() == [1]
    assert session.run("store", {"x:0": [2]}) is None
    assert session.run("load").tolist() == [2]


def test_short_lived_names_and_tensors_find_their_own_steps(s, session):
    fed = ops.placeholder(s, rt.int32, name="fed")
    for n in range(5):
        ops.add_v2(s, fed, n, name=f"plus_{n}")
    for n in [*range(5)] * 300:  # Enough to empty the cache, so that ids are reused.
        name = f"plus_{n}:0"
        assert session.run(name, {"fed": 10}) == 10 + n
        assert session.run([s.graph.tensor(name)], {fed: 10}) == [10 + n]
        assert session.run(fed, {s.graph.tensor("fed"): n}) == n


def test_the_graph_may_grow_after_a_run(s, x, session):
    assert session.run(ops.size(s, x), {x: [1, 2]}) == 2
    assert session.run(ops.sum(s, x, 0), {x: [1, 2]}) == 3


def test_fetching_nothing_or_only_what_is_fed(x, session):
    array = np.int32([1])
    assert session.run([]) == []
    assert (echo := session.run(x, {x: array})) == array and echo is not array


def test_feeds_are_checked(x, session):
    session.run(x, {x: np.int32([1, 2])})
    with pytest.raises(rt.InvalidArgumentError, match=r"'x:0'.*\(None,\), got \(\)"):
        session.run(x, {x: 1})
    with pytest.raises(rt.InvalidArgumentError, match=r"'x:0': 1\.5 does not fit"):
        session.run(x, {x: [1.5]})
    with pytest.raises(rt.InvalidArgumentError, match="must feed"):
        session.run(x)
    x.set_shape([3])
    with pytest.raises(rt.InvalidArgumentError, match=r"expected shape \(3,\)"):
        session.run(x, {x: np.int32([1, 2])})


@pytest.mark.parametrize("fetches", [None, 3, [None], np.zeros(2)])
def test_invalid_fetches_are_refused(session, fetches):
    with pytest.raises(TypeError, match="cannot fetch"):
        session.run(fetches)


@pytest.mark.parametrize("config", [None, rt.Config(run_in_caller_thread=True)])
def test_timeout(s, config):
    queue = ops.fifo_queue_v2(s, [rt.int32])
    take = ops.queue_dequeue_v2(s, queue, [rt.int32])
    with rt.Session(s.graph, config=config) as session:
        with pytest.raises(rt.DeadlineExceededError):
            session.run(take, timeout=0.05)
        with pytest.raises(rt.InvalidArgumentError, match="timeout"):
            session.run(take, timeout=0)
        session.run(ops.queue_enqueue_v2(s, queue, [8]))
        assert session.run(take, timeout=60) == [8]


def test_soft_placement(s):
    y = ops.neg(s.with_device("GPU:9"), 1)
    config = rt.Config(soft_placement=True, inter_op_threads=1, intra_op_threads=1)
    assert rt.Session(s.graph, config=config).run(y) == -1


def test_config_as_bytes(s):
    two_cpus = wire.nested(1, wire.nested(1, b"CPU") + wire.integer(2, 2))
    devices = rt.Session(s.graph, config=two_cpus).devices()
    assert [device.type for device in devices].count("CPU") == 2
    with pytest.raises(rt.InvalidArgumentError, match="ConfigProto"):
        rt.Session(s.graph, config=b"\xff")


@pytest.mark.parametrize(
    "fields", [{"intra_op_threads": -1}, {"device_filters": ["x"]}]
)
def test_a_bad_config_is_refused(fields):
    with pytest.raises(rt.InvalidArgumentError):
        rt.Config(**fields)
