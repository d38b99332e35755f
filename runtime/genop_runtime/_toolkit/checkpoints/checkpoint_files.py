"""A checkpoint's files, which share a prefix, and its folder's state file."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..._binding.base.errors import InvalidArgumentError
from ..formats.file_kinds import SHARD, STATE_FILE, read_state, v1_files

_WILDCARD = re.compile(r"[*?\[\\]")
_NUMBERED = re.compile(r"(.*)-([0-9]+)")


def files_of(prefix: Path) -> dict[str, Path]:
    """Return a V2 checkpoint's existing files, by their suffix."""
    ours = re.compile(rf"{re.escape(prefix.name)}(\.index|{SHARD})")
    matches = map(ours.fullmatch, os.listdir(prefix.parent))
    return {match[1]: prefix.with_name(match[0]) for match in matches if match}


def files_to_read(prefix: Path) -> dict[str, Path]:
    """Return the files of a V2 or else a V1 checkpoint, by a unique suffix."""
    if ".index" in (files := files_of(prefix)):
        return files
    return {f"-{number}": file for number, file in enumerate(v1_files(prefix))}


@contextmanager
def literal_prefix(prefix: Path) -> Iterator[bytes]:
    """Yield a prefix for the checkpoint that TensorFlow will not read as a glob."""
    if not _WILDCARD.search(str(prefix := prefix.absolute())):
        yield bytes(prefix)
        return
    from tempfile import TemporaryDirectory  # Slow to import, and seldom needed.

    with TemporaryDirectory() as folder:
        for suffix, file in (files := files_to_read(prefix)).items():
            Path(folder, f"checkpoint{suffix}").symlink_to(file)
        yield bytes(Path(folder, "checkpoint" if ".index" in files else "checkpoint-*"))


def record_as_latest(prefix: Path, draft: Path) -> None:
    """Name a checkpoint in its folder's state file, if it continues that series.

    The file's owner deletes what it names, so `export` must not follow `ckpt-7`.
    """
    from google.protobuf.text_format import MessageToString

    folder, state = prefix.parent, None
    with suppress(FileNotFoundError, IsADirectoryError, InvalidArgumentError):
        state = read_state(folder)
    if not (state and _follows(prefix.name, os.fsdecode(state.model_checkpoint_path))):
        return
    state.model_checkpoint_path = os.fsencode(prefix.name)
    paths = state.all_model_checkpoint_paths
    paths.append(state.model_checkpoint_path)
    if times := state.all_model_checkpoint_timestamps:
        times.append(time.time())
    for n in reversed(range(len(paths) - 1)):
        if (folder / os.fsdecode(paths[n])).resolve() == prefix.resolve():
            del paths[n], times[n : n + 1]
    draft.write_text(MessageToString(state))
    shutil.copymode(folder / STATE_FILE, draft)
    draft.replace(folder / STATE_FILE)


def _follows(name: str, latest: str) -> bool:
    """Whether two checkpoints differ only in their number, and `name`'s is higher."""
    new, old = _NUMBERED.fullmatch(name), _NUMBERED.fullmatch(os.path.basename(latest))
    return bool(new and old and new[1] == old[1] and int(new[2]) > int(old[2]))
