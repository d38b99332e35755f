"""Where OpDefs come from: libtensorflow, op libraries, files and generated packages."""

from __future__ import annotations

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import genop_runtime as rt
from genop_runtime._binding import protos
from genop_runtime._binding.c import library

from .. import depfile
from ..cache import cached
from ..files import local_path
from ..manifest import REGISTRY_FILE, Manifest
from ..messages import GenopError, note
from . import dumps, proto_files
from .model import Op
from .parse import parse_op
from .textproto import MAX_OPS


@dataclass(frozen=True)
class Source:
    label: str
    """What messages call it."""
    op_defs: Sequence[protos.OpDef]
    """Sorted by name."""
    tensorflow: str | None = None
    libraries: Mapping[str, Path] = field(default_factory=dict)
    """The op library of each custom op."""
    prose: Sequence[dumps.Record] = ()
    """The documentation that a dump holds."""
    package: Path | None = None
    """The generated package that the ops were read from."""

    @cached_property
    def is_tensorflows(self) -> bool:
        """Whether this is TensorFlow's own registry, or a saved copy of it."""
        if self.tensorflow:
            return not self.libraries
        return any(op_def.name == "_Arg" for op_def in self.op_defs)

    def parse(self, op_def: protos.OpDef) -> Op:
        try:
            return parse_op(op_def)
        except GenopError as error:
            raise GenopError(f"{self.label}: {error}") from None


def choose(ops: Path | None, op_libraries: Sequence[Path]) -> Source:
    if ops and op_libraries:
        raise GenopError("--ops and --op-library cannot be combined")
    if ops:
        return from_file(ops)
    if op_libraries:
        return from_op_libraries(op_libraries)
    try:
        return installed()
    except rt.LibraryNotFoundError:
        source = bundled()
        note(f"No libtensorflow is installed; using {source.label}.")
        return source


def named(name: str) -> Source:
    """Return a source from one word, as `genop diff` takes them."""
    if name in ("installed", "bundled"):
        return installed() if name == "installed" else bundled()
    path = local_path(name)
    if path.is_dir():
        return replace(from_package(path, name), package=path)
    if not {".so", ".dylib"} & set(path.suffixes):
        return from_file(path)
    if not path.name.startswith("libtensorflow"):
        return from_op_libraries([path])
    version, [op_list] = _probe([], {library.VARIABLE: name})
    return _source(name, _op_defs(op_list), version)


def installed() -> Source:
    version, [op_list] = cached([Path(library.locate().path)], lambda: _probe([], {}))
    return _source(f"TensorFlow {version}", _op_defs(op_list), version)


def bundled_folder() -> Path | None:
    """Return the installed `genop_ops` package, found without importing it."""
    spec = importlib.util.find_spec("genop_ops")
    folders = (spec and spec.submodule_search_locations) or ()
    return next(map(Path, folders), None)


def bundled() -> Source:
    if not (folder := bundled_folder()):
        raise GenopError(
            "there is no bundled registry, since genop_ops is not installed: install "
            "genop with its [cpu] extra, or pass --ops FILE"
        )
    version = Manifest.read(folder).tensorflow
    return from_package(folder, f"the bundled registry of TensorFlow {version}")


def from_package(folder: Path, label: str) -> Source:
    op_list = proto_files.read_message(folder / REGISTRY_FILE, protos.OpList)
    return _source(label, op_list.op, Manifest.read(folder).tensorflow)


def from_file(path: Path) -> Source:
    op_defs, annex = dumps.read(path)
    version = next((r["tensorflow"] for r in annex if "tensorflow" in r), None)
    records, folder = [r for r in annex if "op" in r], path.resolve().parent
    libraries = {r["op"]: folder / r["library"] for r in records if "library" in r}
    source = _source(str(path), op_defs, version, libraries)
    return replace(source, prose=[r for r in records if "library" not in r])


def from_op_libraries(paths: Sequence[Path]) -> Source:
    depfile.record(*paths)
    version, op_lists = _probe(paths, {})
    op_defs, libraries = {}, {}
    for path, op_list in zip(paths, op_lists, strict=True):
        if not (ops := _op_defs(op_list)):
            raise GenopError(f"{path} adds no ops: it has no REGISTER_OP")
        for op in ops:  # The same library may be given twice.
            op_defs[op.name], libraries[op.name] = op, path
    return _source(", ".join(map(str, paths)), op_defs.values(), version, libraries)


def _source(
    label: str,
    op_defs: Iterable[protos.OpDef],
    tensorflow: str | None = None,
    libraries: Mapping[str, Path] | None = None,
) -> Source:
    ordered = sorted(op_defs, key=lambda op: op.name)
    if not ordered:
        raise GenopError(f"{label} holds no ops")
    if len(ordered) > MAX_OPS:
        raise GenopError(f"{label} has more than {MAX_OPS:,} ops")
    [(name, uses)] = Counter(op.name for op in ordered).most_common(1)
    if uses > 1:
        raise GenopError(f"{label}: op {name!r} is defined {uses} times")
    return Source(label, ordered, tensorflow, libraries or {})


def _op_defs(op_list: str) -> Sequence[protos.OpDef]:
    op_defs: Sequence[protos.OpDef] = protos.parse("OpList", bytes.fromhex(op_list)).op
    return op_defs


def _probe(paths: Sequence[Path], env: dict[str, str]) -> tuple[str, tuple[str, ...]]:
    """Return TensorFlow's version, and an OpList in hex for each library."""
    # The child takes this process's import path: a build runs genop uninstalled.
    program = (
        f"import sys; sys.path[:] = {list(map(str, sys.path))!a}; "
        "from genop.ops.probe import main; main()"
    )
    with tempfile.NamedTemporaryFile() as report:
        process = subprocess.run(
            [sys.executable, "-c", program, report.name, *paths],
            env=os.environ | env,
            capture_output=True,
            text=True,
            errors="replace",
        )
        answer = json.loads(report.read() or b"{}")
    if "error" in answer:
        raise GenopError(answer["error"])
    if not answer:
        what = ", ".join(map(str, paths or env.values())) or "libtensorflow"
        raise GenopError(f"{what} crashed while loading:\n{process.stderr[-1000:]}")
    return answer["version"], tuple(answer["op_lists"])
