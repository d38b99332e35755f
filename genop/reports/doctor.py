"""`genop doctor`: which library is in use, and whether it suits the generated ops."""

import os
import site
import sys
from collections.abc import Iterator
from pathlib import Path

import genop_runtime as rt
from genop_runtime._binding.base.extension import IMPLEMENTATION
from genop_runtime._binding.c.library import locate

from ..files import read_bytes
from ..manifest import Manifest, digest
from ..messages import GenopError
from ..ops.sources import bundled_folder


def diagnose(package: Path | None) -> tuple[str, bool]:
    """Return a report and whether ops can run, by default of the installed package."""
    lines = []
    try:
        location = locate()
        lines += [f"library:  {location.path}", f"because:  {location.reason}"]
        lines.append(f"version:  {(version := rt.tensorflow_version())}")
        lines.append(f"runtime:  {IMPLEMENTATION}")
        with rt.Session(rt.Graph()) as session:
            lines += (f"device:   {device.name}" for device in session.devices())
        lines += (
            f"plugin:   {path} is installed but unused: genop loads no device plugins"
            for path in _plugins()
        )
    except rt.Error as error:
        return "\n".join([*lines, f"problem:  {error}"]), False
    if not (folder := package or bundled_folder()):
        return "\n".join([*lines, "package:  none; run `genop generate`"]), True
    if not (manifest := Manifest.read(folder)).files:
        raise GenopError(f"{folder} is not a package that genop generated")
    origin = f"TensorFlow {manifest.tensorflow}" if manifest.tensorflow else "a file"
    lines.append(f"package:  {folder}, generated from {origin}")
    problems = [f"problem:  {problem}" for problem in _damage(folder, manifest)]
    advice = [] if problems else ["No problems found."]
    differs = manifest.tensorflow not in (version, None)
    if differs and manifest.libraries:
        advice = [
            "The versions differ. If the minor version does, rebuild the op libraries "
            "against this one and run your `genop generate` command again."
        ]
    elif differs:
        advice = [
            "The versions differ. What both have works; an op or attr that the library "
            "lacks raises an error.",
            f"List those with `genop diff {folder} installed`, or match the library by "
            "running `genop generate` again.",
        ]
    return "\n".join([*lines, *problems, *advice]), not problems


def _plugins() -> list[Path]:
    """Return the device plugins that `import tensorflow` would load."""
    folders = [*sys.path, *site.getsitepackages()]
    places = [Path(folder, "tensorflow-plugins") for folder in folders]
    if chosen := os.environ.get("TF_PLUGGABLE_DEVICE_LIBRARY_PATH"):
        places.append(Path(chosen))
    files = (
        file
        for place in places
        for file in ([place] if os.path.isfile(place) else place.glob("*"))
    )
    return sorted({f.resolve() for f in files if {".so", ".dylib"} & {*f.suffixes}})


def _damage(folder: Path, manifest: Manifest) -> Iterator[str]:
    for name, expected in manifest.files.items():
        if not (path := folder / name).is_file():
            yield f"{path} is missing: run `genop generate` again"
        elif digest(read_bytes(path)) != expected:
            yield f"{path} is not as genop wrote it: delete it and generate again"
    for library in manifest.libraries:
        if not (path := folder / library).is_file():
            yield f"its op library {path} is missing"
        elif not path.stat().st_size:
            yield f"its op library {path} is empty"
