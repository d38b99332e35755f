"""`--target templates`, and the same data as JSON."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genop import Endpoint
from genop.filters import block_comment, comment
from genop.ops.spelling import camel_case, pascal_case, snake_case
from tests.support import FIXTURES, ROOT, import_package, python, run, snapshot

FLAGS = "--target", "templates", "--templates", "templates"


@pytest.fixture
def render(generate, tmp_path):
    """Renders exactly the given `extra/` templates."""

    def invoke(templates, *flags, status=0):
        for old in tmp_path.glob("templates/**/*.jinja"):
            old.unlink()
        for name, text in templates.items():
            path = tmp_path / "templates" / "extra" / f"{name}.jinja"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return generate(*FLAGS, *flags, status=status)

    return invoke


def written(folder):
    return {k: v.decode() for k, v in snapshot(folder).items() if k != "_manifest.json"}


def test_nested_paths_and_a_file_for_each_op(render, tmp_path):
    templates = {
        "src/lib.rs": "{{ ops | map(attribute='name') | map('snake') | join(' ') }}",
        "ops/{{ op.name }}/{{ op.name | snake }}.py": "x=( '{{ op.summary }}' )",
    }
    render(templates)
    assert written(tmp_path / "pkg") == {
        "src/lib.rs": "idle scale",
        "ops/Idle/idle.py": "x=( 'Waits.' )",
        "ops/Scale/scale.py": "x=( 'Scales `x`.' )",
    }
    report = render(templates, "--include", "Scale", "--check", status=1).stdout
    assert "stale: pkg/ops/Idle/idle.py" in report
    render({"ops": "A file, where a folder was."})
    render({"ops/again": ""})
    assert sorted(p.name for p in tmp_path.glob("pkg/*")) == ["_manifest.json", "ops"]


def test_an_included_template_in_a_subfolder_is_not_a_file(render, tmp_path):
    each = "{% for op in ops %}{% include PART %}{% endfor %}"
    result = render(
        {
            "top": each.replace("PART", "'extra/parts/' ~ 'a.jinja'"),
            "src/nested": each.replace("PART", "'extra/parts/b.jinja'"),
            "parts/a": "{{ op.name }}",
            "parts/b": "{{ op.summary[0] }}",
        }
    )
    assert written(tmp_path / "pkg") == {"top": "IdleScale", "src/nested": "WS"}
    assert result.stderr == ""


def test_a_template_leaves_ops_out_of_every_file(render, generate, tmp_path):
    render({"{{ op.name }}": "", "index": "{{ ops | map(attribute='name') | join }}"})
    (tmp_path / "templates" / "leave_out.jinja").write_text(
        "{% if op.name == vars.drop %}\n  of {{ ops | length }}, unwanted\n{% endif %}"
    )
    result = generate(*FLAGS, "--var", "drop=Idle")
    assert result.stdout.endswith(
        "1 op from ops.pbtxt; left out 1 internal, 1 of 2, unwanted.\n"
    )
    assert written(tmp_path / "pkg") == {"Scale": "", "index": "Scale"}
    assert result.stderr == ""
    generate("--templates", "templates", "--var", "drop=Scale", "--out", "some")
    assert dir(import_package(tmp_path / "some")) == ["idle"]


def test_a_template_stops_with_its_own_message(render, tmp_path):
    result = render({"a": '\n{% do fail("no " ~ ops[0].name) %}'}, status=2)
    assert result.stderr == "Error: templates/extra/a.jinja:2: no Idle\n"
    assert not (tmp_path / "pkg").exists()


def test_loop_controls(render, tmp_path):
    loop = "{% for op in ops %}{% if loop.first %}{% WORD %}{% endif %}x{% endfor %}"
    render({word: loop.replace("WORD", word) for word in ("break", "continue")})
    assert written(tmp_path / "pkg") == {"break": "", "continue": "x"}


def test_variables_come_from_flags_and_settings(render, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.genop.var]\nitems = [1]\nb = 'old'")
    text = "{{ vars.items }} {{ vars.b }} {{ vars.c | default('none') }}"
    result = render({"a": text}, "--var", "b=x=y", "--var", "improt=1")
    assert written(tmp_path / "pkg") == {"a": "[1] x=y none"}
    assert result.stderr == "No template uses the variable 'improt'.\n"
    for use in "", "| literal", "| quote", "| tojson":
        failed = render({"a": "{{ vars.c USE }}".replace("USE", use)}, status=2)
        assert "pass --var c=VALUE" in failed.stderr
    assert "NAME=VALUE" in render({"a": ""}, "--var", "c", status=2).stderr


def test_a_comment_holds_any_text():
    text = "One\r\n\n\tcode\x00 \u2028*/\ufeff\n"
    assert comment(text, "#") == "# One\\r\n#\n#\tcode\\x00 \\u2028*/\\ufeff\n"


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a", "/* a */"),
        ("*/*/ /", "/* * / * / / */"),
        ("a*\n\n/ \\\n", "/*\n * a*\n *\n * / \\\n */"),
        ("\\u002a/ \\\\u \u2028", "/* \\\\u002a/ \\\\u \\\\u2028 */"),
    ],
)
def test_block_comments(text, expected):
    assert block_comment(text) == expected


@given(st.text("*/\\\n\r\t u"))
def test_no_text_ends_a_block_comment_or_opens_another(text):
    spliced = block_comment(text).replace("\\\n", "")  # As C reads it.
    assert re.findall(r"(?=(/\*|\*/))", spliced) == ["/*", "*/"]


@pytest.mark.parametrize(
    "use",
    [
        "X",
        "X ~ ''",
        "[X]",
        "[X] | join",
        "'true' if X else 'false'",
        "X or 0",
        "'%s' % X",
        "'{}'.format(X)",
        *(f"X | {name}" for name in ("literal", "quote", "string", "int", "float")),
    ],
)
def test_no_default_is_not_a_value(render, use):
    loop = "{% for op in ops %}{% for a in op.attrs %}{{ USE }}{% endfor %}{% endfor %}"
    text = loop.replace("USE", use.replace("X", "a.default"))
    error = render({"a": text}, status=2).stderr
    assert "a.jinja:1: NO_DEFAULT is not a value" in error and "the op Scale" in error
    render({"a": text.replace("op.attrs", "op.attrs if a.default != NO_DEFAULT")})


@pytest.mark.parametrize(
    "use", ["nmae | literal", "[nmae]", "ops | map(attribute='nmae') | list"]
)
def test_an_undefined_name_is_never_text(render, use):
    assert "'nmae'" in render({"a": f"{{{{ {use} }}}}"}, status=2).stderr


def test_the_model_has_deprecations_flags_and_endpoints(render, tmp_path):
    (tmp_path / "ops.pbtxt").write_text("""op {
        name: "Old" is_commutative: true allows_uninitialized_input: true
        deprecation { version: 7 explanation: "Use New" } control_output: "done"
    }""")
    (tmp_path / "api.pbtxt").write_text(
        'op { graph_op_name: "Old" endpoint { name: "a.B" deprecation_version: 2 } }'
    )
    render({"{{ op.name }}": "{{ op | tojson }}"}, "--api-def", "api.pbtxt")
    assert (
        json.loads(written(tmp_path / "pkg")["Old"]).items()
        >= {
            "deprecation": "Removed in GraphDef version 7. Use New",
            "deprecation_version": 7,
            "deprecation_explanation": "Use New",
            "is_removed": True,
            "is_commutative": True,
            "is_aggregate": False,
            "allows_uninitialized_input": True,
            "control_outputs": ["done"],
            "endpoints": [
                {"name": "a.B", "deprecated": True, "deprecation_version": 2}
            ],
        }.items()
    )


def test_the_manual_names_every_field_of_the_model(cli, tmp_path):
    cli("dump", "ops.json", "--ops", "ops.pbtxt")
    op = json.loads((tmp_path / "ops.json").read_text())["ops"][1]
    manual = (ROOT / "docs" / "templates.md").read_text()
    fields = {*op, *op["inputs"][0], *op["attrs"][0], *vars(Endpoint(""))}
    assert {name for name in fields if f"`{name}`" not in manual} == set()


def test_a_file_for_each_endpoint(render, tmp_path):
    (tmp_path / "api.pbtxt").write_text("""op {
        graph_op_name: "Scale"
        endpoint { name: "math.Scale" } endpoint { name: "Times" deprecated: true }
    }""")
    path = "{{ endpoint.name.split('.') | join('\\x2f') }}.java"
    render({path: "{{ op.name }} {{ endpoint.deprecated }}"}, "--api-def", "api.pbtxt")
    assert written(tmp_path / "pkg") == {
        "Idle.java": "Idle False",
        "Times.java": "Scale True",
        "math/Scale.java": "Scale False",
    }


def test_plain_files_are_copied_as_they_are(render, tmp_path):
    render(templates := {"a": "{% include 'extra/part.txt' ignore missing %}"})
    plain = {"logo.png": b"\x89\xff", ".hidden/x.py": b"\xef\xbb\xbf{{ x }}\r\n"}
    litter = {"part.txt": b"included", "__pycache__/x.pyc": b""}
    for name, data in (plain | litter).items():
        (path := tmp_path / "templates" / "extra" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    render(templates, "--formatter", "*=tr a-z A-Z")
    files = snapshot(tmp_path / "pkg")
    assert files == plain | {
        "a": b"INCLUDED",
        "_manifest.json": files["_manifest.json"],
    }
    (tmp_path / "templates" / "extra" / "logo.png").chmod(0o755)
    render(templates, "--target", "genop", "--out", "python")
    assert snapshot(tmp_path / "python").items() >= plain.items()
    assert os.access(tmp_path / "python" / "logo.png", os.X_OK)


def test_no_python_is_formatted(render, tmp_path):
    render({"a.py": "{{ ops | length }}"})
    code = """
        import atexit, sys, genop.cli
        atexit.register(lambda: print("black" in sys.modules))
        genop.cli.main()
    """
    process = python(code, "generate", "--ops", "ops.pbtxt", *FLAGS, cwd=tmp_path)
    assert process.stdout.endswith("False\n")
    assert written(tmp_path / "generated" / "rendered") == {"a.py": "2"}


def test_extras_written_for_the_python_package_work_alone(generate, tmp_path):
    templates = "--templates", FIXTURES / "format_1" / "templates"
    generate(*templates, "--out", "whole")
    generate(*templates, "--target", "templates")
    assert written(tmp_path / "pkg") == {
        "ops.md": written(tmp_path / "whole")["ops.md"]
    }


@pytest.mark.parametrize(
    "names, message",
    [
        (["{{ '..' }}/x"], "not a plain path"),
        (["a/{{ '..' }}/{{ '..' }}/x"], "not a plain path"),
        (["{{ '\\x2f' }}x"], "not a plain path"),
        (["{{ op.description }}"], "not a plain path"),
        (["{{ '\\x00' }}"], "not a plain path"),
        (["{{ '\\ud800' }}"], "not a plain path"),
        (["{{ op.name | length > 0 }}"], "collide at True"),
        (["{{ op.name }}", "Idle"], "collide at Idle"),
        (["{{ op.name }}", "idle"], "collide at idle"),
        (["{{ op.name }}", "Idle/x"], "a file and a folder"),
        (["_manifest.json"], "collide at _manifest.json"),
        (["{{ op.nmae }}"], "extra/{{ op.nmae }}.jinja: "),
        (["{{ group }}"], "the target has no groups"),
        (["{{ op.name"], "extra/{{ op.name.jinja: "),
        (["{{ 'x' * 300 }}"], "too long"),
    ],
)
def test_bad_paths_write_nothing(render, tmp_path, names, message):
    assert message in render(dict.fromkeys(names, ""), status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "ops.pbtxt",
        "templates",
    ]


def test_nothing_outside_is_reached_through_a_link_or_the_manifest(render, tmp_path):
    render({"src/a": "same", "b": "same"})
    (tmp_path / "pkg" / "src").rename(outside := tmp_path / "outside")
    (tmp_path / "pkg" / "src").symlink_to(outside)
    manifest = tmp_path / "pkg" / "_manifest.json"
    manifest.write_text(manifest.read_text().replace('"b"', '"../outside/a"'))
    for name in "src/a", "src/new":
        assert name in render({name: "other"}, status=2).stderr
    render({"c": ""})
    assert snapshot(outside) == {"a": b"same"}


def test_there_must_be_something_to_render(generate, tmp_path):
    assert "needs --templates" in generate("--target", "templates", status=2).stderr
    (tmp_path / "templates").mkdir()
    assert "holds no .jinja" in generate(*FLAGS, status=2).stderr


@pytest.mark.parametrize(
    "name, snake, camel, pascal",
    [
        ("MatMul", "mat_mul", "matMul", "MatMul"),
        ("transpose_a", "transpose_a", "transposeA", "TransposeA"),
        ("Conv2D", "conv2d", "conv2d", "Conv2D"),
        ("CTCLoss", "ctc_loss", "ctcLoss", "CTCLoss"),
        ("TFText>FooV2", "tf_text_foo_v2", "tfTextFooV2", "TFTextFooV2"),
        ("If", "if", "if", "If"),
        ("", "", "", ""),
    ],
)
def test_cases(name, snake, camel, pascal):
    assert (snake_case(name), camel_case(name), pascal_case(name)) == (
        snake,
        camel,
        pascal,
    )


def test_dump_gives_what_tojson_does_in_strict_json(render, cli, tmp_path):
    cases = sorted(ROOT.glob("tests/golden/*.pbtxt"))
    (tmp_path / "ops.pbtxt").write_bytes(b"".join(case.read_bytes() for case in cases))
    render({"ops.json": "{{ ops | tojson }}"})
    cli("dump", "ops.json", "--ops", "ops.pbtxt", "--no-wheel-docs")
    dumped = json.loads((tmp_path / "ops.json").read_text(), parse_constant=pytest.fail)
    assert dumped["ops"] == json.loads((tmp_path / "pkg" / "ops.json").read_text())
    attrs = {(op["name"], a["name"]): a for op in dumped["ops"] for a in op["attrs"]}
    for key, expected in {
        ("Add", "T"): (False, None),
        ("Defaults", "any_shape"): (True, None),
        ("Defaults", "endless"): (True, "-inf"),
        ("Defaults", "data"): (True, {"bytes": [255]}),
        ("Defaults", "kind"): (True, {"name": "bfloat16", "code": 14}),
    }.items():
        assert (attrs[key]["has_default"], attrs[key]["default"]) == expected
    assert "only to a .json" in cli("dump", "a.pb", "--include", "A", status=2).stderr


def test_a_comment_does_not_swallow_the_next_line(tmp_path):
    (tmp_path / "a.cc").write_text(comment("The root is C:\\") + "int kept;\n")
    assert run("g++", "-E", "-P", tmp_path / "a.cc").stdout.strip() == "int kept;"
