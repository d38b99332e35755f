"""Helpers for every test. TensorFlow's Python package runs only in subprocesses."""

import functools
import importlib
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import genop_runtime as rt
from genop_runtime._binding.c.library import wheel_folder

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"


def run(*command, env=None, cwd=ROOT, status=0, timeout=600):
    """Run a command to its end. `status=None` accepts any exit status."""
    variables = os.environ | {"TF_CPP_MIN_LOG_LEVEL": None} | (env or {})
    process = subprocess.run(
        list(map(str, command)),
        env={
            name: str(value) for name, value in variables.items() if value is not None
        },
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert status in (None, process.returncode), process.stdout + process.stderr
    return process


def python(code, *arguments, **options):
    return run(sys.executable, "-c", textwrap.dedent(code), *arguments, **options)


def genop(*arguments, **options):
    process = run(sys.executable, "-m", "genop", *arguments, **options)
    assert "Traceback" not in process.stderr
    return process


def noise(process):
    """A process's stderr, less the one notice that 2.19 prints at any log level."""
    if not rt.tensorflow_version().startswith("2.19."):
        return process.stderr
    return re.sub(
        r"WARNING: All log .*\n.* MLIR V1 optimization .*\n", "", process.stderr
    )


def isolated(test):
    """Run a test in its own process, since failing could mean an abort or a hang."""

    @functools.wraps(test)
    def in_subprocess():
        call = f"import {test.__module__} as m; m.{test.__name__}.__wrapped__()"
        assert noise(python(call, timeout=120)) == ""

    return in_subprocess


def evaluate(scope, fetches, feeds=None):
    """The values of a tensor or of a list of them, in either kind of scope."""
    if not isinstance(scope, rt.EagerScope):
        with rt.Session(scope.graph) as session:
            return session.run(fetches, feeds)
    if isinstance(fetches, rt.Tensor):
        return fetches.numpy()
    return [evaluate(scope, fetch) for fetch in fetches]


def compile_op(source, library, *libraries):
    wheel = wheel_folder()
    flags = "-std=c++17", "-shared", "-fPIC", "-DNDEBUG", f"-I{wheel}/include"
    link = f"-L{wheel}", "-l:libtensorflow_framework.so.2", *libraries
    run("g++", *flags, source, "-o", library, *link)
    return library


def import_package(folder):
    """Import a generated package from its folder, afresh."""
    for name in [name for name in sys.modules if name.split(".")[0] == folder.name]:
        del sys.modules[name]
    sys.path.insert(0, str(folder.parent))
    importlib.invalidate_caches()
    try:
        return importlib.import_module(folder.name)
    finally:
        sys.path.pop(0)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if p.is_file()}
