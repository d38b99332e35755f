"""Signatures and saved functions, beyond the calls that the zoo records."""

import inspect
import mmap
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.runtime.toolkit.models.replay import X
from tests.support import python


@pytest.fixture(scope="module")
def hub(zoo):
    return rt.load_saved_model(zoo / "hub")


@pytest.fixture(scope="module")
def composite(zoo):
    return rt.load_saved_model(zoo / "composite")


def test_functions_are_keyed_by_attribute_path(hub, zoo):
    assert {"__call__", "encoder.embed", "bare"} <= set(hub.functions)
    assert not {"untraced", "keras_api.embed"} & {*hub.functions}
    assert str(inspect.signature(hub.functions["__call__"])) == (
        "(x, training=False, *, scale=1.5)"
    )
    np.testing.assert_array_equal(hub(X, training=True), -hub(X))
    resaved = rt.load_saved_model(zoo / "resaved")
    assert resaved.functions["hub"] is resaved.functions["hub.__call__"]
    assert not [path for path in resaved.functions if "._" in path.replace(".__", "")]
    with pytest.raises(KeyError, match=r"no function 'encoder\.embd'.*encoder\.embed"):
        hub.functions["encoder.embd"]
    with pytest.raises(
        TypeError, match=r"without a __call__.*signatures \['serving_def"
    ):
        resaved(X)
    with pytest.raises(TypeError, match="untraced was saved without a trace"):
        hub.functions["untraced"](X)


@pytest.mark.parametrize(
    "args, kwargs, why",
    [
        ([X.T], {}, r"no trace fits \(float32\[3, 2\]\)"),
        ([X.astype("i4")], {}, r"no trace fits \(int32\[2, 3\]\)"),
        ([X], {"training": None}, r"fits \(float32\[2, 3\], training=None\)"),
        ([X], {"training": np.array([True, False])}, r"training=bool\[2\]"),
        ([X, True], {"scale": 2.0}, "scale=2.0"),
        ([{"x": X}], {}, r"fits \({'x': float32\[2, 3\]}\)"),
        ([[["a"] * 3]], {}, r"\[\['a', 'a', 'a'\]\]"),
        ([[[1, 2, 3], [4]]], {}, "no trace fits"),
        ([rt.Ragged([1.0], [0, 1])], {}, r"ragged float64\[1, None\]"),
        ([None], {}, r"fits \(None\)"),
        ([], {}, "missing a required argument: 'x'"),
        ([X], {"trainig": True}, "unexpected keyword argument 'trainig'"),
    ],
)
def test_a_call_that_fits_no_trace_lists_them(hub, args, kwargs, why):
    with pytest.raises(rt.ArgumentTypeError, match=why) as caught:
        hub(*args, **kwargs)
    trace = "(x=float32[None, 3], training=True, scale=1.5) -> float32[None, 2]"
    assert trace in str(caught.value)


def test_a_declared_dtype_converts_arrays_unless_values_would_change(hub):
    embed = hub.functions["encoder.embed"]
    np.testing.assert_array_equal(embed(X.astype("f8")), embed(X))
    with pytest.raises(TypeError, match="no trace fits"):
        hub.functions["loop"](2.5)


def test_a_tensor_default_and_a_tuple_for_a_list(hub):
    assert hub.functions["scaled"](X[0]).tolist() == [3, 6, 9]
    result = hub.functions["nested"]({"pair": (X[0], X[0]), "b": 0})
    assert result["z"][0].tolist() == [2, 4, 6]


def test_threads_may_make_the_first_calls(zoo):
    model = rt.load_saved_model(zoo / "stateful")

    def work(_):
        model.functions["add"](1)
        model.signatures["add"](by=1)
        return model.variables["count"]

    with ThreadPoolExecutor(8) as pool:
        assert min(pool.map(work, range(16))) >= 7
    assert model.variables["count"] == 37


def test_chosen_outputs_keep_the_effects(zoo):
    model = rt.load_saved_model(zoo / "stateful")
    add = model.signatures["add"]
    assert add.run({"by": 2}, outputs=["twice"]) == {"twice": 4}
    assert add.run({"by": 3}, outputs=[]) == {}
    assert add.run({"by": 0}, outputs="count") == {"count": 10}
    assert add() == {"count": 11, "twice": 2}
    with pytest.raises(KeyError, match=r"no output 'z'; it has \['count', 'twice'\]"):
        add.run({"by": 1}, outputs=["z"])
    with pytest.raises(TypeError, match="must be a dict"):
        add.run([1])


def test_a_timeout(zoo):
    spin = rt.load_saved_model(zoo / "stateful").signatures["spin"]
    assert spin.run({"n": 3}, timeout=60) == {"n": 3}
    with pytest.raises(rt.DeadlineExceededError):
        spin.run({"n": 2**62}, timeout=0.05)
    assert spin(n=4) == {"n": 4}


def test_composites_are_described(composite):
    specs = composite.signatures["split"].outputs
    assert {key: str(spec) for key, spec in specs.items()} == {
        "counts": "int64[None]",
        "letters": "ragged string[None, None, None]",
        "sparse": "sparse string[None, None]",
        "words": "ragged string[None, None]",
    }
    assert (
        specs["words"] != specs["sparse"] and specs["words"][1:] == specs["sparse"][1:]
    )
    assert pickle.loads(pickle.dumps(specs)) == specs


def test_a_composite_expands_to_tf2s_dense_inputs(composite):
    rows = rt.Ragged.from_list([[1, 2], [], [3]])
    assert composite.signatures["rows"](x=rows)["double"].to_list() == [[2, 4], [], [6]]
    sparse = rt.Sparse([[1, 0]], [4], [2, 2])
    result = composite.signatures["sparse"](x=sparse, k=2)
    assert result["dense"].tolist() == (2 * result["same"].to_dense()).tolist()
    assert result["dense"].tolist() == [[0, 0], [8, 0]]


def test_a_ragged_argument_may_be_lists(composite):
    assert composite.functions["rows"]([[1, 2], []])["sums"].tolist() == [3, 0]
    assert composite.functions["cube"]([[[1], [2, 3]], []]).to_list() == [
        [[2], [3, 4]],
        [],
    ]


def test_another_composite_is_a_tuple_of_its_components(composite):
    assert str(composite.signatures["masked"].outputs["masked"]) == (
        "zoo.Masked(float32[None], bool[None])"
    )
    for call in composite.signatures["masked"], composite.functions["masked"]:
        values, mask = call(x=[1, 2])["masked"]
        assert (values.tolist(), mask.tolist()) == ([1, 2], [False, True])


@pytest.mark.parametrize(
    "make, why",
    [
        (lambda: rt.Ragged([1, 2], [0, 1]), "rises from 0 to 2"),
        (lambda: rt.Ragged([1, 2], [1, 2]), "rises from 0 to 2"),
        (lambda: rt.Ragged([1, 2], [0, 3, 2]), "rises from 0 to 2"),
        (lambda: rt.Ragged([], []), "rises from 0 to 0"),
        (lambda: rt.Ragged([1], [0, 0.5, 1]), "does not fit in int64"),
        (lambda: rt.Ragged(1, [0, 1]), "one dimension"),
        (lambda: rt.Ragged.from_list(["ab", "c"]), "list of rows"),
        (lambda: rt.Sparse([0, 1], [1, 2], [2]), r"must have shape \(2, 1\)"),
        (lambda: rt.Sparse([[0]], [[1]], [2]), "must be vectors"),
        (lambda: rt.Sparse([[-1]], [1], [2]).to_dense(), r"\[-1\] is outside"),
    ],
)
def test_malformed_composites(make, why):
    with pytest.raises(rt.InvalidArgumentError, match=why):
        make()


def test_composites_that_do_not_fit(zoo):
    both = rt.load_saved_model(zoo / "tf1_composite").signatures["both"]
    good = {"s": rt.Sparse([], [], [1, 2]), "r": rt.Ragged([], [0])}
    assert both(**good)["dense"].tolist() == [[0, 0]]
    for wrong, why in [
        (
            {"s": rt.Sparse([[0]], [1], [1])},
            r"both: s: expected sparse float32\[None, ",
        ),
        (
            {"s": rt.Sparse([[0, 2]], [1], [1, 2])},
            r"both: s: index \[0, 2\] is outside",
        ),
        ({"r": rt.Ragged.from_list([[[1]]], 2)}, "both: r: expected ragged"),
        ({"r": rt.Ragged(["a"], [0, 1])}, "both: r: expected float32"),
    ]:
        with pytest.raises(rt.InvalidArgumentError, match=why):
            both(**good | wrong)


def test_an_example_is_encoded_as_tensorflow_would(zoo):
    features = {"tags": [b"a\0", "é"], "age": np.int8(-3), "scores": [0.5, 2]}
    assert rt.encode_example(features) == (zoo / "example.pb").read_bytes()
    parse = rt.load_saved_model(zoo / "text").signatures["parse"]
    examples = [
        rt.encode_example(
            {"age": 2**40, "scores": [], "tags": np.array([["a"], ["b"]])}
        ),
        rt.encode_example({"age": True, "scores": np.ones(1), "tags": "c"}),
    ]
    parsed = parse(examples=examples)
    assert parsed["age"].tolist() == [2**40, 1]
    assert parsed["scores"].to_dense().tolist() == [[0], [1]]
    assert parsed["tags"].to_list() == [[b"a", b"b"], [b"c"]]


def test_anything_like_bytes_is_a_bytes_feature():
    def encoded(value):
        return rt.encode_example({"x": value})

    (mapped := mmap.mmap(-1, 2)).write(b"ab")
    for value in bytearray(b"ab"), memoryview(b"a.b")[::2], mapped, np.bytes_("ab"):
        objects = np.full(2, b"c", object)
        objects[0] = value
        assert encoded(value) == encoded(b"ab")
        for nest in [value, "c"], ([value], [b"c"]), objects:
            assert encoded(nest) == encoded([b"ab", b"c"])
    assert encoded(bytearray()) == encoded(b"")
    assert encoded(np.uint8([1, 2])) == encoded([1, 2])
    assert encoded(memoryview(np.float32([1, 2]))) == encoded([1.0, 2.0])
    with pytest.raises(rt.InvalidArgumentError, match="feature 'x'"):
        encoded([1, bytearray(b"a")])


@pytest.mark.parametrize("value", [None, 1j, 2**63, 1e39, [1, "a"], [[1], [2, 3]], {}])
def test_invalid_features_are_refused(value):
    with pytest.raises(rt.InvalidArgumentError, match="feature 'x'"):
        rt.encode_example({"x": value})


def test_a_signature_call_loads_nothing_else(zoo):
    code = """
        import sys, genop_runtime as rt
        model = rt.load_saved_model(sys.argv[1])
        model.signatures["serving_default"](inputs=[[1, 2, 3]])
        print(*sys.modules)
    """
    loaded = python(code, zoo / "keras_saved").stdout.split()
    assert "genop_runtime._toolkit.models.signatures" in loaded
    for module in "ops", "gradients", "models.loaded_objects", "formats.traces":
        assert f"genop_runtime._toolkit.{module}" not in loaded


def test_the_other_ways_in_which_tensorflow_takes_inputs(s, tmp_path):
    a, b = (ops.placeholder(s, rt.int32) for _ in range(2))
    signatures = {
        "one": ({"a:0": a}, {"y": -a}),
        "alike": ({"a/b": a, "a.b": b}, {"y": a - b}),
    }
    rt.save_model(tmp_path, rt.Session(s.graph), signatures)
    one, alike = map(rt.load_saved_model(tmp_path).signatures.get, signatures)
    assert one(2) == one(a_0=2) == {"y": -2}
    for call in (
        lambda: one(1, a_0=2),
        lambda: one.run({"a:0": 1, "a_0": 2}),
        lambda: alike(1),
        lambda: alike(a_b=1),
    ):
        with pytest.raises(rt.ArgumentTypeError, match=r"takes \(a"):
            call()


@pytest.mark.parametrize("values", [[2**63 + 1, 1], [np.uint64(2**53 + 1), -1]])
def test_a_composite_keeps_huge_integers(values):
    exact = list(map(int, values))
    assert rt.Ragged.from_list([values]).to_list() == [exact]
    assert rt.Sparse([[0], [1]], values, [2]).to_dense().tolist() == exact


def test_sparse_values_of_odd_shapes():
    assert rt.Sparse([[]], [3], []).to_dense() == 3
    assert rt.Sparse([], [], []).to_dense() == 0
    with pytest.raises(rt.InvalidArgumentError, match="negative"):
        rt.Sparse([], [], [-1, 2])


def test_calling_a_function_leaves_the_graphs_version_alone(zoo):
    model = rt.load_saved_model(zoo / "hub")
    model.functions["loop"](1)
    # In the oldest versions, this shape means an unknown rank.
    assert ops.placeholder(rt.Scope(model.graph), rt.int32, shape=[]).shape == ()
