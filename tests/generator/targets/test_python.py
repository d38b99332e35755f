"""The decisions behind the templates."""

import ast
import re

import black
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genop_runtime as rt
from genop.ops.spelling import function_name
from genop.targets.genop.dtype_sets import dtype_set, type_variable
from genop.targets.python import literals, names
from genop_runtime._binding.base.dtype import BY_CODE


@pytest.mark.parametrize(
    "op_type, name",
    [
        ("MatMul", "mat_mul"),
        ("Conv2D", "conv2d"),
        ("Conv2DBackpropInputV2", "conv2d_backprop_input_v2"),
        ("TopKV2", "top_k_v2"),
        ("CudnnRNNV3", "cudnn_rnn_v3"),
        ("CTCLoss", "ctc_loss"),
        ("L2Loss", "l2_loss"),
        ("BesselI0e", "bessel_i0e"),
        ("TFText>FooBar", "tf_text_foo_bar"),
        ("CaseFoldUTF8", "case_fold_utf8"),
        ("If", "if_"),
        ("Sum", "sum"),
    ],
)
def test_function_names(op_type, name):
    assert function_name(op_type) == name


def test_escaped_names_clash_with_no_other():
    given = ["lambda", "lambda_", "name", "scope", "x"]
    assert names.parameter_names(given) == [
        "lambda__",
        "lambda_",
        "name_",
        "scope_",
        "x",
    ]


@given(st.text(st.sampled_from('"\\\n\r\t\0 a{é\u2028\x0c') | st.characters()))
def test_a_docstring_holds_exactly_its_text(text):
    assert ast.literal_eval(literals.docstring(text)) in (text, text + "\n")


@given(st.text(st.sampled_from("\"'\\\né") | st.characters()), st.booleans())
def test_a_string_is_quoted_as_black_prefers(text, as_bytes):
    value = text.encode(errors="replace") if as_bytes else text
    source = f"x = {literals.quoted(value)}\n"
    assert ast.literal_eval(source[4:]) == value
    assert black.format_str(source, mode=black.Mode(line_length=10**4)) == source


@pytest.mark.parametrize(
    "members, name",
    [
        ((rt.int32, rt.int64), "Int32OrInt64"),
        ((rt.float16, rt.bfloat16, rt.float32, rt.float64, rt.bool), "FloatOrBool"),
        ((rt.int16, rt.int32, rt.int64), "SignedExceptInt8"),
        ((rt.float32, rt.float64, rt.int32, rt.int64), "F32F64I32I64"),
        ((rt.bfloat16, rt.uint8, rt.complex64, rt.qint8, rt.bool), "BF16U8C64BoolQI8"),
    ],
)
def test_dtype_sets_have_readable_names(members, name):
    assert dtype_set(members).name == name


@given(st.sets(st.sampled_from([*BY_CODE]), min_size=3), st.sampled_from([*BY_CODE]))
def test_different_sets_have_different_names(codes, toggled):
    first, second = (
        dtype_set(tuple(d for d in BY_CODE.values() if d.code in each))
        for each in (codes, codes ^ {toggled})
    )
    assert first.name != second.name


def variables_of(dtypes, users):
    variables = []
    for user in users:
        variables.append(type_variable(dtypes, user, variables))
    return [variable.name for variable in variables]


def test_a_later_type_variable_is_named_after_what_it_types():
    users = "x", "seed", "params_nested_splits", "a_much_longer_name_for_a_shape"
    assert variables_of((rt.int32, rt.int64), users) == [
        "Int32OrInt64",
        "Int32OrInt64_seed",
        "I32I64_params_nested_splits",
        "Int32OrInt64_shape",
    ]


@given(
    st.sets(st.sampled_from([*BY_CODE])),
    st.lists(st.sampled_from(["x", "a_x", "T2", "input_2", "y" * 40]), max_size=6),
)
def test_type_variables_are_short_unnumbered_and_distinct(codes, users):
    found = variables_of(tuple(d for d in BY_CODE.values() if d.code in codes), users)
    assert len({*found}) == len(users)
    assert all(len(name) <= 28 and name.isidentifier() for name in found)
    assert not any(re.search(r"_.*\d$", name) for name in found)
