"""The entries of `Args:` and `Returns:` reach the parts that they describe."""

import json

import pytest

PARTS = """input_arg { name: "x" type: DT_FLOAT } attr { name: "k" type: "int" }
output_arg { name: "y" type: DT_FLOAT } output_arg { name: "z" type: DT_FLOAT }"""
TEMPLATE = """{% for part in (op.inputs + op.attrs + op.outputs) if part.description %}
{{ part.name }}={{ part.description }}
{% endfor %}{{ op.description }}"""


@pytest.mark.parametrize(
    "text, expected",
    [
        (
            "Parameters\n----------\nx : Tensor\n    One.\nk : int, optional\n    Two.",
            "x=(Tensor) One.\nk=(int, optional) Two.",
        ),
        (
            "Args:\n  x: One.\n  k: Two.\n  **kwargs: More.",
            "x=One.\nk=Two.\nArgs:\n  **kwargs: More.",
        ),
        (
            "Args:\n  k: Two.\n  x, w: Both.\n  v: More.",
            "k=Two.\nArgs:\n  x, w: Both.\n  v: More.",
        ),
        ("Returns:\n  A tuple of:\n    y: One.\n    z: Two.", "y=One.\nz=Two."),
    ],
)
def test_forms_of_entries(cli, tmp_path, text, expected):
    op = f'op {{ name: "F" summary: "F." {PARTS} description: {json.dumps(text)} }}'
    (tmp_path / "f.pbtxt").write_text(op)
    (tmp_path / "t" / "extra").mkdir(parents=True)
    (tmp_path / "t" / "extra" / "{{ op.name }}.jinja").write_text(TEMPLATE)
    flags = "--ops f.pbtxt --target templates --templates t --out -"
    assert cli("generate", *flags.split()).stdout.strip() == expected
