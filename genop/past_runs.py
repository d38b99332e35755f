"""Remembering what a run gave, so that `--check` need not generate it again.

A memory holds only while everything that the run depended on is the same: its options,
each file that it read, and each Python module. So there is none of a run with the
user's own code, which may depend on anything: a plug-in, templates, a formatter or an
op library.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from genop_runtime import Error
from genop_runtime._binding.c import library

from . import cache, depfile
from .emit import blacken
from .emit.publish import Output
from .emit.style import Style
from .manifest import Manifest, digest
from .messages import note, recording_notes
from .options import STDOUT, Options
from .targets.interface import Target
from .targets.loading import BUILT_IN_NAMES

# A file that is newer may have changed since it was read, or may change again and keep
# its times, which some file systems round to two seconds.
_SETTLED = time.time_ns() - 2 * 10**9


@dataclass(frozen=True)
class _Run:
    inputs: Mapping[str, cache.Stamp]
    digests: Mapping[str, str]
    """The digest of each file of the output."""
    summary: str
    left_out: Mapping[str, str]
    notes: tuple[str, ...]


def recall(target: Target, options: Options, out: Path) -> Output | None:
    """Return the output, if the folder holds just what the same run gave before."""
    key = _key(target, options, out)
    if not (key and isinstance(run := cache.load(key), _Run)):
        return None
    try:
        if any(cache.stamp(path) != stamp for path, stamp in run.inputs.items()):
            return None
        paths = {name: out / name for name in run.digests}
        files = {name: p.read_bytes() for name, p in paths.items() if p.is_file()}
    except OSError:
        return None
    # A dump may name op libraries, and the way to them follows unstamped links.
    if _digests(files) != run.digests or Manifest.read(out).libraries:
        return None
    for message in run.notes:
        note(message)
    return Output(out, files, run.summary, run.left_out)


def remember(
    target: Target, options: Options, out: Path, make: Callable[[], Output]
) -> Output:
    """Return `make()`, and keep what `recall` needs."""
    if not (key := _key(target, options, out)):
        return make()
    with depfile.recording(opens=False) as inputs, recording_notes() as notes:
        output = make()
    depfile.record(*inputs)
    paths = {*map(str, inputs), *_module_files()}
    with suppress(OSError):  # Such as a file that a model may have, and has not.
        stamps = {path: cache.stamp(path) for path in paths}
        if all(map(_is_settled, paths)):
            digests = _digests(output.files)
            run = _Run(stamps, digests, output.summary, output.left_out, (*notes,))
            cache.store(key, run)
    return output


def _key(target: Target, options: Options, out: Path) -> str | None:
    """Return all that a run depends on but files, or None if that is not known."""
    has_users_code = options.templates or options.formatter or options.op_library
    if has_users_code or options.target not in BUILT_IN_NAMES or out == STDOUT:
        return None
    try:
        libraries = options.ops or library.locate().path, library.wheel_folder()
    except Error:
        return None
    style = target.is_python and (Style.of(out), blacken.version())
    python = sys.version, sys.path[1:], __file__  # The first depends on the command.
    return ascii((options, Path.cwd(), out.resolve(), libraries, style, python))


def _digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest(data) for name, data in files.items()}


def _module_files() -> Iterator[str]:
    for module in [*sys.modules.values()]:
        if file := getattr(module, "__dict__", {}).get("__file__"):
            yield file


def _is_settled(path: str) -> bool:
    is_stored = os.path.isfile(path) or os.path.isdir(path)  # Not a pipe.
    return is_stored and os.stat(path).st_ctime_ns < _SETTLED
