"""`--check` skips generating only if it would find the same."""

import os
import shutil
import time
from pathlib import Path

import pytest

from genop import past_runs, pipeline
from genop.cache import VARIABLE
from genop.emit import blacken
from genop.ops import sources
from genop_runtime._binding.c import library
from tests.generator.conftest import OPS
from tests.support import ROOT, genop

FLAGS = "--api-def", "api", "--exclude", "Typo"
OVERLAY = 'op { graph_op_name: "Idle" summary: "Rests." }'


@pytest.fixture
def drafts(cli, tmp_path, monkeypatch):
    """The runs that generated. Files count as settled as soon as they are written."""
    monkeypatch.setenv(VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(past_runs, "_SETTLED", float("inf"))
    draft, runs = pipeline.draft, []
    monkeypatch.setattr(pipeline, "draft", lambda *a: runs.append(a) or draft(*a))
    (tmp_path / "api").mkdir()
    (tmp_path / "api" / "old.pbtxt").write_text('op { graph_op_name: "Scale" }')
    return runs


@pytest.mark.parametrize("target", ["genop", "tensorflow", "markdown", "go"])
def test_it_says_the_same_without_generating(generate, drafts, tmp_path, target):
    flags = *FLAGS, "--target", target, "--left-out"
    generate(*flags)
    recalled = generate(*flags, "--check")
    assert len(drafts) == 1 and "'Typo' matches no op" in recalled.stderr
    shutil.rmtree(tmp_path / "cache")
    assert generate(*flags, "--check").output == recalled.output and len(drafts) == 2


def rewrite(name, old, new):
    """Edit a file, and keep its size and its time of modification."""
    before, text = os.stat(name), Path(name).read_text()
    while os.stat(name).st_ctime_ns == before.st_ctime_ns:
        Path(name).write_text(text.replace(old, new))
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "ops": lambda: rewrite("ops.pbtxt", "Waits", "Rests"),
    "new ApiDef": lambda: Path("api/new.pbtxt").write_text(OVERLAY),
    "new settings": lambda: Path("pyproject.toml").write_text(
        "tool.genop.include='I*'"
    ),
    "black": lambda: Path("pyproject.toml").write_text("tool.black.line-length = 60"),
    "edited module": lambda: rewrite("pkg/_i.py", "Waits", "Rests"),
    "missing module": lambda: os.remove("pkg/_i.py"),
    "stale module": lambda: shutil.copy("pkg/_i.py", "pkg/_j.py"),
    "missing manifest": lambda: os.remove("pkg/_manifest.json"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_sees_any_change(generate, drafts, change):
    generate(*FLAGS)
    generate(*FLAGS, "--check")
    assert len(drafts) == 1
    CHANGES[change]()
    for _ in range(2):
        assert "Out of date" in generate(*FLAGS, "--check", status=1).stdout


def test_it_sees_a_new_black_that_no_run_imported(generate, drafts, monkeypatch):
    generate(*FLAGS)
    monkeypatch.setattr(blacken, "version", lambda: "99")
    assert "_manifest.json" in generate(*FLAGS, "--check", status=1).stdout


def test_it_sees_another_library(cli, drafts, tmp_path, monkeypatch):
    command = "generate", "--include", "Neg", "--out", "pkg"
    cli(*command)
    cli(*command, "--check")
    assert len(drafts) == 1
    (tmp_path / "other.so").write_text("Not a library.")
    monkeypatch.setenv(library.VARIABLE, "other.so")
    cli(*command, "--check", status=2)


def test_it_sees_a_change_to_genop(cli, tmp_path):
    # `python -m` finds this copy. Python would trust bytecode, since the time is kept.
    bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "genop", tmp_path / "genop", ignore=bytecode)
    time.sleep(2)  # Until the files are settled.
    command = "generate", "--ops", "ops.pbtxt", "--out", "pkg", "--no-wheel-docs"
    env = {VARIABLE: tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": 1}
    place = {"cwd": tmp_path, "env": env}
    genop(*command, **place)
    assert any(b"_Run" in entry.read_bytes() for entry in tmp_path.glob("cache/*"))
    rewrite("genop/targets/python/docs.py", "Where to build", "Where to place")
    genop(*command, "--check", **place, status=1)


def test_a_file_that_changes_during_a_run_is_read_again(generate, drafts, monkeypatch):
    def read_and_change(path, read=sources.from_file):
        source = read(path)
        path.write_text(OPS.replace("Waits", "Rests"))
        return source

    monkeypatch.setattr(past_runs, "_SETTLED", time.time_ns() - 10**7)
    monkeypatch.setattr(sources, "from_file", read_and_change)
    generate()
    generate("--check", status=1)


@pytest.mark.parametrize(
    "flags", [("--templates", "api"), ("--formatter", "*=cat"), ("--target", "own.py")]
)
def test_a_run_with_the_users_code_is_repeated(generate, drafts, tmp_path, flags):
    (tmp_path / "own.py").write_text("from genop.targets.genop import TARGET")
    generate(*flags)
    generate(*flags, "--check")
    assert len(drafts) == 2
