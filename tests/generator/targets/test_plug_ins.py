"""Targets from a file, from an entry point and from a build hook."""

import re
import sys
import textwrap
from pathlib import Path

import pytest

import genop
from tests.generator.targets.test_templates import written
from tests.support import ROOT, run

HEAD = "from pathlib import Path\nfrom genop import Target\n"
TARGET = "--target", "lang/target.py"


@pytest.fixture
def plug_in(cli, tmp_path):
    """Writes a plug-in, with `code` from line 3 and then `TARGET`."""

    def write(options="", code="", templates=(), folder="lang"):
        target = f"TARGET = Target(templates=Path(__file__).parent, {options})\n"
        files = {"target.py": HEAD + textwrap.dedent(code) + "\n" + target}
        for name, text in (files | dict(templates or {"extra/a.jinja": ""})).items():
            (path := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    return write


def test_filters_groups_a_view_and_files(generate, plug_in, tmp_path):
    (tmp_path / "ops.pbtxt").write_text(
        "".join(f'op {{ name: "{name}" }}' for name in ("Ab", "Ac", "B", "C"))
    )
    plug_in(
        """filters={"loud": str.upper}, group=lambda op: op.name[0].lower(),
        leave_out=lambda op: "too late" if op.name == "C" else None,
        view=lambda catalog: {"total": len(catalog.ops)}, files=files""",
        """
        def files(catalog, view, render):
            yield "raw", bytes([view["total"]])
            yield "text", render("part.jinja", word="hi")
        """,
        {
            "part.jinja": "{{ word }} {{ total }}",
            "extra/{{ group }}.rs.jinja": "{{ ops | map(attribute='name') | join }}",
            "extra/{{ group }}/{{ op.name | loud }}.jinja": "{{ ops | length }}",
            "extra/mod.rs.jinja": "{{ groups | join }} {{ left_out }}",
        },
    )
    assert generate(*TARGET).stdout.endswith("left out 1 too late.\n")
    assert written(tmp_path / "pkg") == {
        "raw": "\3",
        "text": "hi 3",
        "a.rs": "AbAc",
        "b.rs": "B",
        "a/AB": "2",
        "a/AC": "2",
        "b/B": "1",
        "mod.rs": "ab {'C': 'too late'}",
    }


def test_templates_variables_and_formatters_apply(generate, plug_in, tmp_path):
    templates = {"extra/a.jinja": "{% include 'part.jinja' %}", "part.jinja": "theirs"}
    plug_in(templates=templates | {"extra/b.jinja": "b", "extra/c": "c"})
    (tmp_path / "mine" / "extra").mkdir(parents=True)
    (tmp_path / "mine" / "part.jinja").write_text(
        "{% include 'genop/part.jinja' %} {{ vars.word }}"
    )
    (tmp_path / "mine" / "extra" / "b.jinja").write_text(
        "{{ package.modules[0].name }}"
    )
    flags = "--templates", "mine", "--var", "word=too", "--formatter", "a=tr t T"
    assert generate(*TARGET, *flags).stderr == ""
    assert written(tmp_path / "pkg") == {"a": "Theirs Too", "b": "_i", "c": "c"}


def test_each_plug_in_imports_its_own_neighbours(cli, plug_in, tmp_path, monkeypatch):
    for name in "one", "two":
        templates = {"names.py": f"WORD = {name!r}", "extra/a.jinja": "{{ word }}"}
        plug_in(
            "view=lambda _: {'word': WORD}", "from names import WORD", templates, name
        )
    (tmp_path / "pyproject.toml").write_text("""[tool.genop]
        ops = "ops.pbtxt"
        outputs.one = { target = "one/target.py", out = "pkg/1" }
        outputs.two = { target = "two/target.py", out = "pkg/2" }""")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.chdir("one")
    cli("generate")
    assert [(tmp_path / "pkg" / n / "a").read_text() for n in "12"] == ["one", "two"]
    assert not [*tmp_path.rglob("__pycache__")]
    swapped = cli("generate", "one", "--target", "go", status=2).stderr
    assert "output of '../../one/target.py'" in swapped


IMPORTS = "from lib import naming", "sys.path.append(LIB); import naming"


@pytest.mark.parametrize("how", IMPORTS)
@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("package", ["lib/__init__.py", "lib/README"])
def test_each_plug_in_has_its_own_neighbours(
    cli, plug_in, tmp_path, package, is_late, how
):
    code = f"""
        import sys
        LIB = str(Path(__file__).with_name("lib"))
        {"" if is_late else how}
        def view(_):
            {how}
            return vars(naming)
    """
    settings = "[tool.genop]\nops = 'ops.pbtxt'\n"
    for name in "java", "kotlin":
        files = {"lib/naming.py": f"word = {name!r}", "extra/a.jinja": "{{ word }}"}
        plug_in("view=view", code, files | {package: ""}, folder=name)
        settings += f"outputs.{name}.target = '{name}/target.py'\n"
        settings += f"outputs.{name}.out = 'out/{name}'\n"
    (tmp_path / "pyproject.toml").write_text(settings)
    cli("generate", "--depfile", "a.d")
    for name in "java", "kotlin":
        assert (tmp_path / "out" / name / "a").read_text() == name
        assert f"{name}/lib/naming.py" in (tmp_path / "a.d").read_text()
    assert "lib" not in sys.modules and not [*tmp_path.rglob("__pycache__")]


@pytest.mark.parametrize("value", ["lang_target", "lang_target:TARGET"])
def test_an_entry_point(generate, tmp_path, monkeypatch, value):
    (info := tmp_path / "site" / "lang-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: lang\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        f"[genop.targets]\nlang = {value}\nbroken = absent\n"
    )
    (info.parent / "lang_target.py").write_text(
        HEAD + "TARGET = Target((), files=lambda *_: [('a', 'installed')])"
    )
    monkeypatch.syspath_prepend(info.parent)
    assert generate("--target", "lang", "--out", "-").stdout == "installed"
    assert "templates, broken, lang, or" in generate("--target", "x", status=2).stderr
    assert "No module named 'absent'" in generate("--target", "broken", status=2).stderr


FAILS = "def f(*arguments):\n    import json; return json.loads('')"
LOOP = "\n{% for each in ops[1:] %}{{ each.name | f }}{% endfor %}"


@pytest.mark.parametrize(
    "options, code, message",
    [
        ("", "def f(:", "lang/target.py:3: SyntaxError: "),
        ("", "import absent", "lang/target.py:3: ModuleNotFoundError: No module"),
        ("", "raise SystemExit(1)", "lang/target.py:3: SystemExit: 1"),
        ("filter={}", "", "lang/target.py:4: TypeError: .* 'filter'"),
        ("group='a'", "", "lang/target.py:4: TypeError: group must be a function"),
        ("view=f", FAILS, "lang/target.py:4: JSONDecodeError: [^\n]*char 0\\)$"),
        ("files=f", FAILS, "lang/target.py:4: JSONDecodeError"),
        ("group=f, view=f", FAILS.replace("*arguments", "op"), "4: .*the op Idle"),
        ("leave_out=lambda op: op.nmae", "", "py:4: AttributeError: .*the op Idle"),
        ("skip=lambda op: True", "", "py:4: it returned a bool, .*the op Idle"),
        ("group=str.lower", "", "method 'lower' .*: TypeError: .*the op Idle"),
        ("group=lambda op: []", "", "py:4: it returned a list"),
        ("files=lambda *_: [('b', 1)]", "", "py:4: TypeError: 'b' must be a str, with"),
        (
            "filters={'f': f}",
            FAILS,
            "target.py:4: .*the op Scale, called from lang/extra/a.jinja:2",
        ),
    ],
)
def test_an_error_names_its_file_and_line(generate, plug_in, options, code, message):
    plug_in(options, code, {"extra/a.jinja": LOOP})
    [line] = generate(*TARGET, status=2).stderr.splitlines()
    assert re.search(message, line) and not Path("pkg").exists()


def test_a_file_that_is_no_plug_in(generate, tmp_path):
    assert "does not exist" in generate(*TARGET, status=2).stderr
    (tmp_path / "a.py").write_text("TARGET = 1")
    assert "must define TARGET" in generate("--target", "a.py", status=2).stderr


def test_the_call_for_a_build_hook(cli, plug_in, tmp_path):
    plug_in(templates={"extra/a.jinja": "{{ vars.size + 1 }}"})
    options = {"ops": "ops.pbtxt", "out": tmp_path / "pkg", "var": {"size": 1}}
    options["target"] = genop.Target("lang")
    [report] = genop.generate(**options, check=True)
    assert report.changes == {"_manifest.json": "missing", "a": "missing"}
    [report] = genop.generate(**options, exclude="Idle")
    assert report.left_out == {"Idle": "excluded", "_Private": "internal"}
    assert written(report.out) == {"a": "2"}
    assert genop.generate(**options)[0].changes == {}
    with pytest.raises(genop.GenopError, match=r"cannot read absent\.pb"):
        genop.generate(ops="absent.pb")
    with pytest.raises(TypeError, match="no option 'output'"):
        genop.generate(output="pkg")


@pytest.mark.slow
def test_a_type_checker_sees_the_public_names(tmp_path):
    uses = "".join(f"genop.{name}\n" for name in genop.__all__)
    mistakes = "genop.Target('a', group=1)\ngenop.generate(outs='a')\n"
    (tmp_path / "use.py").write_text(f"import genop\n{mistakes}{uses}")
    command = sys.executable, "-m", "mypy", tmp_path / "use.py"
    report = run(*command, cwd=ROOT, status=1).stdout
    assert re.findall(r"use\.py:(\d+): error", report) == ["2", "3"]
    assert all(getattr(genop, name) is not None for name in genop.__all__)


@pytest.mark.parametrize(
    "example, file, names",
    [
        (
            "cppflow",
            "raw_ops.h",
            "conv2_d c_t_c_loss_x host_const_tensor r_g_b_to_h_s_v",
        ),
        ("rust", "ops/ops_impl.rs", "conv2_d ctcloss_x host_const rgbto_hsv"),
    ],
)
def test_the_examples_spell_names_as_their_bindings_do(
    generate, tmp_path, example, file, names
):
    op = 'op { name: "NAME" output_arg { name: "y" type: DT_FLOAT } }'
    types = "Conv2D", "CTCLossX", "HostConst", "RGBToHSV"
    (tmp_path / "ops.pbtxt").write_text("".join(op.replace("NAME", t) for t in types))
    generate("--target", ROOT / "examples" / example / "target.py")
    source = written(tmp_path / "pkg")[file]
    found = re.findall(r"^(?:inline tensor|pub fn) (\w+)", source, re.MULTILINE)
    assert sorted(found) == sorted(names.split())
