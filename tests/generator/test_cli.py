import os
import pty
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from genop import __version__
from genop.cli import main
from genop_runtime._binding.c import library
from tests.generator.conftest import OPS
from tests.support import ROOT, import_package, python, run, snapshot


def test_version_and_a_prompt_help():
    script = os.path.join(os.path.dirname(sys.executable), "genop")
    assert __version__ in run(script, "--version").stdout
    process = run(
        sys.executable, "-X", "importtime", "-m", "genop", "generate", "--help"
    )
    assert "--op-library" in process.stdout and "click" in process.stderr
    assert not any(heavy in process.stderr for heavy in ("numpy", "jinja2", "black"))


def test_include_and_exclude_take_either_spelling(cli, tmp_path):
    flags = "--include", "Conv?D", "--include", "top_k*", "--exclude", "*Unique"
    summary = cli("generate", "--out", "some", *flags).stdout
    functions = [
        name for name in dir(import_package(tmp_path / "some")) if name.islower()
    ]
    assert functions == ["conv2d", "conv3d", "top_k", "top_k_v2"]
    assert "2 excluded, 174 internal, 1,620 not included" in summary
    assert "nothing to generate" in cli("generate", "--include", "Z9", status=2).stderr


def test_for_model_includes_the_function_library(cli, graph_def, models, tmp_path):
    cli("generate", "--out", "used", "--for-model", graph_def)
    functions = [
        name for name in dir(import_package(tmp_path / "used")) if name.islower()
    ]
    assert functions == ["const", "identity", "no_op", "partitioned_call", "square"]
    cli("generate", "--out", "used", "--for-model", models / "tf2")
    assert "lookup_table_find_v2" in dir(import_package(tmp_path / "used"))


def test_settings_are_relative_to_their_file_and_yield_to_flags(
    cli, tmp_path, monkeypatch
):
    settings = (
        '[tool.genop]\r\nops = "ops.pbtxt"\r\nout = "pkg"\r\ninclude = ["Idle"]\r\n'
    )
    (tmp_path / "pyproject.toml").write_bytes(settings.encode("utf-8-sig"))
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    cli("generate")
    assert dir(import_package(tmp_path / "pkg")) == ["idle"]
    cli("generate", "--include", "Scale")
    assert "scale" in dir(import_package(tmp_path / "pkg"))


SETTINGS = "[tool.genop]\ntarget = 'markdown'\nops = 'ops.pbtxt'\nout = 'pkg'\n"


def test_a_nearer_file_without_settings_hides_none(cli, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(SETTINGS)
    (tmp_path / "below").mkdir()
    (tmp_path / "below" / "pyproject.toml").write_text("[tool.black]")
    monkeypatch.chdir("below")
    cli("generate")
    assert (tmp_path / "pkg" / "idle.md").exists()


@pytest.mark.parametrize("theirs", ["real.toml", "pyproject.toml", "."])
def test_another_users_settings_are_refused_unless_named(
    cli, tmp_path, monkeypatch, give_away, theirs
):
    (tmp_path / "real.toml").write_text(f"{SETTINGS}formatter = '*=tee ran'")
    (settings := tmp_path / "pyproject.toml").symlink_to("real.toml")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    monkeypatch.delenv("SUDO_UID", raising=False)
    give_away(tmp_path / theirs)
    assert f"{settings} or its folder is another" in cli("generate", status=2).stderr
    monkeypatch.setenv("GENOP_SETTINGS", "")
    cli("generate", "--ops", "../ops.pbtxt")
    assert not (tmp_path / "ran").exists()
    monkeypatch.setenv("GENOP_SETTINGS", "../pyproject.toml")
    cli("generate")
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "line, message",
    [
        ("outt = 'a'", "no setting 'outt'"),
        ("out = 1", "must be a string"),
        ("target = 'cobol'", "must be one of genop, tensorflow, markdown, go"),
        ("outputs = 1", "[tool.genop.outputs] must be a table"),
        ("outputs.a = 1", "[tool.genop.outputs.a] must be a table"),
        ("outputs.a.outputs = {}", "[tool.genop.outputs.a] has no setting 'outputs'"),
        ('out = "\\u0000"', "holds a NUL"),
        ("=", "line 2"),
        ("var = 'a=b'", "var must be a table"),
        ("formatter = ['gofmt']", "not of the form GLOB=COMMAND"),
    ],
)
def test_bad_settings(cli, tmp_path, line, message):
    (tmp_path / "pyproject.toml").write_text(f"[tool.genop]\n{line}")
    assert message in cli("generate", status=2).stderr


@pytest.mark.parametrize(
    "target, file",
    [
        ("genop", "genop_ops/_types.py"),
        ("tensorflow", "tf_ops/_nodes.py"),
        ("markdown", "reference/index.md"),
        ("go", "op/wrappers.go"),
        ("templates", "rendered/ops.md"),
    ],
)
def test_each_target_can_be_a_setting_and_has_its_own_folder(
    cli, tmp_path, target, file
):
    (tmp_path / "pyproject.toml").write_text(
        f"[tool.genop]\ntarget = '{target}'\nops = 'ops.pbtxt'\nwheel-docs = false\n"
        f"templates = '{ROOT}/tests/fixtures/format_1/templates'"
    )
    cli("generate", "--check", status=1)
    cli("generate")
    cli("generate", "--check")
    assert (tmp_path / "generated" / file).exists()


def test_a_terminal_shows_progress(tmp_path):
    ours, theirs = pty.openpty()
    command = sys.executable, "-m", "genop", "generate", "--include", "[NO]*"
    subprocess.run(command, cwd=tmp_path, stderr=theirs, check=True)
    os.close(theirs)  # So that reading nothing fails, and does not wait.
    assert b"Formatting" in os.read(ours, 4096)


@pytest.mark.parametrize(
    "command",
    [
        "generate --ops ops.pbtxt --out ODD",
        "generate --ops ODD.pbtxt --out pkg",
        "generate --ops ops.pbtxt --out ODD --check",
        "generate --ops ops.pbtxt --templates ODD",
        "generate --ops ops.pbtxt --api-def ODD.pbtxt",
        "generate --ops ops.pbtxt --for-model ODD.pbtxt",
        "generate --op-library ODD.pbtxt",
        "list ODD --ops ODD.pbtxt",
        "show ODD --ops ODD.pbtxt",
        "dump ODD.pb --ops ODD.pbtxt",
        "diff ODD.pbtxt ODD",
        "inspect ODD.pbtxt",
        "doctor ODD",
    ],
)
@pytest.mark.parametrize("odd", ["a\udcff", "a\ud800"], ids=["not-utf8", "no-bytes"])
def test_a_lone_surrogate_in_an_argument(tmp_path, monkeypatch, command, odd):
    monkeypatch.chdir(tmp_path)
    for name in "ops.pbtxt", "a\udcff.pbtxt":
        (tmp_path / name).write_text(OPS)
    arguments = command.replace("ODD", odd).split()
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.stdout or result.stderr.splitlines()[-1].startswith("Error: ")
    if odd == "a\udcff" and re.search("^dump|--out (ODD|pkg)$", command):
        assert result.exit_code == 0  # That is a valid name for a file.


def test_a_name_that_is_not_utf8_can_be_written_and_checked(generate, cli, tmp_path):
    assert "Wrote a\\udcff," in generate("--out", "a\udcff").stdout
    assert (tmp_path / "a\udcff" / "_s.py").exists()
    assert "No problems" in cli("doctor", "a\udcff").stdout


def test_without_a_library(cli, tmp_path):
    """The wheel is hidden, as it is in an install without the [cpu] extra."""
    code = """
        import ctypes.util, sys, genop.cli
        sys.modules["tensorflow"], ctypes.util.find_library = None, lambda name: None
        genop.cli.main()
    """
    bare = {"cwd": tmp_path, "env": {library.VARIABLE: None, "CONDA_PREFIX": None}}
    flags = "--include", "AddV2", "--no-wheel-docs"
    bundled = python(code, "generate", "--out", "a", *flags, **bare)
    notes = python(code, "generate", "--out", "c", "--include", "Svd", **bare).stderr
    assert "no documentation for 1 op, since no TensorFlow wheel is installed" in notes
    assert bundled.stderr.count("\n") == 1 and "bundled registry" in bundled.stderr
    cli("generate", "--out", "b", *flags)
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert python(code, "generate", "--ops", "ops.pbtxt", **bare).stderr == ""
    assert "no libtensorflow" in python(code, "show", "AddV2", **bare).stdout
    assert "[cpu]" in python(code, "doctor", status=1, **bare).stdout


def test_the_compiled_bindings_are_current(tmp_path):
    run(sys.executable, "-m", "tools.bindings", tmp_path)
    built = snapshot(tmp_path)
    assert built
    for name, data in built.items():
        assert (
            ROOT / "runtime" / "genop_runtime" / "_binding" / name
        ).read_bytes() == data, name


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"generate --{flag} URL"
            for flag in (
                "out",
                "ops",
                "op-library",
                "api-def",
                "for-model",
                "templates",
            )
        ),
        "list --ops URL",
        "show Add --api-def URL",
        "diff URL ops.pbtxt",
        "diff ops.pbtxt URL",
        "dump URL",
        "inspect URL",
        "run URL",
        "run model --out URL",
        "run model --op-library URL",
        "run model --input x=@URL",
        "run model --example x=@URL",
        "client URL --out pkg",
        "client model --out URL",
        "doctor URL",
    ],
)
def test_a_url_is_refused_as_an_argument(cli, command):
    url = "made-up://bucket/a.npz"
    [line] = cli(*command.replace("URL", url).split(), status=2).stderr.splitlines()
    assert f"{url} is a URL" in line and os.listdir() == ["ops.pbtxt"]


def test_a_url_is_refused_as_a_setting(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GENOP_CACHE_DIR", "ram://cache")
    assert "ram://cache is a URL" in cli("list", status=2).stderr
    (tmp_path / "pyproject.toml").write_text('[tool.genop]\nout = "ram://pkg"')
    assert "ram://pkg is a URL" in cli("generate", status=2).stderr
    assert sorted(os.listdir()) == ["ops.pbtxt", "pyproject.toml"]
