"""`--formatter`."""

import os
import shlex
import sys

import pytest

from genop.workers import core_count
from tests.support import ROOT, snapshot

RUFF = f"*.py={sys.executable} -m ruff format --isolated --target-version py311 -"
MARKDOWN = "--target", "markdown"


def test_check_compares_formatted_output(generate, tmp_path):
    upper = *MARKDOWN, "--formatter", "s*.md=tr a-z A-Z"
    generate(*upper)
    files = snapshot(tmp_path / "pkg")
    assert b"SCALES `X`" in files["scale.md"] and b"Waits" in files["idle.md"]
    generate(*upper, "--check")
    assert "changed: pkg/scale.md" in generate(*MARKDOWN, "--check", status=1).stdout
    generate(*upper, "--formatter", "scale.md=sed 's/SCALES/$HOME; *'/")
    assert "$HOME; * `X`" in (tmp_path / "pkg" / "scale.md").read_text()


def test_a_formatter_takes_the_place_of_black(generate, tmp_path):
    (tmp_path / "pyproject.toml").write_text("tool.black.line-length = 40")
    generate()
    formatted = snapshot(tmp_path / "pkg")
    generate("--formatter", "_s.py=cat", "--formatter", "*.binpb=false")
    now = snapshot(tmp_path / "pkg")
    assert {n for n in now if now[n] != formatted[n]} == {"_s.py", "_manifest.json"}
    generate()
    assert snapshot(tmp_path / "pkg") == formatted


def test_a_setting_runs_in_the_folder_of_its_file(cli, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text(
        "[tool.genop]\ntarget = 'markdown'\nops = 'ops.pbtxt'\nout = 'pkg'\n"
        "formatter = ['*=cat licence.txt -']"
    )
    (tmp_path / "licence.txt").write_text("One\n")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    cli("generate")
    assert (tmp_path / "pkg" / "idle.md").read_text().startswith("One\n<!--")
    (tmp_path / "licence.txt").write_text("Two\n")  # As a formatter's settings may.
    cli("generate", "--check", status=1)


@pytest.mark.parametrize(
    "command, message",
    [
        ("absent -x", "cannot format scale.md: `absent -x` was not found"),
        ("./ops.pbtxt", "scale.md: `./ops.pbtxt` cannot be run: Permission denied"),
        ("sh -c 'echo half; echo why >&2; exit 3'", "exited with status 3\nwhy"),
        ("sh -c 'echo half; kill -9 $$'", "was killed"),
        ("true", "scale.md: `true` printed nothing"),
        ("echo", "printed nothing"),
        ("cat pkg/scale.md", "`cat pkg/scale.md` did not read its input"),
        ("wc", "printed less than half of the file"),
        ("sh -c 'diff -u /dev/null -; true'", "printed a diff"),
        ("sed -e 's/^/-/p' -e 's/^-/+/'", "printed a diff"),
        (r"sed 's/^/\x1b[31m/'", "printed a report in colour"),
        ("'open", "no closing quotation"),
        (" ", "not of the form GLOB=COMMAND"),
    ],
)
def test_a_failure_leaves_the_old_output(generate, tmp_path, command, message):
    generate(*MARKDOWN)
    before = snapshot(tmp_path)
    flags = "--formatter", "i*=tr a b", "--formatter", f"scale.md={command}"
    assert message in generate(*MARKDOWN, *flags, status=2).stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "command, message",
    [
        ("ruff format --no-cache", "did not read its input"),
        ("black --quiet --line-length 40 --diff -", "printed a diff"),
        ("base64", "printed what is not Python"),
    ],
)
def test_a_report_is_not_taken_for_the_module(generate, tmp_path, command, message):
    (tmp_path / "mine.py").touch()
    formatter = f"_s.py={sys.executable} -m {command}"
    assert message in generate("--formatter", formatter, status=2).stderr
    assert not (tmp_path / "pkg").exists()


def test_signs_that_move_to_the_margin_are_no_diff(generate, tmp_path):
    (extra := tmp_path / "objc" / "extra").mkdir(parents=True)
    (extra / "a.m.jinja").write_text("  + (id)shared;\n  - (id)run;\n")
    flags = "--target", "templates", "--templates", "objc", "--out", "-"
    printed = generate(*flags, "--formatter", "*.m=sed 's/^ *//'").stdout
    assert printed == "+ (id)shared;\n- (id)run;\n"


def test_a_command_may_open_stdin_by_name(generate):
    generate(*MARKDOWN, "--formatter", "*.md=cat /dev/stdin")
    generate(*MARKDOWN, "--check")


def test_a_glob_that_matches_nothing_is_reported(generate):
    assert "'*.go' matches no file" in generate("--formatter", "*.go=gofmt").stderr


def test_files_are_formatted_at_once(generate, tmp_path):
    """Each command ends only when as many have started as there are cores, or files."""
    (started := tmp_path / "started").mkdir()
    script = f"""touch started/$$; for _ in $(seq 600); do sleep 0.1
        [ $(ls started | wc -l) -ge {min(core_count(), 3)} ] && exec cat; done"""
    generate(*MARKDOWN, "--formatter", f"*.md=sh -c {shlex.quote(script)}")
    assert len(os.listdir(started)) == 3


@pytest.mark.parametrize("target", ["genop", "tensorflow"])
@pytest.mark.parametrize(
    "ops", ["golden", pytest.param("registry", marks=pytest.mark.sweep)]
)
def test_ruff_writes_what_black_does(cli, tmp_path, target, ops):
    cases = sorted(ROOT.glob("tests/golden/*.pbtxt"))
    (tmp_path / "ops.pbtxt").write_bytes(b"".join(case.read_bytes() for case in cases))
    command = (
        "generate",
        "--target",
        target,
        *["--ops", "ops.pbtxt"] * (ops == "golden"),
    )
    cli(*command, "--out", "black")
    cli(*command, "--out", "ruff", "--formatter", RUFF)
    black, ruff = snapshot(tmp_path / "black"), snapshot(tmp_path / "ruff")
    assert {name for name in black if black[name] != ruff[name]} == {"_manifest.json"}
