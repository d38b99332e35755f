"""Reading prose from the wheel."""

import json
import re

import pytest
from hypothesis import given

from genop import catalog
from genop.ops import proto_files, sources
from genop.options import Options
from genop.prose.docstrings import parse_docstring
from genop.prose.record import Prose
from genop_runtime._binding import protos
from tests.generator.ops.test_sources import damaged
from tests.support import ROOT

DOCSTRING = """Scales.

  In detail.

  Args:
    x: A `Tensor`. Must be one of the following types: `float32`. What to scale,
      at length.
    lambda_: An optional `float`. Defaults to `2.5`.
      A `float` to scale by.
    name: A name for the operation (optional).

  Returns:
    A `Tensor`."""


def test_a_docstring_loses_its_sentences_on_types():
    members = {"x": "What to scale,\nat length.", "lambda": "A `float` to scale by."}
    assert parse_docstring("Scale", DOCSTRING) == Prose(
        "Scales.", "In detail.", members
    )


@given(damaged([DOCSTRING]))
def test_fuzzed_docstrings_yield_only_their_own_text(text):
    words = " ".join(parse_docstring("Scale", text).members.values()).split()
    assert all(word in text for word in words)
    if DOCSTRING[DOCSTRING.index("\n\n  Args:") :] in text:  # The damage is elsewhere.
        assert " ".join(words) == "What to scale, at length. A `float` to scale by."


@pytest.fixture(scope="module")
def ops():
    return {op.name: op for op in catalog.build(Options()).ops}


@pytest.mark.wheel
@pytest.mark.parametrize(
    "op, output, start",
    [
        ("Svd", 1, "Left singular vectors."),
        ("Pack", 0, "The packed tensor."),  # Its class is Stack, as another op is.
        ("Select", 0, "A `Tensor` with the same type and shape as `x`"),  # Where3.
        ("TopKV2", 1, "The indices of `values`"),
        ("TensorListLength", 0, "the number of tensors in the list."),
    ],
)
def test_an_output_has_its_description(ops, op, output, start):
    assert ops[op].outputs[output].description.startswith(start)


@pytest.mark.wheel
def test_no_output_is_described_by_another_op_with_the_same_summary(ops):
    assert sum(bool(arg.description) for op in ops.values() for arg in op.outputs) > 700
    for name in "InfeedDequeue", "StatefulUniform", "Where":
        assert ops[name].outputs[0].description == ""


@pytest.mark.wheel
def test_every_summary_is_whole_sentences_on_one_line(ops):
    summaries = {name: op.summary for name, op in ops.items() if op.summary}
    whole = re.compile(r"[^a-z\s].*(?<!\b(?:and|the))(?<!\b(?:of|at|or))\.")
    assert {n: s for n, s in summaries.items() if not whole.fullmatch(s)} == {}
    assert summaries["BoostedTreesPredict"].endswith("and computes the logits.")


@pytest.mark.wheel
def test_no_prose_has_a_name_that_was_replaced(ops):
    renamed = [
        op for op in ops.values() if any(m.name != m.api_name for m in op.members)
    ]
    assert {"Sum", "Split"} <= {op.name for op in renamed}
    for op in renamed:
        prose = Prose.of(op)
        texts = prose.summary, prose.description, *prose.members.values()
        text = "\n".join([*texts, *prose.outputs.values()])
        for old in (m.name for m in op.members if m.name != m.api_name):
            assert not re.search(rf"[`'(\[]{old}\b(?! )", text), op.name


def test_genops_own_prose_names_only_what_the_ops_have():
    op_defs = {op_def.name: op_def for op_def in sources.installed().op_defs}
    path = ROOT / "genop" / "prose" / "summaries.pbtxt"
    api_defs = proto_files.read_message(path, protos.ApiDefs).op
    exact = [api_def for api_def in api_defs if "*" not in api_def.graph_op_name]
    assert len(exact) > 250
    for api_def in exact:
        op = op_defs[api_def.graph_op_name]
        names = {m.name for m in (*op.input_arg, *op.output_arg, *op.attr)}
        assert {*re.findall(r"`(\w+)`", api_def.summary)} <= names | op_defs.keys()


def test_a_wheel_in_another_layout_is_reported(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "wheel_folder", lambda: tmp_path)
    result = cli("dump", "ops.json", "--include", "Svd", "--include", "Dawsn")
    assert "no documentation for 1 op, since the wheel at" in result.stderr
    dawsn, svd = json.loads((tmp_path / "ops.json").read_text())["ops"]
    assert "Dawson" in dawsn["summary"] and svd["summary"] == ""
