"""Reading op libraries in a subprocess, whose arguments are `OUT [LIB...]`.

A library cannot be unloaded and may crash as it loads, and two versions of one cannot
share a process. Without arguments, this reads libtensorflow's own ops, free of any that
the calling process has loaded.
"""

import ctypes
import json
import os
import re
import resource
import sys
from pathlib import Path

import genop_runtime as rt
from genop_runtime._binding.c import process

_DUPLICATE = re.compile(r"Op with name ([\w>]+)")


def read(paths: list[str]) -> dict[str, object]:
    try:
        own_ops = process.op_list()  # From here on, a duplicate op is fatal.
        libraries: list[rt.OpLibrary] = []
        for path in paths:
            taken, library = _first_taken_op(path), rt.load_op_library(path)
            if taken and library not in libraries:
                return {
                    "error": f"{path} defines the op {taken}, which TensorFlow or an "
                    "earlier --op-library already has: rename it"
                }
            libraries.append(library)
        op_lists = [library.op_list for library in libraries] or [own_ops]
        return {
            "version": rt.tensorflow_version(),
            "op_lists": [data.hex() for data in op_lists],
        }
    except rt.Error as error:
        return {"error": str(error)}


def _first_taken_op(path: str) -> str | None:
    """Return an op of the library whose name is already registered, if there is one.

    TensorFlow's loader drops such an op in silence, and keeps its kernels. Under the
    system's loader the process aborts and names the op, so a child tries that.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(writing, sys.stderr.fileno())
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.CDLL(os.path.realpath(path))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, errors="replace") as stderr:
        duplicate = _DUPLICATE.search(stderr.read())
    os.waitpid(child, 0)
    return duplicate[1] if duplicate else None


def main() -> None:
    Path(sys.argv[1]).write_text(json.dumps(read(sys.argv[2:])))
    os._exit(0)  # TensorFlow's exit handlers would only keep the generator waiting.
