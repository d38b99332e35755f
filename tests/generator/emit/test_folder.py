"""An output folder survives any failure, and so do others' files in it."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from genop.emit.folder import OutputFolder
from genop.manifest import NOTICE, Manifest
from tests.generator.conftest import OPS
from tests.support import FIXTURES, ROOT, genop, python, run, snapshot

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


def test_stale_files_go_and_others_files_stay(generate, pkg):
    assert (
        generate().stdout == "Wrote pkg, 2 ops from ops.pbtxt; left out 1 internal.\n"
    )
    files = snapshot(pkg)
    assert "_i.py" not in files and {"_w.py", "_copy.py", "notes/mine.txt"} < set(files)
    assert sorted(os.listdir(pkg.parent)) == ["ops.pbtxt", "pkg"]


def test_a_file_whose_name_changed_only_in_case_is_kept(tmp_path):
    (tmp_path / "Abs.md").write_text(NOTICE)
    folder = OutputFolder(tmp_path, Manifest(files={"Abs.md": ""}))
    wanted = {"abs.md": NOTICE.encode()}
    assert folder.differences(wanted) == {"Abs.md": "stale", "abs.md": "missing"}
    os.link(tmp_path / "Abs.md", tmp_path / "abs.md")  # One file, as it is on macOS.
    assert folder.differences(wanted) == {}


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


def test_a_link_to_the_folder_stays_a_link(generate, pkg):
    (link := pkg.with_name("link")).symlink_to(pkg)
    generate("--out", link)
    assert link.is_symlink() and (pkg / "_w.py").exists()


def test_a_shell_in_the_folder_or_below_it_sees_the_new_files(cli, repository):
    cli("generate", "--var", "text=1", "--include", "Idle", "--out", "pkg")
    top, inner = (os.open(path, os.O_RDONLY) for path in ("pkg", "pkg/src"))
    cli("generate", "--var", "text=1", "--include", "Scale", "--out", "pkg")
    assert sorted(os.listdir(top)) == ["_manifest.json", "src"]
    assert os.listdir(inner) == ["Scale.txt"]
    os.close(top), os.close(inner)


@pytest.fixture
def repository(cli, tmp_path):
    """The current folder, with a template whose files have no notice."""
    (extra := tmp_path / "templates" / "extra" / "src").mkdir(parents=True)
    (extra / "{{ op.name }}.txt.jinja").write_text("{{ vars.text }}")
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "mine.txt").write_text("mine")
    (tmp_path / "pyproject.toml").write_text(
        "[tool.genop]\ntarget = 'templates'\ntemplates = 'templates'\n"
        "ops = 'ops.pbtxt'\nwheel-docs = false\nout = '.'"
    )
    return tmp_path


def test_the_current_folder_is_updated_in_place(cli, repository):
    def identities():
        return [(each.stat().st_ino, each.stat().st_ctime_ns) for each in mine]

    mine = [path for path in repository.rglob("*") if path.is_file()]
    before, inode = identities(), repository.stat().st_ino
    cli("generate", "--var", "text=1")
    cli("generate", "--var", "text=2", "--include", "Idle")
    cli("generate", "--var", "text=2", "--include", "Idle", "--check")
    assert snapshot(repository / "src") == {"Idle.txt": b"2", "mine.txt": b"mine"}
    assert (identities(), repository.stat().st_ino) == (before, inode)
    (repository / "src" / "Scale.txt").write_text("mine too")
    unchanged = snapshot(repository)
    assert "src/Scale.txt" in cli("generate", "--var", "text=3", status=2).stderr
    assert snapshot(repository) == unchanged


@pytest.mark.slow
@pytest.mark.parametrize("mount", [False, True], ids=["plain", "mount"])
@pytest.mark.parametrize("fault", ["error", "interrupt", "kill"])
def test_a_fault_at_every_step(tmp_path, fault, mount):
    command = [sys.executable, "-m", "tests.generator.emit.faults", fault, tmp_path]
    if mount:
        (volume := tmp_path / "used" / "src").mkdir(parents=True)
        script = f'mount -t tmpfs none {shlex.quote(str(volume))} && exec "$@"'
        command = ["unshare", "-rm", "sh", "-c", script, "sh", *command]
    run(*command)


@pytest.mark.slow
@pytest.mark.parametrize(
    "mount",
    [
        "mount -t tmpfs none pkg && mkdir pkg/notes",
        "mount --bind pkg pkg",
        "mount -t tmpfs none pkg/notes",
        "mount --bind pkg/notes pkg/notes",
        "mkdir volume pkg/empty && mount --bind volume pkg/empty",
    ],
)
def test_mount_points(pkg, mount):
    script = f"""{mount} && echo mine > pkg/notes/mine.txt && "$@" --include Scale &&
        "$@" && "$@" --check && cat pkg/notes/mine.txt && ls -A . pkg"""
    command = sys.executable, "-m", "genop", *ARGUMENTS
    words = run("unshare", "-rm", "sh", "-c", script, "sh", *command, cwd=pkg.parent)
    assert {"mine", "_w.py"} < set(words.stdout.split())
    assert ".genop" not in words.stdout


LICENCE = "You may not use this file except in compliance with the Licence.\n" * 200


@pytest.mark.parametrize(
    "text, is_generated",
    [
        (f"/*\n{LICENCE}*/\n\n// Code generated by genop. DO NOT EDIT.\n", True),
        (f"\ufeff/*\r\n{LICENCE}{NOTICE}\r\n*/", True),
        (f"#!/bin/sh\n{LICENCE.replace('You', '# You')}# {NOTICE}", True),
        (f"<!--\n{LICENCE}-->\n<!-- {NOTICE} -->", True),
        (f'"""{LICENCE}"""\n# {NOTICE}', True),
        (f"plain {NOTICE}", True),
        (f"/*\n{LICENCE}*/\npackage mine\n// {NOTICE}\n", False),
        (f'"""{LICENCE}The others say {NOTICE} This one is mine."""', False),
    ],
    ids=range(8),
)
def test_the_notice_counts_after_a_licence_but_not_after_code(
    generate, pkg, text, is_generated
):
    (pkg / "_s.py").write_bytes(text.encode())
    generate(status=0 if is_generated else 2)
    assert ((pkg / "_s.py").read_bytes() != text.encode()) == is_generated


@pytest.mark.parametrize("out", ["pkg", "."])
def test_a_full_disk(pkg, out):
    code = """
        import resource, signal, genop.cli
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
        genop.cli.main()
    """
    before = snapshot(pkg.parent)
    env = {"PYTHONDONTWRITEBYTECODE": 1, "COVERAGE_PROCESS_CONFIG": None}
    failed = python(code, *ARGUMENTS, "--out", out, cwd=pkg.parent, env=env, status=2)
    assert failed.stderr == f"Error: cannot write {out}: File too large\n"
    assert snapshot(pkg.parent) == before


def run_with_read_only(folder, cwd, status, *flags):
    # Root ignores permissions unless it gives that power up.
    powerless = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = *powerless, sys.executable, "-m", "genop", *ARGUMENTS, *flags
    folder.chmod(0o555)
    try:
        return run(*command, cwd=cwd, status=status)
    finally:
        folder.chmod(0o755)


def test_a_read_only_folder_is_refused(pkg):
    before = snapshot(pkg.parent)
    failed = run_with_read_only(pkg, pkg.parent, status=2)
    assert failed.stderr.startswith("Error: cannot write")
    assert snapshot(pkg.parent) == before


def test_a_read_only_subfolder_is_refused(cli, repository):
    cli("generate", "--var", "text=1", "--include", "Idle", "--out", "pkg")
    before = snapshot(repository)
    flags = "--var", "text=1", "--include", "Scale"
    failed = run_with_read_only(repository / "pkg" / "src", repository, 2, *flags)
    assert failed.stderr == "Error: cannot write pkg: Permission denied\n"
    assert snapshot(repository) == before


def test_a_read_only_parent_is_no_obstacle(generate, pkg):
    run_with_read_only(pkg.parent, pkg.parent, status=0)
    generate("--check")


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
    before = snapshot(pkg)
    assert "would replace" in generate("--target", "markdown", status=2).stderr
    assert snapshot(pkg) == before
    generate()
    assert not (pkg / "_i.py").exists() and (pkg / "_copy.py").exists()


def write(cli, writer, *flags, status=0):
    if writer == "client":
        command = "client", ROOT / "tests" / "golden" / "client"
    else:
        command = *ARGUMENTS, "--target", writer
        command += ("--templates", FIXTURES / "format_1" / "templates") * (
            writer == "templates"
        )
    return cli(*command, "--out", "pkg", *flags, status=status)


WRITERS = ["genop", "tensorflow", "markdown", "templates", "client"]


@pytest.mark.parametrize("names_target", [True, False], ids=["now", "1.0"])
@pytest.mark.parametrize("owner", WRITERS)
def test_one_targets_output_is_not_replaced_by_anothers(
    cli, tmp_path, owner, names_target
):
    write(cli, owner)
    if not names_target:
        record = json.loads((manifest := tmp_path / "pkg/_manifest.json").read_text())
        del record["target"]
        manifest.write_text(json.dumps(record))
    before = snapshot(tmp_path)
    for other in sorted({*WRITERS} - {owner}):
        assert f"output of {owner!r}" in write(cli, other, status=2).stderr
    write(cli, owner, "--check")
    assert snapshot(tmp_path) == before
    for name in snapshot(tmp_path / "pkg").keys() - {"_manifest.json"}:
        (tmp_path / "pkg" / name).unlink()
    write(cli, "client" if owner == "markdown" else "markdown")
