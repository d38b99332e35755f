import json
import shutil

import pytest

from genop.ops import textproto
from genop.ops.sources import Source
from genop.reports.diff import diff
from genop_runtime._binding.c.library import locate
from tests.generator.conftest import OPS
from tests.support import FIXTURES

X = 'input_arg { name: "x" type: DT_FLOAT }'
Y = 'output_arg { name: "y" type: DT_FLOAT }'
OTHER = 'attr { name: "B" type: "int" }'


def attr(kind, rest=""):
    return f'attr {{ name: "A" type: "{kind}" {rest} }}'


def allowing(dtypes):
    return attr("type", f"allowed_values {{ list {{ type: [{dtypes}] }} }}")


def default(value, kind="int"):
    return attr(kind, f"default_value {{ {value} }}")


def calling(value, kind="func"):
    function = f'func {{ name: "f" attr {{ key: "n" value {{ {value} }} }} }}'
    return default(function if kind == "func" else f"list {{ {function} }}", kind)


def at_least(minimum):
    return attr("int", f"has_minimum: true minimum: {minimum}")


def with_field(arg, field):
    return arg.replace("}", f"{field} }}")


def verdicts(*bodies):
    texts = (f'op {{ name: "Op" {body} }}' for body in bodies)
    old, new = (Source("", textproto.parse(text, "OpList", "").op) for text in texts)
    return {change.breaking for change in diff(old, new)}


@pytest.mark.parametrize(
    "old, new",
    [
        ("", default("i: 1")),
        (attr("int"), default("i: 1")),
        (allowing("DT_FLOAT"), allowing("DT_FLOAT, DT_INT32")),
        (allowing("DT_FLOAT"), attr("type")),
        (allowing("DT_FLOAT"), allowing("DT_FLOAT, 77")),
        (allowing("DT_FLOAT, DT_INT1"), allowing("DT_FLOAT, DT_INT1, DT_INT3")),
        (allowing("DT_FLOAT"), allowing("DT_FLOAT, DT_FLOAT_REF")),
        ("deprecation { version: 5 }", "deprecation { version: 9 }"),
        ("", "allows_uninitialized_input: true"),
        ("", 'control_output: "done"'),
        (at_least(2), at_least(1)),
        (at_least(2), attr("int")),
        (
            X,
            X.replace("type: DT_FLOAT", 'type_attr: "A"')
            + default("type: DT_FLOAT", "type"),
        ),
        (X, with_field(X, 'number_attr: "A"') + default("i: 1")),
        (
            "",
            'input_arg { name: "x" type_list_attr: "A" }'
            + default("list {}", "list(type)"),
        ),
        (with_field(X, "is_ref: true"), X),
        (Y, with_field(Y, "is_ref: true")),
    ],
)
def test_a_compatible_change_breaks_in_reverse(old, new):
    assert verdicts(old, new) == {False}
    assert True in verdicts(new, old)


@pytest.mark.parametrize(
    "old, new",
    [
        ("", attr("int")),
        (attr("int"), attr("float")),
        (default("i: 1"), default("i: 2")),
        (calling("i: 1"), calling("i: 2")),
        (calling("i: 1", "list(func)"), calling("i: 2", "list(func)")),
        (default("type: DT_FLOAT", "type"), default("type: DT_FLOAT_REF", "type")),
        (X, X.replace("DT_FLOAT", "DT_FLOAT_REF")),
        ("", X),
        (Y, Y.replace('"y"', '"z"')),
        (Y, Y.replace("FLOAT", "DOUBLE")),
        (X, with_field(X, 'number_attr: "A"') + default("i: 2")),
    ],
)
def test_breaking_changes(old, new):
    assert True in verdicts(old, new)


@pytest.mark.parametrize(
    "old, new",
    [
        ("", "deprecation { version: 5 }"),
        ("", "is_stateful: true"),
        ("", "is_commutative: true"),
        ("", "is_aggregate: true"),
        ("", "is_distributed_communication: true"),
        (Y, with_field(Y, "handle_data { dtype: DT_FLOAT }")),
        (Y, with_field(Y, "experimental_full_type { s: 'a' }")),
        (attr("int") + OTHER, OTHER + attr("int")),
    ],
)
def test_changes_that_are_compatible_both_ways_are_still_told(old, new):
    assert verdicts(old, new) == verdicts(new, old) == {False}


def test_prose_and_nan_are_no_change():
    nan = default("f: nan", "float")
    assert verdicts(nan, f'summary: "New." {nan}') == set()


def test_the_command(cli, tmp_path):
    (tmp_path / "new.pbtxt").write_text(OPS + 'op { name: "Extra" }')
    assert "Extra: added" in cli("diff", "ops.pbtxt", "new.pbtxt").stdout
    report = cli("diff", "new.pbtxt", "ops.pbtxt", "--json", status=1).stdout
    assert json.loads(report) == [
        {"op": "Extra", "breaking": True, "description": "removed"}
    ]
    assert cli("diff", "bundled", locate().path).stdout.startswith(
        "0 breaking changes, 0"
    )


def test_a_change_beside_an_unknown_dtype_is_not_passed(cli, tmp_path):
    for name, rest in ("a", ""), ("b", Y):
        future = X.replace("DT_FLOAT", "77")
        (tmp_path / f"{name}.pbtxt").write_text(f'op {{ name: "A" {future} {rest} }}')
    cli("diff", "a.pbtxt", "a.pbtxt")
    assert "cannot judge" in cli("diff", "a.pbtxt", "b.pbtxt", status=1).stdout


PAIR = """op {
  name: "Pair"
  input_arg { name: "x" type: DT_FLOAT } input_arg { name: "y" type: DT_FLOAT }
  output_arg { name: "low" type: DT_FLOAT } output_arg { name: "high" type: DT_FLOAT }
  attr { name: "size" type: "int" }
  attr { name: "rate" type: "float" default_value { f: 2 } }
}"""
ALIASES = 'endpoint { name: "Both" } endpoint { name: "Old" deprecated: true }'


@pytest.mark.parametrize("target", ["genop", "tensorflow"])
@pytest.mark.parametrize(
    "old, new, changes",
    [
        ("", f'summary: "New." {ALIASES} visibility: HIDDEN', []),
        ("", 'in_arg { name: "x" rename_to: "a" }', ["parameter x renamed to a"]),
        ("", 'attr { name: "rate" rename_to: "r" }', ["parameter rate renamed to r"]),
        ("", 'out_arg { name: "low" rename_to: "a" }', ["result low renamed to a"]),
        ("", 'arg_order: ["y", "x"]', ["parameter x moved", "parameter y moved"]),
        (
            "",
            'attr { name: "rate" default_value { f: 3 } }',
            ["parameter rate default changed from 2.0 to 3.0"],
        ),
        (
            "",
            'attr { name: "size" default_value { i: 1 } }',
            ["parameter size is now keyword-only"],
        ),
        (
            'attr { name: "size" default_value { i: 1 } }',
            "",
            ["parameter size is required"],
        ),
        (ALIASES, "", ["alias both removed", "alias old removed"]),
    ],
)
def test_what_breaks_callers(cli, generate, tmp_path, target, old, new, changes):
    (tmp_path / "ops.pbtxt").write_text(PAIR)
    for out, body, formatter in ("a", old, "none=cat"), ("b", new, "*.py=cat"):
        (tmp_path / "api.pbtxt").write_text(f'op {{ graph_op_name: "Pair" {body} }}')
        flags = "--target", target, "--api-def", "api.pbtxt", "--formatter", formatter
        generate(*flags, "--out", out)
    report = json.loads(cli("diff", "a", "b", "--json", status=bool(changes)).stdout)
    assert all(each["op"] == "Pair" and each["breaking"] for each in report)
    assert [each["description"].partition(" from pos")[0] for each in report] == changes


def test_a_package_of_the_first_release_can_be_compared(cli, tmp_path):
    old = FIXTURES / "format_1" / "frozen_ops"
    (tmp_path / "api.pbtxt").write_text(
        'op { graph_op_name: "MatMul" in_arg { name: "a" rename_to: "left" } }'
    )
    shutil.copy(old / "_registry.binpb", "ops.pb")
    cli("generate", "--ops", "ops.pb", "--api-def", "api.pbtxt", "--out", "pkg")
    assert cli("diff", old, "pkg", status=1).stdout.splitlines() == [
        "BREAKING    MatMul: parameter a renamed to left",
        "1 breaking change, 0 compatible.",
    ]
