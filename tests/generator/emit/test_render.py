"""Users' templates."""

import json
import shutil

import pytest

from tests.support import FIXTURES, import_package, snapshot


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


@pytest.mark.parametrize("stored", ["format_1", "format_2"])
def test_a_stored_package_is_updated_in_place(generate, tmp_path, stored):
    shutil.copytree(FIXTURES / stored / "frozen_ops", tmp_path / "pkg")
    generate("--check", status=1)
    generate()
    generate("--out", "fresh")
    assert snapshot(tmp_path / "pkg") == snapshot(tmp_path / "fresh")


def test_an_older_manifest_of_the_same_files_is_up_to_date(generate, tmp_path):
    generate("--target", "go")
    manifest = tmp_path / "pkg" / "_manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 1}))
    generate("--target", "go", "--check")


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
        ("{{ 1 / 0 }}", "function.py.jinja:1: division by zero (in the op Idle)"),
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
