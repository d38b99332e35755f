"""Reading and writing checkpoints, with no graph."""

import os
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from .. import EagerScope, Scope, Shape, Tensor, dtypes
from .. import _ops as ops
from .._c.checkpoints import CheckpointReader
from .._c.ownership import CWrapper
from .._values.host import Value
from ..errors import ArgumentTypeError, Error, InvalidArgumentError, NotFoundError
from ..folders import link
from ..protos.files import (
    CHECKPOINT,
    AnyPath,
    Kind,
    as_path,
    identify,
    wrong_file_error,
)
from ..protos.models import VariableSpec
from .checkpoint_files import files_of, literal_prefix
from .lazy_mapping import LazyMapping
from .swap import workspace

_INDEX, _DATA = ".index", ".data-00000-of-00001"
_FILLER = "_GENOP_FILLER_"


class Checkpoint(CWrapper, Mapping[str, Value]):
    """The arrays in a checkpoint, by key. Each is read from disk when asked for."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        """The common prefix of its files."""
        aliases = ExitStack()
        weakref.finalize(self, aliases.close)
        try:
            reader = CheckpointReader(aliases.enter_context(literal_prefix(prefix)))
        except Error as error:
            raise error.within(f"cannot read {prefix}") from None
        names = {os.fsdecode(name): name for name in sorted(reader.names())}
        self._names = {
            k: name for k, name in names.items() if not k.startswith(_FILLER)
        }
        self._reader = reader
        self.specs: Mapping[str, VariableSpec] = LazyMapping(
            "key",
            self._names,
            self._names.get,
            lambda name: VariableSpec(
                dtypes.from_code(reader.dtype_code(name)), Shape(reader.dims(name))
            ),
        )
        """Each array's dtype and shape, known without reading the array."""

    def __getitem__(self, key: str) -> Value:
        dtype = self.specs[key].dtype
        try:
            if dtype.is_opaque:
                raise ArgumentTypeError(f"it is a {dtype}, which has no host value")
            return self._reader.value(self._names[key], dtype)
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


def read_checkpoint(prefix: AnyPath) -> Checkpoint:
    """Open a checkpoint by its prefix or any of its files, or a folder's latest one.

    For a SavedModel, this opens the one that holds its variables.
    """
    path = as_path(prefix)
    if os.path.isfile(f"{path}{_INDEX}") and not path.is_dir():
        return Checkpoint(path)  # Even if another file has that name.
    found = identify(path)
    if found and found.kind is Kind.SAVED_MODEL:
        if not (found := identify(found.path / CHECKPOINT)):
            raise NotFoundError(f"{path} is a SavedModel without {CHECKPOINT}{_INDEX}")
    elif found and found.kind is Kind.META_GRAPH:
        checkpoint = identify(path.with_suffix(_INDEX))
        found = checkpoint or found
    if not found or found.kind is not Kind.CHECKPOINT:
        raise wrong_file_error(path, found, Kind.CHECKPOINT.noun)
    return Checkpoint(found.path)


def write_checkpoint(prefix: AnyPath, arrays: Mapping[str, object]) -> None:
    """Write `prefix.index` and its data file, in place of any checkpoint there."""
    if not isinstance(arrays, Mapping):
        raise ArgumentTypeError(f"arrays must be a dict, not {type(arrays).__name__}")
    scope = EagerScope()
    save_tensors(scope, prefix, {k: _tensor(scope, k, v) for k, v in arrays.items()})


def save_tensors(scope: Scope, prefix: AnyPath, tensors: Mapping[str, Tensor]) -> None:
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
            if suffix not in ("", _INDEX, _DATA):
                file.unlink()


def _tensor(scope: Scope, key: str, value: Value) -> Tensor:
    if not isinstance(key, str):
        raise ArgumentTypeError(f"a checkpoint's key must be a str, not {key!r}")
    if not key or "\0" in key:  # TensorFlow would abort.
        raise InvalidArgumentError(f"a checkpoint cannot have the key {key!r}")
    try:
        return scope.constant(value)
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
        file.replace(f"{target}{suffix}")
