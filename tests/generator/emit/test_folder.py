"""The output folder holds the old package whole, or the new one complete."""

import itertools
import os
import signal
import subprocess
import sys

import pytest

from genop.emit import swap
from tests.generator.conftest import OPS
from tests.support import genop, python, run, snapshot

ARGUMENTS = "generate", "--ops", "ops.pbtxt", "--out", "pkg", "--no-wheel-docs"


@pytest.fixture
def pkg(generate, tmp_path):
    """A package with a user's files in it, and ops that have changed since."""
    generate()
    (tmp_path / "pkg" / "notes").mkdir()
    (tmp_path / "pkg" / "notes" / "mine.txt").write_text("mine")
    (tmp_path / "pkg" / "_copy.py").write_bytes(
        (tmp_path / "pkg" / "_i.py").read_bytes()
    )
    (tmp_path / "ops.pbtxt").write_text(OPS.replace("Idle", "Wait"))
    return tmp_path / "pkg"


@pytest.mark.parametrize("can_exchange", [True, False])
def test_stale_files_go_and_others_files_stay(generate, pkg, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(swap, "exchange", lambda *_: False)
    assert (
        generate().stdout == "Wrote pkg, 2 ops from ops.pbtxt; left out 1 internal.\n"
    )
    files = snapshot(pkg)
    assert "_i.py" not in files and {"_w.py", "_copy.py", "notes/mine.txt"} < set(files)
    assert sorted(os.listdir(pkg.parent)) == ["ops.pbtxt", "pkg"]


def test_check_names_what_differs_and_writes_nothing(generate, pkg):
    with (pkg / "_s.py").open("a") as file:
        file.write("# An edit.\n")
    before = snapshot(pkg.parent)
    report = generate("--check", status=1).stdout
    for line in "stale: pkg/_i.py", "missing: pkg/_w.py", "changed: pkg/_s.py":
        assert line in report
    assert snapshot(pkg.parent) == before
    generate()
    assert generate("--check").stdout.startswith("Up to date")


def test_an_unchanged_package_is_neither_formatted_nor_touched(generate, pkg):
    generate()
    inode = pkg.stat().st_ino
    code = """
        import atexit, sys, genop.cli
        atexit.register(lambda: print("black" in sys.modules))
        genop.cli.main()
    """
    assert python(code, *ARGUMENTS, cwd=pkg.parent).stdout.endswith("False\n")
    assert pkg.stat().st_ino == inode


@pytest.mark.parametrize("name", ["_w.py", "__init__.py", "_manifest.json"])
def test_others_files_are_never_overwritten(generate, pkg, name):
    (pkg / name).write_text("precious = 1")
    before = snapshot(pkg)
    assert name in generate(status=2).stderr
    assert snapshot(pkg) == before


def test_places_that_cannot_hold_a_package(generate):
    assert "is a file" in generate("--out", "ops.pbtxt", status=2).stderr
    assert "cannot write" in generate("--out", "ops.pbtxt/pkg", status=2).stderr
    assert "holds the current folder" in generate("--out", ".", status=2).stderr


def test_a_link_to_the_folder_stays_a_link(generate, pkg):
    (link := pkg.with_name("link")).symlink_to(pkg)
    generate("--out", link)
    assert link.is_symlink() and (pkg / "_w.py").exists()


def test_a_kill_at_any_step(generate, pkg):
    """Kills the run before its first change to the disk, then its second, and so on."""
    code = """
        import itertools, os, sys, black, genop.cli, genop.generate
        steps, last = itertools.count(), int(sys.argv.pop())
        CHANGES = "os.mkdir os.link os.remove os.rename os.rmdir".split()
        def hook(event, details):
            if event in CHANGES or event == "open" and details[1] == "w":
                if next(steps) == last:
                    os.kill(os.getpid(), 9)
        sys.addaudithook(hook)
        genop.cli.main()
    """
    (ops := pkg.with_name("ops.pbtxt")).write_text(OPS)
    old, outcomes = snapshot(pkg), []
    for step in itertools.count(0, 4):
        ops.write_text(OPS)
        generate()  # Also clears up after the last kill.
        assert (snapshot(pkg), len(os.listdir(pkg.parent))) == (old, 2)
        ops.write_text(OPS.replace("Idle", "Wait"))
        status = python(code, *ARGUMENTS, step, cwd=pkg.parent, status=None).returncode
        outcomes.append(snapshot(pkg))
        if status != -signal.SIGKILL:
            break
    new = outcomes.pop()
    assert status == 0 and old in outcomes and new in outcomes
    assert all(outcome in (old, new) for outcome in outcomes)


def test_a_full_disk(pkg):
    code = """
        import resource, signal, genop.cli
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
        genop.cli.main()
    """
    before = snapshot(pkg.parent)
    env = {"PYTHONDONTWRITEBYTECODE": 1, "COVERAGE_PROCESS_CONFIG": None}
    failed = python(code, *ARGUMENTS, cwd=pkg.parent, env=env, status=2)
    assert failed.stderr == "Error: cannot write pkg: File too large\n"
    assert snapshot(pkg.parent) == before


@pytest.mark.parametrize("which", [".", ".."])
def test_a_read_only_folder(pkg, which):
    # Root ignores permissions unless it gives that power up.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    before = snapshot(pkg.parent)
    (pkg / which).chmod(0o555)
    command = *powerless, sys.executable, "-m", "genop", *ARGUMENTS
    failed = run(*command, cwd=pkg.parent, status=2)
    (pkg / which).chmod(0o755)
    assert failed.stderr.startswith("Error: cannot write")
    assert snapshot(pkg.parent) == before


def test_runs_at_once(pkg):
    variants = [["--include", "Scale"], ["--include", "Wait"], [], []]
    command = sys.executable, "-m", "genop", *ARGUMENTS
    runs = [subprocess.Popen([*command, *flags], cwd=pkg.parent) for flags in variants]
    assert [each.wait() for each in runs] == [0] * 4
    checks = (
        genop(*ARGUMENTS, "--check", *v, cwd=pkg.parent, status=None) for v in variants
    )
    assert any(check.returncode == 0 for check in checks)
    assert (pkg / "notes" / "mine.txt").read_text() == "mine"


def test_a_lost_manifest_loses_nothing_else(generate, pkg):
    (pkg / "_manifest.json").unlink()
    generate()
    assert not (pkg / "_i.py").exists() and (pkg / "_copy.py").exists()
