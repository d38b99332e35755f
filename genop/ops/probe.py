"""Reading op libraries in a subprocess, whose arguments are `OUT [LIB...]`.

A library cannot be unloaded and may crash as it loads, and two versions of one cannot
share a process. Without arguments, this reads libtensorflow's own ops, free of any that
the calling process has loaded.
"""

import json
import os
import sys
from pathlib import Path

import genop_runtime as rt
from genop_runtime import registry


def read(libraries: list[str]) -> dict[str, object]:
    try:
        op_lists = [rt.load_op_library(path).op_list for path in libraries]
        return {
            "version": rt.tensorflow_version(),
            "op_lists": [data.hex() for data in op_lists or [registry.op_list()]],
        }
    except rt.Error as error:
        return {"error": str(error)}


def main() -> None:
    Path(sys.argv[1]).write_text(json.dumps(read(sys.argv[2:])))
    os._exit(0)  # TensorFlow's exit handlers would only keep the generator waiting.
