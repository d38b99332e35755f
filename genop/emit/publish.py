"""The last step of every command that generates: write a draft, or check it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..messages import GenopError, count
from ..options import Formatter
from .draft import Draft
from .folder import OutputFolder
from .update import update


def publish(
    out: Path,
    prepare: Callable[[], tuple[Draft, str]],
    formatters: Sequence[Formatter] = (),
    *,
    check: bool,
) -> tuple[str, bool]:
    """Write or only check `out`. Return a report and whether all is well.

    `prepare` returns the draft and a summary of it. It is slow, so it is called only
    once `out` is known to be usable.
    """
    try:
        folder = OutputFolder.read(out)
        draft, summary = prepare()
        files = draft.finish(folder, formatters)
        if not check and update(out, files):
            return f"Wrote {out}, {summary}.", True
        if check and (changes := folder.differences(files)):
            lines = [f"{change}: {out / name}" for name, change in changes.items()]
            lines.append(f"Out of date: {out}, in {count(len(changes), 'file')}.")
            return "\n".join(lines), False
    except OSError as error:
        raise GenopError(f"cannot write {out}: {error.strerror or error}") from None
    return f"Up to date: {out}, {summary}.", True
