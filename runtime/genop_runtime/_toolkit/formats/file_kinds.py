"""Identifying the kind of a model file, and parsing those that are protobufs."""

from __future__ import annotations

import glob
import os
import re
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from ..._binding import protos
from ..._binding.base.errors import Error, InvalidArgumentError, NotFoundError
from ..._binding.base.paths import URL
from ..._binding.protos.messages import GraphHolder, graph_message
from ..._binding.values.wire import check_size
from .text_format import parse_text_file

MODEL_FILES = "saved_model.pb", "saved_model.pbtxt"
CHECKPOINT = Path("variables", "variables")
"""The prefix of a SavedModel's checkpoint, relative to its folder."""
SHARD = r"\.data-\d{5}-of-\d{5}"
STATE_FILE = "checkpoint"
"""The file in which TensorFlow records a folder's latest checkpoint."""

_FIRST_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#.*+)*+([a-z_]+)\s*[:{<]")
_TEXT_MESSAGES = {
    b"saved_model_schema_version": "SavedModel",
    b"meta_graphs": "SavedModel",
    b"meta_info_def": "MetaGraphDef",
    b"graph_def": "MetaGraphDef",
    **dict.fromkeys([b"node", b"library", b"version", b"versions"], "GraphDef"),
}
_TABLE_MAGIC = bytes.fromhex("57fb808b247547db")


class Kind(Enum):
    """A kind of model file, with the advice that errors give for it."""

    SAVED_MODEL = "a SavedModel", "load it with rt.load_saved_model"
    GRAPH = "a GraphDef", "load it with rt.load_graph"
    META_GRAPH = "a MetaGraphDef", "load it with rt.load_graph"
    CHECKPOINT = "a checkpoint", "read it with rt.read_checkpoint"
    KERAS = "a Keras file", "in Keras, write a SavedModel with model.export(folder)"
    LITE = "a TensorFlow Lite model", "only the LiteRT interpreter runs it"

    def __init__(self, noun: str, advice: str) -> None:
        self.noun = noun
        self.advice = advice


_MESSAGE_KINDS = {
    "SavedModel": Kind.SAVED_MODEL,
    "MetaGraphDef": Kind.META_GRAPH,
    "GraphDef": Kind.GRAPH,
}


class ModelFile(NamedTuple):
    kind: Kind
    path: Path
    """A SavedModel's folder, a checkpoint's prefix, or else the file."""
    message: GraphHolder | None = None
    """The parsed file, if it had to be parsed to be identified."""


def identify(path: Path) -> ModelFile | None:
    """Identify what is at `path`, which may be any file of a model or checkpoint."""
    try:
        return _identify(path)
    except OSError as error:
        raise NotFoundError(f"{path}: {error.strerror}") from None
    except Error as error:
        raise error.within(str(path)) from None


def wrong_file_error(path: Path, found: ModelFile | None, wanted: str) -> Error:
    """Return the error for a path that holds something other than `wanted`."""
    if found:
        why = f"it is {found.kind.noun}; {found.kind.advice}"
    elif path.is_file():
        why = "the file is truncated or in another format"
        return InvalidArgumentError(f"{path} is not {wanted}: {why}")
    elif not path.exists():
        why = "there is no such file or folder"
    elif inner := sorted(path.glob("*/saved_model.pb*")):
        why = f"did you mean {inner[-1].parent}?"
    else:
        why = f"the folder has no {MODEL_FILES[0]} and no single checkpoint"
    return NotFoundError(f"{path} is not {wanted}: {why}")


def _identify(path: Path) -> ModelFile | None:
    if path.is_dir() and any((path / name).is_file() for name in MODEL_FILES):
        return ModelFile(Kind.SAVED_MODEL, path)
    prefix = Path(re.sub(rf"(\.index|{SHARD})$", "", str(path)))
    is_other_file = path.is_file() and prefix == path
    if not is_other_file and (found := checkpoint_at(prefix)):
        return found
    if path.is_dir():
        return _checkpoint_in(path)
    if not path.is_file():
        return None
    if path.name in MODEL_FILES:
        return ModelFile(Kind.SAVED_MODEL, path.parent)
    if path.name == STATE_FILE and (latest := _checkpoint_in(path.parent)):
        return latest
    return _identify_by_content(path)


def checkpoint_at(prefix: Path) -> ModelFile | None:
    """Return the checkpoint with this prefix. That of V1's shards is a glob."""
    if os.path.isfile(f"{prefix}.index") or v1_files(prefix):
        return ModelFile(Kind.CHECKPOINT, prefix)
    shards = prefix.parent / f"{glob.escape(prefix.name)}-?????-of-?????"
    return ModelFile(Kind.CHECKPOINT, shards) if v1_files(shards) else None


def v1_files(pattern: Path) -> list[Path]:
    """Return a V1 checkpoint's one file, or its shards, which a glob matches."""
    names = glob.glob(pattern.name, root_dir=pattern.parent)
    files = [pattern] if pattern.is_file() else [pattern.parent / x for x in names]
    return sorted(files) if all(x.is_file() and _is_table(x) for x in files) else []


def _is_table(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_TABLE_MAGIC)))
        return file.read() == _TABLE_MAGIC


def read_state(folder: Path) -> protos.CheckpointState:
    data = (folder / STATE_FILE).read_bytes()
    state: protos.CheckpointState = parse_text_file("CheckpointState", data)
    return state


def _checkpoint_in(folder: Path) -> ModelFile | None:
    """Return the latest checkpoint in the folder's state file, or its only one."""
    if not (folder / STATE_FILE).is_file():
        prefixes = [index.with_suffix("") for index in folder.glob("*.index")]
        prefixes = prefixes or [x for x in folder.iterdir() if v1_files(x)]
        return checkpoint_at(prefixes[0]) if len(prefixes) == 1 else None
    name = os.fsdecode(read_state(folder).model_checkpoint_path)
    if not name or "\0" in name:
        return None
    choices, parts = [folder / name], Path(name).parts
    is_inside = Path(os.path.realpath(name)).is_relative_to(folder.resolve())
    if URL.match(name) or (os.path.isabs(name) and not is_inside):  # It has moved.
        choices += (folder.joinpath(*parts[n:]) for n in range(1, len(parts)))
    if not (found := next(filter(None, map(checkpoint_at, choices)), None)):
        raise NotFoundError(f"its latest checkpoint, {name}, is missing")
    return found


def _identify_by_content(path: Path) -> ModelFile | None:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"\x89HDF") or (start[:2], path.suffix) == (b"PK", ".keras"):
        return ModelFile(Kind.KERAS, path)
    if start[4:] == b"TFL3":
        return ModelFile(Kind.LITE, path)
    if _is_table(path):
        return ModelFile(Kind.CHECKPOINT, path)
    check_size(path.stat().st_size)
    data = path.read_bytes()
    if (field := _FIRST_FIELD.match(data)) and field[1] in _TEXT_MESSAGES:
        message = parse_text_file(_TEXT_MESSAGES[field[1]], data)
    elif (message := graph_message(data)) is None:
        return None
    return ModelFile(_MESSAGE_KINDS[message.DESCRIPTOR.name], path, message)
