"""Piping files through the commands given with `--formatter`, on every core.

Results are not kept between runs, since a command's output also depends on its version
and its configuration files, which genop cannot see.
"""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..messages import GenopError, note, progress
from ..options import Formatter
from ..workers import core_count

_SHOWN = 2000  # Characters of a failed command's output.


def format_matching(
    files: Mapping[str, bytes], formatters: Sequence[Formatter]
) -> dict[str, bytes]:
    """Return each file that a formatter matches, piped through all that match it."""
    for formatter in formatters:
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
        process = subprocess.run(
            formatter.command, input=data, capture_output=True, cwd=formatter.folder
        )
    except FileNotFoundError:
        raise GenopError(f"{problem} was not found") from None
    except OSError as error:
        raise GenopError(f"{problem} cannot be run: {error.strerror}") from None
    if status := process.returncode:
        problem += f" exited with status {status}" if status > 0 else " was killed"
    elif not process.stdout.strip():
        problem += " printed nothing; it must read stdin and write to stdout"
    else:
        return process.stdout
    output = (process.stderr or process.stdout).decode(errors="replace").strip()
    raise GenopError(f"{problem}\n{output[:_SHOWN]}".rstrip())
