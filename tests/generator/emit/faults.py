"""Updates a folder with a fault at its first change to the disk, then its second, ...

The arguments are the kind of fault and a folder to work in. It is a program because an
audit hook cannot be removed, and because each attempt forks.
"""

import errno
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from genop.emit.folder import OutputFolder
from genop.emit.update import update
from genop.manifest import MANIFEST_FILE, Manifest, digest
from tests.support import snapshot

CHANGES = {"os.mkdir", "os.link", "os.remove", "os.rename", "os.rmdir", "os.chmod"}


def with_manifest(text, names):
    """Files without a notice, which only the manifest makes genop's."""
    files = {name: f"{text} {name}".encode() for name in names.split()}
    manifest = Manifest(files={name: digest(data) for name, data in files.items()})
    return files | {MANIFEST_FILE: manifest.to_bytes()}


# Between them, a file changes, goes, comes, becomes a folder, and was a folder.
OLD = with_manifest("old", "top src/same src/stale gone/deep/x to_folder to_file/x")
NEW = with_manifest("new", "top src/same src/fresh made/deep/x to_folder/x to_file")
OTHER = with_manifest("other", "top src/same src/fresh src/stale")
MINE = {"src/mine": b"mine", "mine": b"mine"}


def attempt(folder, files, fault, step):
    """Update in a child. Return "finished", "failed", "killed", or None if no fault."""
    steps = itertools.count()

    def hook(event, details):
        is_change = event in CHANGES or (event == "open" and details[2] & os.O_CREAT)
        if is_change and next(steps) == step:
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if fault == "error":
                raise OSError(errno.EIO, "injected")
            sys.setprofile(interrupt)

    def interrupt(*_):
        """Ctrl-C arrives during the system call, and is raised as that returns."""
        raise KeyboardInterrupt

    if not (child := os.fork()):
        sys.addaudithook(hook)
        try:
            update(folder, files)
        except (OSError, KeyboardInterrupt):
            os._exit(1)
        os._exit(0 if next(steps) > step else 2)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "finished", 1: "failed", 2: None, -signal.SIGKILL: "killed"}[status]


def tree(folder):
    return snapshot(folder), sorted(folder.rglob("*")), folder.exists()


def visible(folder):
    files = snapshot(folder).items()
    return {name: data for name, data in files if ".genop-staging" not in name}


def check_every_step(folder, old, mine, fault):
    seen = []
    for step in itertools.count():
        shutil.rmtree(folder, ignore_errors=True)  # A mount point stays.
        for name, data in (old | mine).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        before = tree(folder)
        if not (outcome := attempt(folder, NEW, fault, step)):
            break
        files = visible(folder)
        if outcome == "killed":
            for name in files.keys() - {MANIFEST_FILE}:
                assert files[name] in (old.get(name), NEW.get(name), mine.get(name))
            assert files.items() >= mine.items() and files.keys() >= old.keys() & NEW
            assert OutputFolder.read(folder).differences(NEW) or files == NEW | mine
            attempt(folder, OTHER if step % 2 else NEW, fault, step)
            update(folder, last := NEW if step % 3 else OTHER)
            assert snapshot(folder) == last | mine, step
        elif files != NEW | mine:  # A fault while clearing up comes too late to undo.
            assert outcome == "failed" and tree(folder) == before, step
        seen.append((outcome, files == old | mine, files == NEW | mine))
    assert snapshot(folder) == NEW | mine
    # Each file takes a step to stage and another to move.
    expected = ("killed" if fault == "kill" else "failed"), False
    assert sum((outcome, is_new) == expected for outcome, _, is_new in seen) > 2 * len(
        NEW
    )
    assert (("killed", False, False) in seen) == (fault == "kill")


if __name__ == "__main__":
    fault, root = sys.argv[1], Path(sys.argv[2])
    check_every_step(root / "used", OLD, MINE, fault)
    check_every_step(root / "fresh", {}, {}, fault)
