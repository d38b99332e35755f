"""Reads op libraries in a process of their own: `genop.ops.probe OUT [LIB...]`.

A library cannot be unloaded and may crash as it loads, and two versions of one cannot
share a process. Without arguments, this reads libtensorflow's own ops.
"""

import json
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


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(read(sys.argv[2:])))
