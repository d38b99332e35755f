"""Queries of the loaded library's op registry, and loading custom-op libraries."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .. import protos
from ..base.errors import Error, FailedPreconditionError, NotFoundError
from ..base.paths import as_path
from ..c import process


def tensorflow_version() -> str:
    """Return the version of the loaded libtensorflow, such as "2.22.0"."""
    return process.version()


def op_def(op_type: str) -> protos.OpDef:
    """Return the OpDef message of a registered op."""
    try:
        data = process.op_def(op_type)
    except NotFoundError:
        raise NotFoundError(
            f"TensorFlow {tensorflow_version()} has no op {op_type!r}"
        ) from None
    return protos.parse("OpDef", data)


def missing_ops(op_types: Iterable[str]) -> list[str]:
    """Return those of `op_types` that are not registered, sorted."""
    missing = []
    for op_type in sorted(op_types):
        try:
            process.op_def(op_type)
        except NotFoundError:
            missing.append(op_type)
    return missing


@dataclass(frozen=True)
class OpLibrary:
    """A loaded custom-op library."""

    path: Path
    """The file that was loaded."""
    op_list: bytes = field(repr=False)
    """The ops that it added, as a serialized OpList."""

    @property
    def op_types(self) -> list[str]:
        """The names of the ops that it added, sorted."""
        return sorted(op.name for op in protos.parse("OpList", self.op_list).op)


_by_digest: dict[bytes, OpLibrary] = {}
_loading = threading.Lock()
_loaded_paths: list[Path] = sys.__dict__.setdefault("_genop_op_libraries", [])
"""Shared with the packages of `--target tensorflow`, which load libraries too."""


def load_op_library(path: str | os.PathLike[str]) -> OpLibrary:
    """Register the ops and kernels of a shared library. This runs its code.

    Loading the same library again, by any path or as a copy, returns the same object.
    """
    import filecmp
    import hashlib

    # Loading by a second path would report no ops, and a copy breaks the kernels.
    real_path = Path(os.path.realpath(as_path(path)))
    try:
        with real_path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise NotFoundError(f"cannot read {path}: {error.strerror}") from None
    version = tensorflow_version()
    with _loading:
        if digest not in _by_digest:
            if any(each.path == real_path for each in _by_digest.values()):
                raise FailedPreconditionError(
                    f"{path} has changed since it was loaded: restart the process"
                )
            for loaded in filter(Path.is_file, _loaded_paths):
                if filecmp.cmp(loaded, real_path, shallow=False):
                    real_path = loaded
            try:
                ops = process.load_library(os.fsencode(real_path))
            except Error as error:
                raise _load_error(error, path, version) from None
            _loaded_paths.append(real_path)
            _by_digest[digest] = OpLibrary(real_path, ops)
        return _by_digest[digest]


def library_of(op_type: str) -> OpLibrary | None:
    """Return the library that registered this op, if `load_op_library` loaded it."""
    with _loading:
        return next((x for x in _by_digest.values() if op_type in x.op_types), None)


def _load_error(error: Error, path: object, version: str) -> Error:
    signs = "undefined symbol", "symbol not found", "libtensorflow_framework"
    if any(sign in str(error).lower() for sign in signs):
        return FailedPreconditionError(
            f"{path} was built for another TensorFlow than the loaded {version}, or "
            f"lacks a library that it needs: rebuild it against this one ({error})"
        )
    return error.within(f"cannot load {path}")
