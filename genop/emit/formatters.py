"""Piping files through the commands given with `--formatter`, on every core.

Results are not kept between runs, since a command's output also depends on its version
and its configuration files, which genop cannot see.
"""

import os
import re
import shlex
import shutil
import subprocess
import symtable
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from subprocess import CompletedProcess

from .. import depfile
from ..messages import GenopError, note, progress
from ..options import Formatter
from ..workers import core_count

_SHOWN = 2000  # Characters of a failed command's output.
_SPACE = b" \t\r\n"
_HUNK = re.compile(rb"@@ -\d+(,\d+)? \+\d+(,\d+)? @@")


def format_matching(
    files: Mapping[str, bytes], formatters: Sequence[Formatter]
) -> dict[str, bytes]:
    """Return each file that a formatter matches, piped through all that match it."""
    for formatter in formatters:
        # Its program, and any argument that is a file, such as a script.
        words = shutil.which(formatter.command[0]) or "", *formatter.command
        depfile.record(*filter(os.path.isfile, (formatter.folder / w for w in words)))
        if not any(map(formatter.matches, files)):
            note(f"The formatter's glob {formatter.glob!r} matches no file.")
    names = [name for name in files if any(f.matches(name) for f in formatters)]
    if not names:
        return {}
    names.sort(key=lambda name: -len(files[name]))  # Slowest first.

    def format_file(name: str) -> bytes:
        data = files[name]
        for formatter in formatters:
            if formatter.matches(name) and data.strip():
                data = _pipe(formatter, name, data)
        return data

    with ThreadPoolExecutor(core_count()) as pool:  # A failure cancels the rest.
        results = progress(pool.map(format_file, names), len(names), "Formatting")
        return dict(zip(names, results, strict=True))


def _pipe(formatter: Formatter, name: str, data: bytes) -> bytes:
    problem = f"cannot format {name}: `{shlex.join(formatter.command)}`"
    try:
        process, unread = _run(formatter, data)
    except FileNotFoundError:
        raise GenopError(f"{problem} was not found") from None
    except OSError as error:
        raise GenopError(f"{problem} cannot be run: {error.strerror}") from None
    if status := process.returncode:
        problem += f" exited with status {status}" if status > 0 else " was killed"
    elif fault := _fault(name, data, process.stdout, unread):
        problem += f" {fault}; it must read stdin and write the result to stdout"
    else:
        return process.stdout
    output = (process.stderr or process.stdout).decode(errors="replace").strip()
    raise GenopError(f"{problem}\n{output[:_SHOWN]}".rstrip())


def _run(formatter: Formatter, data: bytes) -> tuple[CompletedProcess[bytes], bytes]:
    """Return the finished process, and what it left unread of its input."""
    reading, writing = os.pipe()

    def feed() -> None:
        with open(writing, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=feed, daemon=True).start()
    with open(reading, "rb") as stdin:
        try:
            process = subprocess.run(
                formatter.command,
                stdin=stdin,
                capture_output=True,
                cwd=formatter.folder,
            )
        finally:
            unread = stdin.read()
    return process, unread


def _fault(name: str, before: bytes, after: bytes, unread: bytes) -> str | None:
    """Return why a command's output is not its input, formatted."""
    if not after.strip():
        return "printed nothing"
    if unread:
        return "did not read its input"
    if _is_diff(before, after):
        return "printed a diff"
    if b"\x1b" in after and b"\x1b" not in before:
        return "printed a report in colour"
    if 2 * len(after.translate(None, _SPACE)) < len(before.translate(None, _SPACE)):
        return "printed less than half of the file"
    if name.endswith((".py", ".pyi")) and not _is_python(after) and _is_python(before):
        return "printed what is not Python"
    return None


def _is_diff(before: bytes, after: bytes) -> bool:
    """Whether it has a hunk's header, or else removes an old line and adds one."""
    old = {*before.splitlines()}
    new = {*after.splitlines()} - old
    removes = any(line[:1] == b"-" and line[1:] in old for line in new)
    adds = any(line[:1] == b"+" for line in new)
    return (removes and adds) or bool(_HUNK.search(after) and not _HUNK.search(before))


def _is_python(source: bytes) -> bool:
    try:
        symtable.symtable(source.decode("utf-8-sig"), "", "exec")  # Faster than ast.
    except (SyntaxError, ValueError):
        return False
    return True
