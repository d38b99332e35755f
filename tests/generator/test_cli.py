import json
import os
import pty
import subprocess
import sys

import pytest

import genop_ops as ops
import genop_runtime as rt
from genop import __version__
from genop.manifest import MANIFEST_FILE
from genop_runtime import library
from tests.support import ROOT, genop, import_package, python, run, snapshot


def test_version_and_a_prompt_help():
    script = os.path.join(os.path.dirname(sys.executable), "genop")
    assert __version__ in run(script, "--version").stdout
    process = run(
        sys.executable, "-X", "importtime", "-m", "genop", "generate", "--help"
    )
    assert "--op-library" in process.stdout
    assert not any(heavy in process.stderr for heavy in ("numpy", "jinja2", "black"))


def test_include_and_exclude_take_either_spelling(cli, tmp_path):
    flags = "--include", "Conv?D", "--include", "top_k*", "--exclude", "*Unique"
    summary = cli("generate", "--out", "some", *flags).stdout
    functions = [
        name for name in dir(import_package(tmp_path / "some")) if name.islower()
    ]
    assert functions == ["conv2d", "conv3d", "top_k", "top_k_v2"]
    assert "2 excluded, 174 internal, 1,620 not included" in summary
    assert "nothing to generate" in cli("generate", "--include", "Z9", status=2).stderr


@pytest.fixture
def graph_def(s, tmp_path):
    square = rt.function(ops.square, [rt.int32])
    inner = s.sub_scope("outer").sub_scope("inner")
    [y] = ops.partitioned_call(inner, [s.constant(1, name="x")], [rt.int32], square)
    ops.no_op(s.with_control_dependencies(y), name="done")
    (tmp_path / "graph.pb").write_bytes(s.graph.to_bytes())
    return "graph.pb"


def test_for_model_includes_the_function_library(cli, graph_def, models, tmp_path):
    cli("generate", "--out", "used", "--for-model", graph_def)
    functions = [
        name for name in dir(import_package(tmp_path / "used")) if name.islower()
    ]
    assert functions == ["const", "no_op", "partitioned_call", "square"]
    cli("generate", "--out", "used", "--for-model", models / "tf2")
    assert "lookup_table_find_v2" in dir(import_package(tmp_path / "used"))


def test_settings_are_relative_to_their_file_and_yield_to_flags(
    cli, tmp_path, monkeypatch
):
    settings = (
        '[tool.genop]\r\nops = "ops.pbtxt"\r\nout = "pkg"\r\ninclude = ["Idle"]\r\n'
    )
    (tmp_path / "pyproject.toml").write_bytes(settings.encode("utf-8-sig"))
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    cli("generate")
    assert dir(import_package(tmp_path / "pkg")) == ["idle"]
    cli("generate", "--include", "Scale")
    assert "scale" in dir(import_package(tmp_path / "pkg"))


@pytest.mark.parametrize(
    "line, message",
    [
        ("outt = 'a'", "no setting 'outt'"),
        ("out = 1", "must be a string"),
        ("=", "line 2"),
    ],
)
def test_bad_settings(cli, tmp_path, line, message):
    (tmp_path / "pyproject.toml").write_text(f"[tool.genop]\n{line}")
    assert message in cli("generate", status=2).stderr


def test_a_terminal_shows_progress(tmp_path):
    ours, theirs = pty.openpty()
    command = sys.executable, "-m", "genop", "generate", "--include", "[NO]*"
    subprocess.run(command, cwd=tmp_path, stderr=theirs, check=True)
    assert b"Formatting" in os.read(ours, 4096)


def test_list(cli):
    [row] = json.loads(cli("list", "top_k", "--json").stdout)
    assert (row["name"], row["function"], row["deprecated"]) == ("TopK", "top_k", True)
    lines = cli("list", "--ops", "ops.pbtxt").stdout.splitlines()
    assert lines[0].split() == ["Idle", "idle", "Waits."]


def test_show(cli):
    shown = cli("show", "top_k_v2").stdout
    assert shown == cli("show", "TopKV2").stdout
    for part in "def top_k_v2(", "sorted: bool = True,", "Returns:", "CPU: T in":
        assert part in shown
    assert "did you mean MatMul" in cli("show", "MatMull", status=2).stderr


def test_inspect(cli, models, graph_def, tmp_path):
    report = json.loads(cli("inspect", models / "tf2", "--json").stdout)
    x = report["graphs"][0]["signatures"]["serving_default"]["inputs"]["x"]
    assert (x["dtype"], x["shape"], report["missing_ops"]) == ("float32", [None, 1], [])
    assert "input  x: float32 [None, 1]" in cli("inspect", models / "tf1_text").stdout
    assert json.loads(cli("inspect", graph_def, "--json").stdout)["ops"]["Square"] == 1
    (tmp_path / "g.pbtxt").write_text('node { name: "a" op: "MyOp" } debug_info {}')
    assert "lacks: MyOp" in cli("inspect", "g.pbtxt").stdout
    assert "not a GraphDef" in cli("inspect", "ops.pbtxt", status=2).stderr
    assert "not a SavedModel" in cli("inspect", ".", status=2).stderr


def test_dot_groups_nodes_by_scope(cli, graph_def):
    lines = cli("inspect", graph_def, "--dot").stdout.splitlines()
    start = lines.index('  subgraph "cluster_outer" {')
    assert lines[start + 2] == '    subgraph "cluster_outer/inner" {'
    assert lines[start + 4].startswith('      "outer/inner/PartitionedCall" [')
    assert '  "outer/inner/PartitionedCall" -> "done" [style=dashed];' in lines


def test_doctor(cli, generate, tmp_path):
    report = cli("doctor").stdout
    for part in library.locate().path, rt.tensorflow_version(), "CPU:0", "No problems":
        assert part in report
    generate()
    manifest = tmp_path / "pkg" / MANIFEST_FILE
    manifest.write_text(manifest.read_text().replace("null", '"2.15.0"'))
    assert "The versions differ" in cli("doctor", "pkg").stdout
    broken = genop("doctor", env={library.VARIABLE: "/no/such.so"}, status=1)
    assert "not a file" in broken.stdout


def test_without_a_library(cli, tmp_path):
    """The wheel is hidden, as it is in an install without the [cpu] extra."""
    code = """
        import ctypes.util, sys, genop.cli
        sys.modules["tensorflow"], ctypes.util.find_library = None, lambda name: None
        genop.cli.main()
    """
    bare = {"cwd": tmp_path, "env": {library.VARIABLE: None, "CONDA_PREFIX": None}}
    flags = "--include", "AddV2", "--no-wheel-docs"
    bundled = python(code, "generate", "--out", "a", *flags, **bare)
    assert bundled.stderr.count("\n") == 1 and "bundled registry" in bundled.stderr
    cli("generate", "--out", "b", *flags)
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert python(code, "generate", "--ops", "ops.pbtxt", **bare).stderr == ""
    assert "no libtensorflow" in python(code, "show", "AddV2", **bare).stdout
    assert "[cpu]" in python(code, "doctor", status=1, **bare).stdout


def test_the_compiled_bindings_are_current(tmp_path):
    run(sys.executable, "tools/bindings.py", tmp_path)
    for name, data in snapshot(tmp_path).items():
        assert (ROOT / "runtime" / "genop_runtime" / name).read_bytes() == data, name
