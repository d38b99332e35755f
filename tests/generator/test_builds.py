"""Several outputs, `--out -`, `--depfile` and the recipes of docs/builds.md."""

import os
import re
import sys
from pathlib import Path

import pytest

from genop_runtime._binding.c.library import locate
from tests.support import ROOT, run, snapshot
from tests.test_docs import blocks

OUTPUTS = """
[tool.genop]
ops = "ops.pbtxt"
wheel-docs = false
exclude = ["Idle"]
var = { import_path = "shared" }

[tool.genop.outputs.go]
target = "go"
out = "op"
var.other = 1

[tool.genop.outputs.pages]
target = "markdown"
out = "pages"
exclude = []
"""


@pytest.fixture
def settings(cli, tmp_path):
    (tmp_path / "pyproject.toml").write_text(OUTPUTS)
    return tmp_path / "pyproject.toml"


def test_outputs_inherit_and_are_all_written_and_checked(cli, settings, tmp_path):
    assert cli("generate").stdout.count("Wrote") == 2
    source = (tmp_path / "op" / "wrappers.go").read_text()
    assert 'import tf "shared"' in source and "Idle" not in source
    cli("generate", "--check")
    (tmp_path / "pages" / "idle.md").unlink()
    report = cli("generate", "--check", status=1).stdout
    assert "Up to date" in report and "missing" in report
    cli("generate", "go", "--check")
    assert not (tmp_path / "generated").exists()


def test_flags_choose_among_outputs(cli, settings, tmp_path):
    assert "name one of go, pages" in cli("generate", "--out", "a", status=2).stderr
    assert "use go, pages" in cli("generate", "rust", status=2).stderr
    assert "package op" in cli("generate", "go", "--out", "-").stdout
    cli("generate", "--target", "tensorflow")
    assert sorted(os.listdir()) == ["generated", "ops.pbtxt", "pyproject.toml"]


@pytest.mark.parametrize(
    "line, message",
    [('out = "op"', "2 outputs would be written"), ('ops = "no.pb"', "cannot read")],
)
def test_an_error_in_one_output_writes_none(cli, settings, line, message):
    settings.write_text(OUTPUTS.replace('out = "pages"', line))
    assert message in cli("generate", status=2).stderr
    assert not os.path.exists("op")


def test_one_file_goes_to_stdout(generate, tmp_path):
    flags = "--target", "go", "--formatter", "*.go=tr a A"
    printed = generate(*flags, "--out", "-")
    assert os.listdir() == ["ops.pbtxt"] and "Wrote stdout, 2 ops" in printed.stderr
    generate(*flags)
    assert printed.stdout_bytes == snapshot(tmp_path / "pkg")["wrappers.go"]
    several = generate("--target", "markdown", "--out", "-", status=2)
    assert "there are 3: idle.md" in several.stderr and several.stdout == ""
    assert (
        "needs a folder" in generate(*flags, "--out", "-", "--check", status=2).stderr
    )


def inputs(depfile):
    rule = Path(depfile).read_text().partition("\n\n")[0]
    return {Path(path) for path in re.findall(r"^  (\S+)", rule, re.MULTILINE)}


def test_a_depfile_has_every_file_that_was_read(cli, graph_def, tmp_path):
    files = {
        "pyproject.toml": "[tool.genop]\nout = 'pkg'\nformatter = '*=sh format.sh'",
        "format.sh": "cat",
        "api/a.pbtxt": "",
        "lang/target.py": "from names import TARGET",
        "lang/names.py": "import genop\nopen('lang/data').close()\n"
        "TARGET = genop.Target('lang')",
        "lang/data": "",
        "lang/extra/a.jinja": "{% include 'part.jinja' %}",
        "lang/extra/plain": "",
        "mine/part.jinja": "",
    }
    for name, text in (files | {"lang/part.jinja": "", "api/README": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    flags = "--target lang/target.py --templates mine --api-def api --depfile deps/a.d"
    expected = {*files, graph_def, "api", "lang", "lang/extra", "mine"}
    for _ in "cold", "warm":
        cli("generate", *flags.split(), "--for-model", graph_def)
        found = inputs("deps/a.d")
        own = (p.relative_to(tmp_path) for p in found if p.is_relative_to(tmp_path))
        assert {*map(str, own)} == expected and Path(locate().path) in found
    assert (tmp_path / "deps" / "a.d").read_text().startswith("pkg/_manifest.json:")
    cli(
        "generate",
        "--target",
        "go",
        "--ops",
        "ops.pbtxt",
        "--out",
        "-",
        "--depfile",
        "b.d",
    )
    assert (tmp_path / "b.d").read_text().startswith("b:")
    template = ROOT / "genop" / "templates" / "go" / "function.go.jinja"
    assert {tmp_path / "ops.pbtxt", template} < inputs("b.d")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["{{ op.name[0] | lower }} #$:*", "{% if op %}{{ op.name }}{% endif %}"]
)
def test_make_reads_awkward_names(cli, tmp_path, name):
    (extra := tmp_path / "t" / "extra").mkdir(parents=True)
    (template := extra / f"{name}.jinja").touch()
    (extra / "other").touch()
    flags = "--target templates --templates t --ops ops.pbtxt --out pkg --depfile a.d"
    recipe = f"{sys.executable} -m genop generate {flags}"
    (tmp_path / "Makefile").write_text(f"pkg/_manifest.json:\n\t{recipe}\n-include a.d")

    def regenerates():
        return "genop generate" in run("make", cwd=tmp_path).stdout

    assert regenerates() and not regenerates()
    template.touch()
    assert regenerates() and not regenerates()
    template.unlink()
    assert regenerates() and not regenerates()


@pytest.mark.slow
@pytest.mark.parametrize(
    "configure, build, out",
    [
        ("true", "make", "src"),
        ("cmake -B build", "cmake --build build", "build/src"),
        ("cmake -G Ninja -B build", "cmake --build build", "build/src"),
    ],
    ids=["make", "cmake", "ninja"],
)
def test_a_recipe_regenerates_after_a_change_and_not_otherwise(
    cli, tmp_path, configure, build, out
):
    for _, file, text in blocks(ROOT / "docs" / "builds.md"):
        if file:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

    def regenerates(command=build):
        printed = run("sh", "-c", command, cwd=tmp_path, env={"PATH": path}).stdout
        return " ops from " in printed

    awkward = '\'templates/extra/{{ op.name[0:] | replace("=", ";") }}.jinja\''
    assert regenerates(f"{configure} && {build}") and not regenerates()
    for change in (
        """echo 'op { name: "Late" }' >> ops.pbtxt""",
        "echo Edited >> templates/extra/ops.h.jinja",
        "echo New > templates/extra/new.jinja",
        "touch templates/extra/ops.h.jinja",
        f"echo One > {awkward}",
        f"echo Two > {awkward}",
        f"rm {awkward}",
        "echo Brief > templates/extra/brief.jinja",
        "rm templates/extra/brief.jinja",
        f"rm -r {'genop.d' if build == 'make' else out}",
    ):
        assert regenerates(f"{change} && {build}") and not regenerates()
    assert not regenerates(f"touch unrelated.txt && {build}")
    files = snapshot(tmp_path / out)
    assert b"Late" in files["ops.h"] and b"Edited" in files["ops.h"] and "new" in files


def test_a_depfile_has_the_folders_where_an_override_could_appear(generate, tmp_path):
    for name, text in {
        "lang/target.py": "import genop\nTARGET = genop.Target('lang')",
        "lang/extra/a.jinja": "{% include 'parts/deep/body.jinja' %}",
        "lang/parts/deep/body.jinja": "",
        "mine/parts/README": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    generate("--target", "lang/target.py", "--templates", "mine", "--depfile", "a.d")
    assert tmp_path / "mine" / "parts" in inputs("a.d")


def test_a_goal_from_the_settings_is_relative(cli, settings, tmp_path, monkeypatch):
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    cli("generate", "go", "--depfile", "a.d")
    assert Path("a.d").read_text().startswith("../op/_manifest.json:")


def test_a_name_that_make_cannot_read_is_refused(generate, tmp_path):
    failed = generate("--out", "a;b", "--depfile", "a.d", status=2)
    assert "Make has no way to name" in failed.stderr and os.listdir() == ["ops.pbtxt"]


@pytest.mark.parametrize("path", ["ops.pbtxt", "out/__init__.py"])
def test_a_depfile_replaces_no_file_of_the_run(generate, tmp_path, path):
    generate("--out", "out")
    before = snapshot(tmp_path)
    failed = generate("--out", "out", "--depfile", path, status=2)
    assert "would replace" in failed.stderr and snapshot(tmp_path) == before


def test_an_output_inside_extra_is_refused(generate, tmp_path):
    (tmp_path / "t" / "extra").mkdir(parents=True)
    failed = generate("--templates", "t", "--out", "t/extra/out", status=2)
    assert "whose files are copied" in failed.stderr


def test_a_client_takes_a_formatter(cli, tmp_path):
    flags = "--out", "pkg", "--formatter", "*.py=sed s/Generated/Made/"
    cli("client", ROOT / "tests" / "golden" / "client", *flags)
    assert (tmp_path / "pkg" / "__init__.py").read_text().startswith("# Made by")
