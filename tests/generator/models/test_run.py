"""`genop run`: inputs from the command line, and outputs as JSON or arrays."""

import json
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.runtime.toolkit.models.replay import X, assert_same, recorded
from tests.support import ROOT, genop

VALUES = {
    "bool": [True, False],
    "uint64": [2**64 - 1],
    "int64": -(2**63),
    "float16": [[0.5], [-2.0]],
    "bfloat16": [1.5],
    "float64": [0.1, 1e300],
    "complex64": [{"real": 1.0, "imag": -2.0}],
    "string": ["é", "", {"b64": "/wAB"}],
}


@pytest.fixture
def run(cli):
    def invoke(model, *flags, **inputs):
        given = (f"--input={key}={text}" for key, text in inputs.items())
        output = cli("run", model, *flags, *given).stdout
        return json.loads(output, parse_constant=pytest.fail)

    return invoke


@pytest.fixture
def echo(s, tmp_path):
    """A signature for each dtype. np.savez would take its output for a parameter."""
    fed = {name: ops.placeholder(s, getattr(rt, name)) for name in VALUES}
    signatures = {k: ({"x": x}, {"file": ops.identity(s, x)}) for k, x in fed.items()}
    rt.save_model(tmp_path / "echo", rt.Session(s.graph), signatures)
    return "echo"


def test_each_dtype_round_trips(run, cli, echo):
    for name, value in VALUES.items():
        flags = "--signature", name
        assert run(echo, *flags, x=json.dumps(value)) == {"file": value}
        cli("run", echo, *flags, "--input", f"x={json.dumps(value)}", "--out", "o.npz")
        assert run(echo, *flags, x="@o.npz") == {"file": value}
    assert run(echo, "--signature=float64", x="[NaN, -Infinity]") == {
        "file": ["NaN", "-Infinity"]
    }
    flags = "--signature=string", r'--input=x="a\u0000"', "--out=o.npz"
    assert "ends in NUL" in cli("run", echo, *flags, status=2).stderr


def test_each_kind_of_file_gives_what_tensorflow_gave(run, zoo, tmp_path):
    np.save("x.npy", X.astype(">f8"))
    np.savez("many.npz", x=X, other=-X)
    np.savez("named.npz", a=-X, b=X)
    (tmp_path / "x.json").write_text(f"\ufeff{X.tolist()}\r\n")
    [(*_, expected)] = recorded(zoo)["tf1_gpu"]
    for text in X.tolist(), "@x.npy", "@many.npz", "@named.npz[b]", "@x.json":
        found = run(zoo / "tf1_gpu", x=text)
        assert_same({key: np.float32(x) for key, x in found.items()}, expected)
    assert run(zoo / "frozen.pb", x="@x.npy") == {"y": expected["y"].tolist()}
    assert [*run(zoo / "tf1_gpu", "--output=y", x="@x.npy")] == ["y"]
    assert run(zoo / "frozen.pb", "--output=b") == {"b": [1, 2]}


def test_records_and_raw_files_are_batched(run, zoo):
    parse = zoo / "text", "--signature=parse"
    assert run(*parse, examples=f"@{zoo / 'example.pb'}")["age"] == [-3]
    assert run(*parse, '--example=examples={"age": 3}')["age"] == [3]
    records = [{"age": 1, "tags": ["a", "b"]}, {"age": 2, "scores": [0.5]}]
    assert run(*parse, f"--example=examples={json.dumps(records)}") == {
        "age": [1, 2],
        "scores": {"indices": [[1, 0]], "values": [0.5], "dense_shape": [2, 1]},
        "tags": [["a", "b"], []],
    }


def test_composites_in_and_out(run, cli, zoo):
    sparse = {"indices": [[1, 0]], "values": [4], "dense_shape": [2, 2]}
    found = run(zoo / "tf1_composite", s=json.dumps(sparse), r="[[1, 2], []]")
    assert found["sparse"] == sparse | {"values": [8]}
    assert found["rows"] == [[-1, -2], []]
    rows = '--input=x={"values": [1, 2], "row_splits": [0, 2, 2]}'
    cli("run", zoo / "composite", "--signature=rows", rows, "--out=o.npz")
    assert {key: x.tolist() for key, x in np.load("o.npz").items()} == {
        "double.values": [2, 4],
        "double.row_splits": [0, 2, 2],
        "sums": [3, 0],
    }


def test_saved_functions_and_tags(run, zoo):
    assert run(zoo / "hub", x=[[1, 2, 3]], training="true") == {
        "output_0": [[-48, -66]]
    }
    inputs = '{"b": 1, "pair": [[2], [3]]}'
    assert run(zoo / "hub", "--function=nested", "--output=a", inputs=inputs) == {
        "a": [{"low": [2], "high": 1}, 3, "text"]
    }
    assert run(zoo / "hub", "--function=grow", x=[1]) == {}
    assert run(zoo / "tf1_two_graphs", "--tag=train", x=[[1] * 3]) == {"y": [[1, 2, 3]]}


@pytest.mark.parametrize(
    "command, why",
    [
        ("tf1_gpu --input x", "expected KEY=JSON"),
        ("tf1_gpu --input x=one", "--input x: not JSON"),
        ("tf1_gpu --input x=" + "[" * 10**5, "--input x: "),
        ("tf1_gpu --input x=1 --input x=2", "given twice"),
        ('tf1_gpu --input x={"b64":"?"}', "--input x: "),
        ("tf1_gpu --input x=[[1,2,1e39]]", "x: 1e+39 does not fit in float32"),
        ("tf1_gpu --input x=[[1,2,-1e400]]", "--input x: -1e400 does not fit"),
        ('tf1_gpu --example x={"a":1e400}', "--example x: 1e400 does not fit"),
        ('tf1_gpu --input x={"real":1e400,"imag":0}', "--input x: 1e400 does not fit"),
        ('tf1_gpu --input x={"real":0,"imag":' + "9" * 400 + "}", "--input x: int too"),
        ("tf1_gpu --input x=" + "9" * 400, "x: expected numbers of at most 64 bits"),
        ('text --signature parse --example examples={"b":1}', "rejects examples: "),
        ("hub --input x=null", "no trace fits (x=None)"),
        ("tf1_gpu --input x=@text.npz", "cannot read text.npz: its member"),
        ("tf1_gpu --input x=@absent.npy", "cannot read absent.npy: No such file"),
        ("tf1_gpu --input x=@pickled.npy", "cannot read pickled.npy: Object"),
        ("tf1_gpu --input x=@cut.npy", "cannot read cut.npy"),
        ("tf1_gpu --input x=@cut.npz", "cannot read cut.npz"),
        ("tf1_gpu --input x=@two.npz", "no array 'x'"),
        ("tf1_gpu --input x=[1]", "expected shape (None, 3)"),
        ("tf1_gpu --input z=1", "takes (x: float32[None, 3])"),
        ("tf1_gpu --example x=1", "--example x: features must be a dict"),
        ("tf1_gpu --signature z", "it has ['serving_default']"),
        ("tf1_gpu --out o.npy", "ending in .npz"),
        ("tf1_gpu --input x=[[1,2,3]] --out absent/o.npz", "cannot write"),
        ("tf1_gpu --signature a --function b", "cannot be combined"),
        ("hub --function loop --input n=1 --output z", "no output 'z'"),
        ("effects", "choose a --signature of ['a', 'twin', 'z']"),
        ("frozen.pb --signature a", "need a SavedModel"),
        ("meta.pbtxt --input x=[[1,2,3]]", "is not frozen"),
        ("checkpoint", "is a checkpoint"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_arguments_are_refused(cli, zoo, tmp_path, command, why):
    np.save("pickled.npy", np.array([None]))
    np.savez("two.npz", a=1, b=2)
    for name in "cut.npy", "cut.npz":
        (tmp_path / name).write_bytes(b"\x93NUM")
    with zipfile.ZipFile("text.npz", "w") as archive:
        archive.writestr("x", "1")
    model, *flags = command.split()
    lines = cli("run", zoo / model, *flags, status=2).stderr.splitlines()
    assert why in lines[-1] and (len(lines) == 1 or lines[0].startswith("Usage"))


@pytest.mark.parametrize("packing", [None, "STORED", "DEFLATED", "BZIP2", "LZMA"])
def test_a_file_that_is_damaged_anywhere_is_named(cli, tmp_path, packing):
    np.save(file := tmp_path / "x.npy", X)
    if packing:
        method = getattr(zipfile, f"ZIP_{packing}")
        with zipfile.ZipFile(file := tmp_path / "x.npz", "w", method) as archive:
            archive.write("x.npy")
    data, refused = file.read_bytes(), 0
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + b"(" + data[at + 1 :]:
            file.write_bytes(damaged)
            result = cli("run", "absent", f"--input=x=@{file.name}", status=2)
            [line] = result.stderr.splitlines()
            is_named = line.startswith(f"Error: --input x: cannot read {file.name}: ")
            assert is_named or (len(damaged) == len(data) and "absent is not" in line)
            refused += is_named
    assert refused > len(data) + 50


def test_an_empty_array_of_text_suits_any_dtype(run, echo):
    np.save("x.npy", np.zeros(0, "S1"))
    assert run(echo, "--signature=bfloat16", x="@x.npy") == {"file": []}


def test_ctrl_c_ends_a_long_run(s, tmp_path):
    started = s.with_control_dependencies(ops.print_v2(s, "started"))
    ops.queue_dequeue_v2(started, ops.fifo_queue_v2(s, [rt.int32]), [rt.int32])
    (tmp_path / "endless.pb").write_bytes(s.graph.to_bytes())
    command = sys.executable, "-m", "genop", "run", tmp_path / "endless.pb"
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as process:
        try:
            assert b"started\n" in iter(process.stderr.readline, b"")
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.sweep
@pytest.mark.wheel
def test_a_custom_op(zero_out, tmp_path):
    (tmp_path / "graph.pbtxt").write_text("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: 3 } } }
        node { name: "y" op: "ZeroOut" input: "x" attr { key: "T" value { type: 3 } } }
    """)
    graph, flags = tmp_path / "graph.pbtxt", ("--op-library", zero_out)
    assert "--op-library" in genop("run", graph, "--input=x=[3,4]", status=2).stderr
    process = genop("run", graph, "--input=x=[3,4]", *flags)
    assert (process.stdout, process.stderr) == ('{"y": [3, 0]}\n', "")
    assert "output y: int32" in genop("inspect", graph, *flags).stdout
