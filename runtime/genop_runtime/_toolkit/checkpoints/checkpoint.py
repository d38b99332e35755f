"""Reading and writing checkpoints, with no graph."""

import os
import shutil
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from ..._binding import DType, EagerScope, Scope, Shape, Tensor
from ..._binding.base import dtypes
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import (
    ArgumentTypeError,
    Error,
    InvalidArgumentError,
    NotFoundError,
)
from ..._binding.base.paths import AnyPath, as_path
from ..._binding.c.ownership import CWrapper
from ..._binding.values.host import Value
from .. import ops
from ..c.tf_checkpoint import CheckpointReader
from ..formats import file_kinds as files
from ..formats.file_kinds import CHECKPOINT, STATE_FILE, Kind, identify
from ..formats.meta_graphs import VariableSpec
from ..support.folders import link
from ..support.lazy_mapping import LazyMapping
from .checkpoint_files import files_of, files_to_read, literal_prefix, record_as_latest
from .staging import workspace

_INDEX, _DATA = ".index", ".data-00000-of-00001"
_FILLER = "_GENOP_FILLER_"


class Checkpoint(CWrapper, Mapping[str, Value]):
    """The arrays in a checkpoint, by key. Each is read from disk when asked for."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        """The common prefix of its files."""
        by_suffix = files_to_read(prefix.absolute())
        self._stamps = {file: _stamp(file) for file in by_suffix.values()}
        self._is_v1 = _INDEX not in by_suffix
        aliases = ExitStack()
        weakref.finalize(self, aliases.close)
        self._literal = aliases.enter_context(literal_prefix(prefix))
        try:
            reader = CheckpointReader(self._literal)
        except Error as error:
            raise error.within(f"cannot read {prefix}") from None
        keys = map(os.fsdecode, sorted(reader.names()))
        self._names = {k: os.fsencode(k) for k in keys if not k.startswith(_FILLER)}
        self._reader = reader
        self.specs: Mapping[str, VariableSpec] = LazyMapping(
            "key",
            self._names.keys,
            self._names.get,
            lambda name: VariableSpec(
                from_code(reader.dtype_code(name)), Shape(reader.dims(name))
            ),
        )
        """Each array's dtype and shape, known without reading the array."""

    def __getitem__(self, key: str) -> Value:
        dtype = self.specs[key].dtype
        try:
            if dtype.is_opaque:
                raise ArgumentTypeError(f"it is a {dtype}, which has no host value")
            return with_dtype(self._read(self._names[key], dtype), dtype)
        except Error as error:
            raise error.within(f"cannot read {key!r} from {self.prefix}") from None

    def __contains__(self, key: object) -> bool:
        return key in self.specs

    def __iter__(self) -> Iterator[str]:
        return iter(self.specs)

    def __len__(self) -> int:
        return len(self.specs)

    def __repr__(self) -> str:
        return f"<Checkpoint {str(self.prefix)!r} of {len(self)} arrays>"

    def _read(self, name: bytes, dtype: DType) -> Value:
        """Read an array. An open file keeps its values unless it is edited in place."""
        stamps = ((old, _stamp(file)) for file, old in self._stamps.items())
        changed = [(old, new) for old, new in stamps if old != new]
        if self._is_v1:
            trusts_reader = not changed and self._has_every_slice
        else:
            trusts_reader = not any(old[:1] == new[:1] for old, new in changed)
        if trusts_reader:
            with suppress(Error):  # It refuses some of V1's arrays.
                return self._reader.value(name, dtype)
        if changed:
            raise NotFoundError("its files were replaced or deleted; open it again")
        [tensor] = ops.restore_v2(EagerScope(), self._literal, [name], [""], [dtype])
        return tensor.numpy()

    @cached_property
    def _has_every_slice(self) -> bool:
        """Whether all arrays are whole: V1's reader gives a missing slice as garbage.

        RestoreV2 checks that, but parses the whole index again in each call.
        """
        names, types = list(self._names.values()), [x[0] for x in self.specs.values()]
        try:
            ops.restore_v2(EagerScope(), self._literal, names, [""] * len(names), types)
        except Error:
            return False
        return True


def _stamp(file: Path) -> tuple[int, ...]:
    """Return a file's inode, size and time of change, or nothing if it is gone."""
    with suppress(OSError):
        stat = file.stat()
        return stat.st_ino, stat.st_size, stat.st_mtime_ns
    return ()


def with_dtype(value: Value, dtype: DType) -> Value:
    """Record a quantized dtype in an array's metadata, for `write_checkpoint`."""
    if dtype not in dtypes.QUANTIZED:
        return value
    return np.asarray(value).view(np.dtype(dtype.numpy, metadata={"dtype": dtype}))


def read_checkpoint(prefix: AnyPath) -> Checkpoint:
    """Open a checkpoint by its prefix or any of its files, or a folder's latest one.

    For a SavedModel, this opens the one that holds its variables.
    """
    path = as_path(prefix)
    if os.path.isfile(f"{path}{_INDEX}") and not path.is_dir():
        return Checkpoint(path)  # Even if another file has that name.
    has_state = os.path.isfile(path / STATE_FILE)  # It comes first, as in TensorFlow.
    found = identify(path / STATE_FILE if has_state else path)
    if found and found.kind is Kind.SAVED_MODEL:
        if not (found := identify(found.path / CHECKPOINT)):
            raise NotFoundError(f"{path} is a SavedModel without {CHECKPOINT}{_INDEX}")
    elif found and found.kind is Kind.META_GRAPH:
        found = files.checkpoint_at(path.with_suffix("")) or found
    if not found or found.kind is not Kind.CHECKPOINT:
        raise files.wrong_file_error(path, found, Kind.CHECKPOINT.noun)
    return Checkpoint(found.path)


def write_checkpoint(prefix: AnyPath, arrays: Mapping[str, object]) -> None:
    """Write or replace a checkpoint.

    If a state file beside it names `ckpt-7`, a later number, such as `ckpt-8`, becomes
    the latest there. Any other name leaves that file alone.
    """
    if not isinstance(arrays, Mapping):
        raise ArgumentTypeError(f"arrays must be a dict, not {type(arrays).__name__}")
    scope = EagerScope()
    tensors = {key: _tensor(scope, key, value) for key, value in arrays.items()}
    target = as_path(prefix).absolute()
    if not tensors:
        raise InvalidArgumentError("a checkpoint must hold at least one array")
    if target.is_dir() or os.fsdecode(prefix).endswith(os.sep):
        raise InvalidArgumentError(
            f"{prefix} is a folder: give a prefix, such as {target / 'weights'}"
        )
    with workspace(target) as folder:
        staged = _save(scope, folder / "draft", tensors)
        if _DATA in files_of(target):
            _publish(_with_other_shard_names(scope, staged, target), target)
        _publish(staged, target)
        for suffix, file in files_of(target).items():
            if suffix not in (_INDEX, _DATA):
                file.unlink()
        record_as_latest(target, folder / STATE_FILE)


def _tensor(scope: Scope, key: str, value: Value) -> Tensor:
    if not isinstance(key, str):
        raise ArgumentTypeError(f"a checkpoint's key must be a str, not {key!r}")
    if not key or "\0" in key:  # TensorFlow would abort.
        raise InvalidArgumentError(f"a checkpoint cannot have the key {key!r}")
    try:
        dtype = getattr(value, "dtype", None)  # A tensor's, or see `with_dtype`.
        dtype = (getattr(dtype, "metadata", None) or {}).get("dtype", dtype)
        return scope.constant(value, dtype if isinstance(dtype, DType) else None)
    except Error as error:
        raise error.within(repr(key)) from None


def _save(scope: Scope, prefix: Path, tensors: Mapping[str, Tensor]) -> Path:
    slices = [""] * len(tensors)
    ops.save_v2(scope, bytes(prefix), list(tensors), slices, list(tensors.values()))
    return prefix


def _with_other_shard_names(scope: Scope, staged: Path, target: Path) -> Path:
    """Copy a checkpoint with extra shards, so no data file is named like `target`'s.

    An index and its data cannot be replaced atomically, but an index alone can. So this
    copy is the valid checkpoint while the data file with the usual name is replaced.
    """
    taken = files_of(target)
    shards = next(n for n in count(2) if f".data-00000-of-{n:05}" not in taken)
    parts = [staged.with_name(f"part{n}") for n in range(shards)]
    for suffix, file in files_of(staged).items():
        link(file, f"{parts[0]}{suffix}")
    for part in parts[1:]:
        _save(scope, part, {_FILLER + part.name: scope.constant([])})
    merged = staged.with_name("merged")
    ops.merge_v2_checkpoints(
        scope, list(map(bytes, parts)), bytes(merged), delete_old_dirs=False
    )
    return merged


def _publish(source: Path, target: Path) -> None:
    for suffix, file in sorted(files_of(source).items()):  # The index comes last.
        with suppress(FileNotFoundError):
            shutil.copymode(f"{target}{_INDEX}", file)
        file.replace(f"{target}{suffix}")
