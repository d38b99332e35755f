"""Finding libtensorflow."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import NamedTuple

from ..base.errors import LibraryNotFoundError, NotFoundError

VARIABLE = "GENOP_LIBTENSORFLOW"


class Location(NamedTuple):
    path: str
    reason: str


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
