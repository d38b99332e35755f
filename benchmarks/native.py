"""Compiling C and C++ against the TensorFlow wheel."""

import ctypes
from pathlib import Path

from genop_runtime._binding.c.library import wheel_folder

from .measure import Trial, run

HERE = Path(__file__).parent


def compiled(source: Path, folder: Path, *flags: str) -> Path:
    wheel, target = wheel_folder(), folder / source.stem
    if not target.exists():
        compiler = "cc" if source.suffix == ".c" else "c++"
        paths = f"-isystem{wheel}/include", f"-L{wheel}", f"-Wl,-rpath,{wheel}"
        libraries = "-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2"
        flags = "-O2", "-DNDEBUG", *flags, *paths
        run(compiler, *flags, source, "-o", target, *libraries)
    return target


def floor(folder: Path, function: str, calls: int) -> Trial:
    """A function of floor.c, loaded into this process to alternate with the others."""
    library = ctypes.CDLL(str(compiled(HERE / "floor.c", folder, "-shared", "-fPIC")))
    work = getattr(library, function)
    work.restype = ctypes.c_double
    return lambda: float(work(calls))
