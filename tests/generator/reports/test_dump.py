"""A dump stands in for the library and the wheel."""

import shutil

import pytest

from genop_runtime._binding import protos
from genop_runtime._binding.c import library
from genop_runtime._toolkit.formats.text_format import parse_text
from tests.support import python, snapshot

WITHOUT_TENSORFLOW = """
    import ctypes.util, sys, genop.cli
    sys.modules["tensorflow"], ctypes.util.find_library = None, lambda name: None
    genop.cli.main()
"""
# Users have stored this format, so never change it.
STORED = """op { name: "Root" input_arg { name: "x" type: DT_FLOAT } }
#genop {"tensorflow": "2.22.0"}
#genop {"op": "Root", "from_wheel": true, "summary": "Is `sqrt(x)`.", \
"members": {"x": "A square."}, "formulas": [["sqrt(x)", "\\\\sqrt{x}"]]}
"""


@pytest.mark.slow
@pytest.mark.wheel
@pytest.mark.parametrize("file", ["all.pb", "all.pbtxt"])
def test_the_output_is_the_librarys_without_tensorflow(cli, tmp_path, file):
    (tmp_path / "api.pbtxt").write_text(
        'op { graph_op_name: "Sqrt" in_arg { name: "x" rename_to: "square" } }'
    )
    (tmp_path / "pyproject.toml").write_text("""[tool.genop]
        api-def = "api.pbtxt"
        outputs.go.target = "go"
        outputs.pages = { target = "markdown", include = "[SX]*" }
        outputs.python = { include = "S[qu]*" }
        outputs.bare = { include = "S[qu]*", wheel-docs = false, out = "bare" }""")
    cli("generate")
    cli("dump", file)
    bare = {"cwd": tmp_path, "env": {library.VARIABLE: None, "CONDA_PREFIX": None}}
    python(WITHOUT_TENSORFLOW, "generate", "--ops", file, "--check", **bare)
    python(WITHOUT_TENSORFLOW, "dump", f"again_{file}", "--ops", file, **bare)
    data = (tmp_path / file).read_bytes()
    assert (tmp_path / f"again_{file}").read_bytes() == data
    if file == "all.pb":
        assert len(protos.parse("OpList", data).op) == 1800
    else:
        op_list = parse_text("OpList", data.decode(), skip_unknown_fields=False)
        assert len(op_list.op) == 1800


@pytest.mark.slow
def test_a_dump_of_an_op_library(cli, zero_out, tmp_path):
    shutil.copy(zero_out, "op.so")
    (tmp_path / "saved").mkdir()
    cli("generate", "--op-library", "op.so", "--out", "pkg")
    cli("dump", "saved/ops.pb", "--op-library", "op.so")
    (tmp_path / "op.so").write_text("Not loaded.")
    cli("generate", "--ops", "saved/ops.pb", "--out", "pkg", "--check")
    cli("show", "ZeroOut", "--ops", "saved/ops.pb")


def test_a_stored_dump_opens(cli, tmp_path):
    (tmp_path / "ops.pbtxt").write_bytes(
        STORED.replace("\n", "\r\n").encode("utf-8-sig")
    )
    cli("generate", "--target", "markdown", "--ops", "ops.pbtxt", "--out", "pkg")
    files = snapshot(tmp_path / "pkg")
    for text in rb"Is $\sqrt{x}$.", b"A square.", b"TensorFlow Authors":
        assert text in files["root.md"]
    assert b'"tensorflow": "2.22.0"' in files["_manifest.json"]


@pytest.mark.parametrize(
    "record", ["{", "[]", '{"op": 1}', '{"members": []}', '{"formulas": [["a"]]}']
)
def test_a_damaged_dump(cli, tmp_path, record):
    (tmp_path / "ops.pbtxt").write_text(f"{STORED}#genop {record}")
    assert "is damaged" in cli("list", "--ops", "ops.pbtxt", status=2).stderr
