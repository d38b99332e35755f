"""What becomes of a text."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genop.ops.model import Formula
from genop.prose.blocks import blocks
from genop.prose.editing import edited
from genop.prose.markup import without_markup
from genop.prose.record import Prose
from genop.prose.summary import with_whole_summary
from genop.prose.tex import plain_formula

PIECES = [*"`$\\{}^_()\n *-:.a", "```", "\n\n", "    ", ">>>", "x = ", "\\\\(", "\\\\)"]
texts = st.lists(st.sampled_from([*PIECES, "\\frac", "$$"]), max_size=20).map("".join)


@pytest.mark.parametrize(
    "tex, text",
    [
        (r"y = 1 / \sqrt{x}", "y = 1 / sqrt(x)"),
        (r"x^{1/2} + x^{2}", "x^(1/2) + x^2"),
        (r"\frac{a + b}{f(c)}", "(a + b) / f(c)"),
        (r"\frac{1}{2 x}", "1 / (2 x)"),
        (r"\sum_{n=0}^{\infty} \beta_{1}", "sum_{n=0}^infinity beta_1"),
        (r"A \in \mathbb{C}^{m \times n}", "A in C^(m x n)"),
        (r"\begin{cases} 1, &x \lt 0\\ 2 \end{cases}", "1, x < 0; 2"),
    ],
)
def test_plain_formulas(tex, text):
    assert plain_formula(tex) == text


@pytest.mark.parametrize(
    "text, expected",
    [
        (r"Is \\(x^y\\).", "Is `x^y`."),
        (
            "So $$a^2$$ and\n$$b^2$$\n$$c^2$$",
            "So\n\n    a^2\n\nand\n\n    b^2\n    c^2",
        ),
        (
            '<div a="b">\n<img src="https://a/b.png" alt>\n</div>',
            "Figure: https://a/b.png",
        ),
        (
            "One.\n@compatibility(numpy)\nAs np.f\n@end_compatibility",
            "One.\n\nNumPy compatibility: As np.f",
        ),
        *(
            (text, text)
            for text in (
                "From $5 to $6, or $HOME/$USER, or ${A}:${B}",
                "Use $$ for a dollar and $$ again",
                r"Matches \(\d+\) or \(foo\)",
                "Run:\n\n    echo $$ > a.pid; kill $$",
                r">>> f('\\(a\\)')",
                "```\n<div>\n```",
                r"`\\(x\\)` and `$a$`",
                "```\n$$a$$\n```",
                "<script>x</script> <img src=x onerror=y> [a](https://b) <T>",
            )
        ),
    ],
)
def test_only_tensorflows_markup_is_rewritten(text, expected):
    assert without_markup(Prose(description=text)).description == expected


def test_a_formula_keeps_its_tex():
    once = without_markup(Prose(r"Is \\(\sqrt{x}\\) of \\(x\\).", "$$var -= lr$$"))
    assert once.formulas == (Formula("sqrt(x)", r"\sqrt{x}"),)
    assert without_markup(once) == once


LONG = "Runs every one of the predictors on the instances"


@pytest.mark.parametrize(
    "before, after",
    [
        (("Adds x and", "Y.\n\nMore."), ("Adds x and Y.", "More.")),
        ((LONG, f"given. {LONG}."), (f"{LONG} given.", f"{LONG}.")),
        (("Adds x", "more"), None),
        ((LONG, "x must be a vector.", {"x": ""}), None),
        ((LONG, "It is fast."), None),
        ((LONG, "x: The input."), None),
        ((LONG, "x = y"), None),
        ((f"{LONG}.", "more"), None),
    ],
)
def test_a_summary_is_completed_only_if_it_was_cut(before, after):
    assert with_whole_summary(Prose(*before)) == Prose(*after or before)


def test_tensorflows_own_prose_is_copy_edited():
    description = """  *NOTE*: See [this\n  ](https://a/b), as follows:
  x += 1
  y <- x

  x: the list
  y: the sum,
    at last

  TODO(someone): More."""
    members = {"x": "", "lock": "An optional bool. Defaults to True. if 'x' is  set"}
    assert edited(Prose("Updates '*var'", description, members)) == Prose(
        "Updates `var`.",
        "NOTE: See this (https://a/b), as follows:\n\n    x += 1\n    y <- x",
        {"x": "the list.", "lock": "if `x` is  set."},
        {"y": "the sum,\nat last."},
    )


def test_blocks():
    text = "One\n  two:\n* a\n  b\n2. c\n\n```py\n\n  x\n```\nSo:\n  y\nz\n>>> 1\n1"
    assert [(block.kind, block.text) for block in blocks(text)] == [
        ("paragraph", "One\ntwo:"),
        ("list", "* a\n  b\n2. c"),
        ("code", "x"),
        ("paragraph", "So:"),
        ("code", "y"),
        ("paragraph", "z"),
        ("code", ">>> 1\n1"),
    ]
    assert blocks(text)[1].items == [("*", "a\nb"), ("2.", "c")]


@given(texts)
def test_blocks_lose_no_text(text):
    kept = "".join(f"{block.language or ''}{block.text}" for block in blocks(text))
    assert re.sub(r"[\s`]", "", kept) == re.sub(r"[\s`]", "", text)


@given(texts, texts)
def test_any_text_can_be_edited(summary, description):
    assert "\n" not in edited(Prose(summary, description, {"a": description})).summary


def test_prose_follows_every_rename(cli, tmp_path):
    (tmp_path / "api.pbtxt").write_text("""
        op { graph_op_name: "Split" in_arg { name: "split_dim" rename_to: "along" } }
        op { graph_op_name: "Svd" in_arg { name: "input" rename_to: "lambda" }
             out_arg { name: "u" rename_to: "v" } out_arg { name: "v" rename_to: "u" }
             description: "An input `f(input, u)` `input[0]`.\\n\\n    input # input" }
    """)
    cli("dump", "ops.json", "--api-def", "api.pbtxt", "--include", "S[pv][ld]*")
    ops = {o["name"]: o for o in json.loads((tmp_path / "ops.json").read_text())["ops"]}
    split = ops["Split"]["outputs"][0]["description"]
    assert "except along `along`" in split and "`values.shape[along] /" in split
    expected = "An input `f(lambda, v)` `lambda[0]`.\n\n    lambda # input"
    assert ops["Svd"]["description"] == expected
    shown = cli("show", "Svd", "--api-def", "api.pbtxt").stdout
    assert expected.replace("lambda[", "lambda_[") in shown
