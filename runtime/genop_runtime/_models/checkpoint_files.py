"""A checkpoint's files, which share a prefix."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..protos.files import SHARD

_WILDCARD = re.compile(r"[*?\[\\]")


def files_of(prefix: Path) -> dict[str, Path]:
    """Return a checkpoint's existing files, by their suffix."""
    ours = re.compile(rf"{re.escape(prefix.name)}(|\.index|{SHARD})")
    matches = map(ours.fullmatch, os.listdir(prefix.parent))
    return {match[1]: prefix.with_name(match[0]) for match in matches if match}


@contextmanager
def literal_prefix(prefix: Path) -> Iterator[bytes]:
    """Yield a prefix for the checkpoint that TensorFlow will not read as a glob."""
    if not _WILDCARD.search(str(prefix := prefix.absolute())):
        yield bytes(prefix)
        return
    from tempfile import TemporaryDirectory  # Slow to import, and seldom needed.

    with TemporaryDirectory() as folder:
        for suffix, file in files_of(prefix).items():
            Path(folder, f"checkpoint{suffix}").symlink_to(file)
        yield bytes(Path(folder, "checkpoint"))
