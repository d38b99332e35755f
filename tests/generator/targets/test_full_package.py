"""The package that the build generates from the whole registry."""

import inspect
import re
import typing

import genop_ops as ops
from genop.ops import sources
from genop.ops.spelling import function_name
from genop_ops import _types

PUBLIC = [op for op in sources.installed().op_defs if not op.name.startswith("_")]
FUNCTIONS = [getattr(ops, function_name(op.name)) for op in PUBLIC]


def test_every_public_op_has_a_function():
    assert len(set(FUNCTIONS)) == sum(map(str.islower, dir(ops))) == 1626


def test_helpers_and_deprecations_follow_the_op_defs():
    for op, function in zip(PUBLIC, FUNCTIONS):
        parameters = inspect.signature(function).parameters.values()
        optional = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY][:-1]
        helper = getattr(ops, f"{op.name}Attrs", None)
        assert (list(typing.get_type_hints(helper)) if helper else []) == optional
        assert hasattr(function, "__deprecated__") == op.HasField("deprecation")


def test_every_type_variable_spells_its_dtypes_in_a_short_name():
    names = [k for k, v in vars(_types).items() if isinstance(v, typing.TypeVar)]
    assert {"FloatOrComplex", "SignedExceptInt8", "Float", "Real", "Numeric"} < {*names}
    assert [n for n in names if len(n) > 28 or re.search(r"^Some|_\d", n)] == []


def test_the_functions_have_prose_with_credit():
    docs = {op.name: function.__doc__ for op, function in zip(PUBLIC, FUNCTIONS)}
    assert sum(doc.startswith(f"The {name} op.") for name, doc in docs.items()) <= 5
    assert "axis: The dimensions to reduce" in docs["Sum"]
    assert "u: Left singular vectors." in docs["Svd"]
    assert "TensorFlow Authors" in inspect.getsource(inspect.getmodule(ops.sum))[:200]
    flaws = re.compile(
        r"</?(div|img|br|b)\b|@(end_)?compatibility|\\\\[(\[]|\$\$|\]\(http|TODO"
        r"|^ +\w+: `(list\(\w+\)|int|float|bool|string|type|shape|tensor|func)`\.",
        re.MULTILINE,
    )
    assert {name: m[0] for name, doc in docs.items() if (m := flaws.search(doc))} == {}
