import os

import pytest
from click.testing import CliRunner

import genop_ops as ops
import genop_runtime as rt
from genop.cli import main

OPS = """
op {
  name: "Scale"
  summary: "Scales `x`."
  input_arg { name: "x" type_attr: "T" }
  output_arg { name: "y" type_attr: "T" }
  attr { name: "T" type: "type" allowed_values { list { type: [DT_FLOAT, DT_INT32] } } }
  attr { name: "factor" type: "float" default_value { f: 2 } }
}
op { name: "Idle" summary: "Waits." }
op { name: "_Private" }
"""


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs genop in this process, in a folder that holds ops.pbtxt."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ops.pbtxt").write_text(OPS)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def generate(cli):
    """`genop generate` from ops.pbtxt into pkg, unless told otherwise."""

    def invoke(*flags, status=0):
        base = "--ops", "ops.pbtxt", "--out", "pkg", "--no-wheel-docs"
        return cli("generate", *base, *flags, status=status)

    return invoke


@pytest.fixture
def give_away(monkeypatch):
    """Makes a file another user's. Only root can, so anyone else changes identity."""

    def change_owner(path):
        if os.getuid() == 0:
            os.chown(path, 4321, -1, follow_symlinks=False)
        else:
            monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)

    return change_owner


@pytest.fixture
def graph_def(s, tmp_path):
    square = rt.function(ops.square, [rt.int32])
    inner = s.sub_scope("outer").sub_scope("inner")
    [y] = ops.partitioned_call(inner, [s.constant(1, name="x")], [rt.int32], square)
    ops.no_op(s.with_control_dependencies(y), name="done")
    (tmp_path / "graph.pb").write_bytes(s.graph.to_bytes())
    return "graph.pb"
