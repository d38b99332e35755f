"""Compile the C declarations and the .proto file: `python tools/bindings.py FOLDER`.

The results are committed, so users need neither a C parser at start-up nor protoc.
"""

import io
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import black
import cffi

RUNTIME = Path(__file__).parent.parent / "runtime" / "genop_runtime"
HEADER = "# Compiled from this folder's headers by `make bindings`. Do not edit.\n"


def compile_declarations(target: Path) -> None:
    ffi = cffi.FFI()
    for header in sorted((RUNTIME / "_c").glob("*.h")):
        ffi.cdef(header.read_text())
    ffi.set_source("declarations", None)
    code = io.StringIO()
    with redirect_stdout(None):
        ffi.emit_python_code(code)  # type: ignore[arg-type]
    _, _, body = code.getvalue().partition("\n")
    target.write_text(black.format_str(HEADER + body, mode=black.Mode()))


def compile_protos(target: Path) -> None:
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{RUNTIME / 'protos'}"]
    subprocess.run([*protoc, f"-o{target}", "genop.proto"], check=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for subfolder in "_c", "protos":
        (folder / subfolder).mkdir(exist_ok=True)
    compile_declarations(folder / "_c" / "declarations.py")
    compile_protos(folder / "protos" / "genop.binpb")
