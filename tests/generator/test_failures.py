"""Status 1 is a finding, so nothing that merely fails may give it."""

import os
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest

from genop.reports import doctor
from tests.support import run

GENOP = f"{sys.executable} -m genop"
LIST = f"{GENOP} list --ops ops.pbtxt"
GO = f"{GENOP} generate --target go --ops ops.pbtxt --out -"
FULL = "Error: No space left on device\n"
GONE = "Error: the current folder no longer exists\n"


@pytest.mark.parametrize(
    "script, message",
    [
        (f"{LIST} > /dev/full", FULL),
        (f"{GENOP} --help > /dev/full", FULL),
        (f"{GENOP} generate --help > /dev/full", FULL),
        (f"{GENOP} generate --ops ops.pbtxt --check > /dev/full", FULL),
        (f"{GO} > /dev/full", FULL),
        (f"{GO} >&-", "Error: cannot write to stdout: it is closed\n"),
        (f"ulimit -f 1; PYTHONUNBUFFERED=1 {GO} > cut", "Error: File too large\n"),
        (f"{GENOP} list --ops absent.pb 2> /dev/full", ""),
        (f"mkdir gone; cd gone; rmdir ../gone; {GENOP} generate --check", GONE),
    ],
    ids="report help flags check file closed cut stderr folder".split(),
)
def test_an_error_of_the_system_is_one_line(cli, script, message):
    env = {"COVERAGE_PROCESS_CONFIG": None, "PYTHONUNBUFFERED": None}
    env["PYTHONDONTWRITEBYTECODE"] = 1
    assert run("sh", "-c", script, cwd=None, env=env, status=2).stderr == message


@pytest.mark.parametrize("flag", ["--out", "--depfile", "--op-library", "--templates"])
def test_a_loop_of_links_is_one_line(cli, tmp_path, flag):
    (tmp_path / "loop").symlink_to("loop")
    flags = ("--ops", "ops.pbtxt") * (flag != "--op-library")
    [line] = cli("generate", *flags, flag, "loop", status=2).stderr.splitlines()
    assert "loop" in line


def test_a_closed_pipe_is_no_finding(cli):
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run(LIST.split(), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (2, b"")


@pytest.mark.parametrize(
    "error, status, message",
    [
        (KeyboardInterrupt(), 130, ""),
        (MemoryError(), 2, "Error: out of memory"),
        (BrokenProcessPool(), 2, "Error: a worker process was killed"),
        (OSError(5, "Input/output error", "a"), 2, "Error: a: Input/output error"),
        (ZeroDivisionError(), 2, "Traceback (most recent call last):"),
    ],
)
def test_other_failures(cli, monkeypatch, error, status, message):
    def fail(_):
        raise error

    monkeypatch.setattr(doctor, "diagnose", fail)
    assert cli("doctor", status=status).stderr.partition("\n")[0] == message
