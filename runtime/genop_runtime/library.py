"""Finding libtensorflow, and genop's own optional extension."""

import importlib.util
import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from .errors import LibraryNotFoundError, NotFoundError

VARIABLE = "GENOP_LIBTENSORFLOW"
_PURE = "GENOP_PURE_PYTHON"


class Location(NamedTuple):
    path: str
    reason: str


class Speedups(NamedTuple):
    module: ModuleType | None
    description: str


@cache
def speedups() -> Speedups:
    """Return the C extension if it is in use, and a description for `doctor`."""
    if os.environ.get(_PURE, "") not in ("", "0"):
        return Speedups(None, f"pure Python, as {_PURE} asks")
    try:
        module = importlib.import_module("._speedups", __package__)
    except ModuleNotFoundError:
        return Speedups(None, "pure Python, as the C extension was not built")
    except ImportError as error:
        return Speedups(None, f"pure Python, as the C extension does not load: {error}")
    return Speedups(module, "the C extension")


def locate() -> Location:
    """Find libtensorflow: by GENOP_LIBTENSORFLOW, in the wheel, or on the system."""
    if chosen := os.environ.get(VARIABLE):
        if not os.path.isfile(chosen):
            raise NotFoundError(f"{VARIABLE} is {chosen}, which is not a file")
        return Location(os.path.abspath(chosen), f"{VARIABLE} names it")
    if path := wheel_library():
        return Location(str(path), "it is in the installed TensorFlow wheel")
    for prefix in filter(None, (sys.prefix, os.environ.get("CONDA_PREFIX"))):
        if path := _shared_library(Path(prefix, "lib"), "libtensorflow"):
            return Location(str(path), f"it is in the environment {prefix}")
    from ctypes.util import find_library

    if name := find_library("tensorflow"):
        return Location(name, "it is on the system's library path")
    raise LibraryNotFoundError(
        "libtensorflow was not found: install genop with its [cpu] or [gpu] extra, "
        f"or set {VARIABLE} to the library's path"
    )


def wheel_folder() -> Path | None:
    """Return the installed `tensorflow` package's folder, without importing it."""
    spec = importlib.util.find_spec("tensorflow")
    return Path(spec.origin).parent if spec and spec.origin else None


def wheel_library() -> Path | None:
    folder = wheel_folder()
    return folder and _shared_library(folder, "libtensorflow_cc")


def _shared_library(folder: Path, stem: str) -> Path | None:
    paths = (folder / f"{stem}.so.2", folder / f"{stem}.2.dylib")
    return next((path for path in paths if path.is_file()), None)
