"""Generated clients: what they give and refuse, and what checkers make of them."""

import inspect
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import genop_ops as ops
import genop_runtime as rt
from genop.models.model_files import read_saved_model
from genop.targets.client.names import python_names
from tests.runtime.toolkit.models.replay import (
    EACH_MODEL,
    X,
    assert_same,
    decoded,
    recorded,
)
from tests.support import FIXTURES, ROOT, import_package, run, snapshot

AWKWARD = [
    *"class None self close close_ saved_model mro count index _fields".split(),
    "__debug__",
    *"__call__ __init__ _run _outputs np NDArray Floats Model DEFAULT bytes".split(),
    *"INTERFACE Client NamedTuple ClassOutputs a_b a-b a.b a/b 0 ? ! é ﬁ fi".split(),
    *["", " ", '"""\nimport os #\\', "\N{GRINNING FACE}", "\0\r", "{{ x }}"],
]


@pytest.fixture
def client(cli, tmp_path):
    def generate(model, *flags):
        cli("client", model, "--out", "pkg", *flags)
        return import_package(tmp_path / "pkg").Model

    return generate


def save(folder, signatures):
    """Each output is its signature's first input. An input is a dtype and a shape."""
    s, built = rt.Scope(), {}
    for key, (inputs, outputs) in signatures.items():
        fed = {k: ops.placeholder(s, x[0], shape=x[1]) for k, x in inputs.items()}
        built[key] = fed, dict.fromkeys(outputs, next(iter(fed.values())))
    rt.save_model(folder, rt.Session(s.graph), built)
    return folder


def as_client_result(result):
    """What a client makes of a result, as nested tuples."""
    if isinstance(result, dict):
        return tuple(as_client_result(result[key]) for key in sorted(result))
    return (
        tuple(map(as_client_result, result))
        if isinstance(result, list | tuple)
        else result
    )


@pytest.mark.parametrize("name", EACH_MODEL)
def test_each_call_agrees_with_tensorflow(client, zoo, name):
    with client(zoo / name)(zoo / name) as model:
        for kind, key, *call in recorded(zoo)[name]:
            args, kwargs, expected = decoded(call)
            if kind == "variable":
                result = model.saved_model.variables[key]
            else:
                clashes = kind == "function" and key in model.saved_model.signatures
                method = getattr(model, key.replace(".", "_") + "_function" * clashes)
                result = method(*args, **kwargs)
            assert_same(as_client_result(result), as_client_result(expected))
    with pytest.raises(rt.FailedPreconditionError, match="closed"):
        model.saved_model.session.devices()


def test_results_are_named_and_defaults_are_the_models(client, zoo):
    hub = client(zoo / "hub")(zoo / "hub")
    result = hub.nested({"pair": [X[0], X[0]], "b": 7})
    assert (result._fields, result.a[0].high) == (("a", "z"), 7)
    assert hub.scaled(X[0]).tolist() == [3, 6, 9]
    assert hub.variadic(z=2.0).tolist() == [2, 2, 2]
    stateful = client(zoo / "stateful")(zoo / "stateful")
    assert (stateful.add().count, stateful.add_function().count) == (6, 7)
    assert stateful.reset() == ()


def test_a_path_is_a_string(client, zoo, tmp_path):
    folder = save(tmp_path / "echo", {"echo": ({"x": (rt.string, None)}, ["y"])})
    assert client(folder)(folder).echo(Path("a")).y == b"a"
    text = client(zoo / "text")(zoo / "text")
    assert_same(text([Path("two"), "one"]).ids, text(["two", "one"]).ids)


@given(st.lists(st.text(), unique=True))
@example(AWKWARD)
@settings(max_examples=50)
def test_any_keys_become_distinct_names(keys):
    names = [*python_names(keys, "input", ["self"]).values()]
    function = eval(f"lambda self, {', '.join(names)}: None")
    assert [*inspect.signature(function).parameters] == ["self", *names]
    assert not any(name.startswith("_") for name in names)


@pytest.fixture
def awkward(tmp_path):
    s = rt.Scope()
    fed = {key: ops.placeholder(s, rt.float32, shape=[1]) for key in AWKWARD}
    signatures = {key: ({key: x}, {key: -x}) for key, x in fed.items()}
    signatures["all"] = fed, {key: -x for key, x in fed.items()}
    rt.save_model(tmp_path / "awkward_model", rt.Session(s.graph), signatures)
    return tmp_path / "awkward_model"


def test_awkward_keys_reach_their_own_tensors(client, awkward):
    model = client(awkward)(awkward)
    names = [*inspect.signature(model.all).parameters]
    result = model.all(**{name: [n] for n, name in enumerate(names)})
    assert np.ravel(result).tolist() == [-n for n in range(len(AWKWARD))]
    assert {"a_b", "class_", "self_", "input_0", "np", "é"} <= set(names)
    assert {"a_b", "class_", "self", "output_0", "bytes", "count"} <= {*result._fields}
    methods = {name for name in vars(type(model)) if name[0] != "_"} - {"all"}
    assert len(methods) == len(AWKWARD)
    assert all(getattr(model, name)([2]) == (-2,) for name in methods)


def test_a_model_that_no_longer_fits_says_what_differs(client, tmp_path):
    x = rt.float32, [None, 3]
    old = {
        "gone": ({"x": x}, ["y"]),
        "renamed": ({"x": x}, ["y"]),
        "retyped": ({"x": x}, ["y"]),
        "narrowed": ({"x": x}, ["y"]),
        "widened": ({"x": x}, ["y"]),
    }
    load = client(save(tmp_path / "old", old))
    new = {
        "renamed": ({"x2": x}, ["y2"]),
        "retyped": ({"x": (rt.int32, [None, 3])}, ["y"]),
        "narrowed": ({"x": (rt.float32, [8, 3])}, ["y"]),
        "widened": ({"x": (rt.float32, None)}, ["y"]),
    }
    with pytest.raises(rt.FailedPreconditionError, match="genop client") as caught:
        load(save(tmp_path / "new", new))
    assert str(caught.value).split("\n  signature ")[1:] == [
        "gone is gone; the model has ['narrowed', 'renamed', 'retyped', 'widened']",
        "narrowed: input x was float32[None, 3] and is now float32[8, 3]",
        "renamed: input x (float32[None, 3]) is gone",
        "renamed: input x2 (float32[None, 3]) is new",
        "renamed: output y (float32[None, 3]) is gone",
        "retyped: input x was float32[None, 3] and is now int32[None, 3]",
        "retyped: output y was float32[None, 3] and is now int32[None, 3]",
        "widened: output y was float32[None, 3] and is now float32",
    ]
    grown = {key: (inputs, ["a", "y"]) for key, (inputs, _) in old.items()}
    assert load(save(tmp_path / "grown", grown | {"new": old["gone"]})).gone(X).y.any()


def test_functions_that_no_longer_fit(client, zoo, tmp_path):
    load = client(zoo / "hub")
    assert load(zoo / "no_saver")(X).shape == (2, 2)  # It has a signature too.
    model = read_saved_model(folder := shutil.copytree(zoo / "hub", tmp_path / "new"))
    objects = model.meta_graphs[0].object_graph_def
    children = {child.local_name: child for child in objects.nodes[0].children}
    del objects.nodes[children["__call__"].node_id].function.concrete_functions[1]
    children["loop"].local_name = "repeat"
    children["compiled"].node_id = children["pinned"].node_id
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    with pytest.raises(rt.FailedPreconditionError) as caught:
        load(folder)
    assert str(caught.value).split("\n  function ")[1:] == [
        "__call__: input training was True and is now False",
        "compiled: input x was float32[None, 3] and is now float32[None]",
        "compiled: output result was float32[None, 2] and is now float32[None]",
        "loop is gone",
    ]


def test_check_compares_only_the_interface(cli, tmp_path):
    signature = {"f": ({"x": (rt.float32, [1])}, ["y"])}
    first, second = (save(tmp_path / name, signature) for name in "ab")
    other = save(tmp_path / "c", {"f": ({"x": (rt.float32, [2])}, ["y"])})
    assert "missing" in cli("client", first, "--out", "p", "--check", status=1).stdout
    assert "1 signature and 0 functions" in cli("client", first, "--out", "p").stdout
    before = snapshot(tmp_path / "p")
    cli("client", second, "--out", "p", "--check")
    assert "changed" in cli("client", other, "--out", "p", "--check", status=1).stdout
    assert snapshot(tmp_path / "p") == before


def test_choosing_entry_points_and_graphs(cli, client, zoo):
    load = client(zoo / "hub", "--include", "s*", "--exclude", "shifted")
    assert [name for name in vars(load) if name[0] != "_"] == ["scaled"]
    load = client(zoo / "tf1_two_graphs", "--tag", "train")
    assert load(zoo / "tf1_two_graphs").line(X).y[0].tolist() == [1, 4, 9]
    with pytest.raises(rt.NotFoundError, match=r"no graph tagged \['train'\]"):
        load(zoo / "tf1_untagged")
    for arguments, why in [
        ([zoo / "hub", "--include", "z*"], "matches no signature or function"),
        ([zoo / "hub", "--exclude", "*"], "nothing to generate"),
        ([zoo / "hub", "--tag", "gpu"], "no graph tagged"),
        ([zoo / "frozen.pb"], "it is a GraphDef"),
    ]:
        assert why in cli("client", *arguments, "--out", "none", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_checkers_reject_misuse_and_nothing_else(cli, zoo, awkward, tmp_path, checker):
    models = {name: zoo / name for name in ("composite", "hub", "text")}
    models |= {"signatures": ROOT / "tests" / "golden" / "client", "awkward": awkward}
    for name, model in models.items():
        cli("client", model, "--out", name)
    usage = shutil.copy(FIXTURES / "client_usage.py", tmp_path)
    command = sys.executable, "-m", checker, usage, *models
    options = {"cwd": tmp_path, "status": 1}
    if checker == "mypy":
        flags = "--strict", "--output=json"
        output = run(*command, *flags, env={"MYPYPATH": ROOT / "runtime"}, **options)
        reports = map(json.loads, output.stdout.splitlines())
        found = {(x["file"], x["line"]) for x in reports if x["severity"] == "error"}
    else:
        flags = "--outputjson", "--pythonpath", sys.executable
        quiet = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": 1}
        output = run(*command, *flags, env=quiet, **options)
        reports = json.loads(output.stdout)["generalDiagnostics"]
        found = {(x["file"], x["range"]["start"]["line"] + 1) for x in reports}
    lines = (FIXTURES / "client_usage.py").read_text().splitlines()
    assert {(file.split("/")[-1], line) for file, line in found} == {
        ("client_usage.py", n) for n, x in enumerate(lines, 1) if x.endswith("# error")
    }, output.stdout
