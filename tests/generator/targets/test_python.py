"""The decisions behind the templates."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

import genop_runtime as rt
from genop.ops.spelling import function_name
from genop.targets.genop.dtype_sets import dtype_set
from genop.targets.python import literals, names
from genop_runtime.dtypes import BY_CODE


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


@pytest.mark.parametrize(
    "members, name",
    [
        ((rt.int32, rt.int64), "Int32OrInt64"),
        ((rt.float16, rt.bfloat16, rt.float32, rt.float64, rt.bool), "FloatOrBool"),
        ((rt.int16, rt.int32, rt.int64), "SignedExceptInt8"),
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
