"""Users' templates."""

import pytest

from tests.support import FIXTURES, import_package


@pytest.fixture
def templates(tmp_path):
    (folder := tmp_path / "templates").mkdir()
    return folder


def test_templates_written_for_format_1_still_work(generate, tmp_path):
    generate("--templates", FIXTURES / "format_1" / "templates")
    assert import_package(tmp_path / "pkg").scale.op_type == "Scale"
    assert (tmp_path / "pkg" / "ops.md").read_text() == (
        "idle(scope: Scope) -> Operation: Waits.\n"
        "scale(scope: Scope, x: In[Float32OrInt32]) -> Tensor[Float32OrInt32]: "
        "Scales `x`. factor=2.0\n"
    )
    generate()
    assert not (tmp_path / "pkg" / "ops.md").exists()


def test_crlf_and_a_byte_order_mark_change_nothing(generate, templates):
    text = '{% include "genop/function.py.jinja" %}\r\n'
    (templates / "function.py.jinja").write_bytes(text.encode("utf-8-sig"))
    generate()
    report = generate("--templates", templates, "--check").stdout
    assert report.startswith("Up to date")


@pytest.mark.parametrize(
    "text, message",
    [
        ("\n{% if %}", "function.py.jinja:2: Expected an expression"),
        ("\n\n{{ function.nmae }}", "function.py.jinja:3: "),
        ("{{ 1 / 0 }}", "function.py.jinja:1: division by zero"),
        (
            '{% include "absent" %}',
            "function.py.jinja:1: there is no template 'absent'",
        ),
        ('# {{ "\\ud800" }}', "holds '\\ud800', a lone surrogate"),
        ("def (", "the templates made invalid Python in _"),
    ],
)
def test_a_templates_error_names_its_place(generate, templates, text, message):
    (templates / "function.py.jinja").write_text(text)
    assert message in generate("--templates", templates, status=2).stderr


def test_a_misnamed_template_is_reported(generate, templates):
    (templates / "functions.py.jinja").touch()
    assert (
        "functions.py.jinja was not used" in generate("--templates", templates).stderr
    )
    assert "does not exist" in generate("--templates", "absent", status=2).stderr
