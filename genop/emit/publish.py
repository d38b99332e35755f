"""The last steps of every command that generates: format, then write or check."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..manifest import MANIFEST_FILE
from ..messages import GenopError, count, note
from ..options import STDOUT, Formatter
from .draft import Draft
from .folder import OutputFolder
from .update import update


@dataclass(frozen=True)
class Report:
    """What a run did to one output folder, or with `check` what it would do."""

    out: Path
    changes: Mapping[str, str]
    """Each file that was "missing", "changed" or "stale", by its path in `out`."""
    left_out: Mapping[str, str]
    """The reason for each op that was left out, by its name."""
    message: str
    """What the command line prints."""


@dataclass(frozen=True)
class Output:
    """Finished files, which nothing has written yet."""

    out: Path
    files: Mapping[str, bytes]
    summary: str
    left_out: Mapping[str, str]

    def publish(self, *, check: bool) -> Report:
        """Write the files, or only compare them with the folder."""
        out, changes = self.out, dict[str, str]()
        if out == STDOUT:
            _print(*self.files.values())
        else:
            with _writing(out):
                if check:
                    changes = OutputFolder.read(out).differences(self.files)
                else:
                    changes = update(out, self.files)
        if check and changes:
            lines = [f"{change}: {out / name}" for name, change in changes.items()]
            lines.append(f"Out of date: {out}, in {count(len(changes), 'file')}.")
            message = "\n".join(lines)
        else:
            verb = "Wrote" if changes or out == STDOUT else "Up to date:"
            message = f"{verb} {'stdout' if out == STDOUT else out}, {self.summary}."
        return Report(out, changes, self.left_out, message)


def finish(
    draft: Draft, out: Path, formatters: Sequence[Formatter]
) -> dict[str, bytes]:
    """Return the files that `out` is to hold, or the one that is to be printed."""
    if out == STDOUT:
        if len(names := sorted(draft.files)) > 1:
            shown = ", ".join(names[:3] + ["..."] * (len(names) > 3))
            raise GenopError(
                f"--out - takes one file, and there are {len(names):,}: {shown}"
            )
        return draft.finish(None, formatters)[0]
    if draft.is_python and not (name := out.resolve().name).isidentifier():
        note(f"An import statement cannot name a package called {name!r}.")
    with _writing(out):
        folder = OutputFolder.read(out)
        folder.check_owner(draft.target, draft.files.keys())
        files, manifest = draft.finish(folder, formatters)
        return files | {MANIFEST_FILE: folder.record(manifest)}


def _print(data: bytes) -> None:
    if not sys.stdout:
        raise GenopError("cannot write to stdout: it is closed")
    sys.stdout.flush()
    rest = memoryview(data)
    while rest:  # An unbuffered stream may take only a part.
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GenopError(f"cannot write {out}: {error.strerror or error}") from None
