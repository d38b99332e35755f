"""The last step of every command that generates: write a draft, or check it."""

from collections.abc import Callable
from pathlib import Path

from ..messages import GenopError, count
from . import folder
from .draft import Draft


def publish(
    out: Path, prepare: Callable[[], tuple[Draft, str]], *, check: bool
) -> tuple[str, bool]:
    """Write or only check `out`. Returns a report and whether all is well.

    `prepare` gives the draft and a summary of it, once `out` is known to be usable.
    """
    try:
        folder.check_place(out)
        draft, summary = prepare()
        files = draft.finish(out)
        if not check and folder.write(out, files):
            return f"Wrote {out}, {summary}.", True
        if check and (changes := folder.differences(out, files)):
            lines = [f"{change}: {out / name}" for name, change in changes.items()]
            lines.append(f"Out of date: {out}, in {count(len(changes), 'file')}.")
            return "\n".join(lines), False
    except OSError as error:
        raise GenopError(f"cannot write {out}: {error.strerror or error}") from None
    return f"Up to date: {out}, {summary}.", True
