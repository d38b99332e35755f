"""`--target go`. tests/golden/go has its exact output."""

import re

import pytest

import genop_ops as ops
import genop_runtime as rt
from genop.targets.go.comments import dtype_name, prose
from genop.targets.go.signatures import identifiers
from tests.support import run

GO = "--target", "go"


@pytest.mark.sweep
@pytest.mark.wheel
def test_the_whole_registry_is_as_gofmt_writes_it(cli, tmp_path):
    flags = "--out", "op", "--var", "import_path=example.com/tf"
    summary = cli("generate", *GO, *flags).stdout
    assert "2 that call Python, 74 with a function attr, 1 written by hand" in summary
    assert run("gofmt", "-d", tmp_path / "op").stdout == ""
    source = (tmp_path / "op" / "wrappers.go").read_text()
    assert 'import tf "example.com/tf"' in source
    assert "func MatMulTransposeB(value bool) MatMulAttr {" in source
    names = re.findall(r"^(?:func|type) (\w+)", source, re.MULTILINE)
    assert len(names) == len({*names}) and "Const" not in names


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_removed_op_is_left_out_by_name_unless_it_is_asked_for(cli, s):
    with pytest.raises(rt.Error, match="has been removed"):
        ops.top_k(s, [1.0], 1)
    flags = "generate", *GO, "--out", "-", "--include", "TopK*"
    result = cli(*flags)
    assert "removed from TensorFlow: TopK." in result.stderr
    assert "func TopKV2(" in result.stdout and "func TopK(" not in result.stdout
    assert "func TopK(" in cli(*flags, "--include", "top_k").stdout


def optional(name):
    return f'attr {{ name: "{name}" type: "int" default_value {{ i: 0 }} }}'


@pytest.mark.parametrize(
    "text, owners",
    [
        (
            f'op {{ name: "A" {optional("b")} }} op {{ name: "AB" }}',
            "the attr b of A and the op AB would both be called 'AB'",
        ),
        (
            f'op {{ name: "A" {optional("b_c")} {optional("bC")} }}',
            "the attr b_c of A and the attr bC of A",
        ),
        (
            f'op {{ name: "A" {optional("attr")} }}',
            "option type of A and the attr attr",
        ),
        ('op { name: "A>B" } op { name: "AB" }', "the op A>B and the op AB"),
        ('op { name: "Scope" }', "the binding's own Scope and the op Scope"),
    ],
)
def test_a_clash_names_both_sides(generate, tmp_path, text, owners):
    (tmp_path / "ops.pbtxt").write_text(text)
    assert owners in generate(*GO, status=2).stderr


def test_a_bad_import_path(generate):
    error = generate(*GO, "--var", "import_path=a b", status=2).stderr
    assert "import_path must be" in error


def test_identifiers_avoid_keywords_and_each_other():
    assert identifiers(["type_", "type", "x", "x"]) == ["type_", "type__", "x", "x_"]


def test_comments_name_only_types_that_the_binding_has():
    dtypes = rt.float32, rt.float8_e4m3fn, rt.resource
    assert [*map(dtype_name, dtypes)] == [
        "tf.Float",
        "tf.Float8e4m3fn",
        "tf.DataType(20)",
    ]
    text = "A tf.Variable of tf.float32, a tf.DType, in a tf.Session or tf.int32s."
    assert prose(text) == (
        "A Variable of tf.Float, a tf.DataType, in a tf.Session or tf.int32s."
    )
