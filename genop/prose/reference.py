"""The prose of TensorFlow's ops, which the registry has for only a few of them."""

import fnmatch
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from genop_runtime._binding import protos

from ..cache import cached
from ..ops import proto_files
from ..ops.model import Op
from ..ops.overlays import Overlays
from .docstrings import docstring_files, read_docstrings
from .editing import edited
from .headers import Headers, header_files
from .margins import without_margin
from .markup import without_markup
from .record import Prose
from .renames import follow_api_names
from .sections import with_sections_moved
from .summary import with_whole_summary

_REMOVED = "Removed from TensorFlow."


@dataclass(frozen=True)
class Reference:
    wheel: Mapping[str, Prose] = field(default_factory=dict)
    """The wheel's prose, by op."""
    completed: Mapping[str, Prose] = field(default_factory=dict)
    """The same with genop's own text, for the ops that have any."""
    notices: Mapping[str, str] = field(default_factory=dict)
    """A sentence on each op that has no ordinary CPU kernel."""
    from_wheel: frozenset[str] = frozenset()
    """The ops with text from the wheel, which must be credited."""

    def document(self, op: Op, overlays: Overlays, *, is_tensorflows: bool) -> Op:
        """Return `op` with the ApiDefs applied, and with its final prose.

        The reference comes before the text in TensorFlow's own OpDefs, and only fills
        the gaps of others. An ApiDef comes before both. genop's own text is about
        TensorFlow's kernels, so another op of the same name does not get it.
        """
        own, known = Prose.of(op), self.wheel.get(op.name, Prose())
        notice = ""
        if is_tensorflows:
            known = self.completed.get(op.name, known)
            prose = known.over(edited(own)) if own.has_text else known
            # Read before the ApiDefs, whose deprecations do not remove an op.
            notice = _REMOVED if op.deprecation else self.notices.get(op.name, "")
        else:
            own = without_margin(own)
            prose = own if own.summary else own.over(known)
        op = overlays.apply(prose.applied_to(op))
        if (own.has_text and not is_tensorflows) or op.name in overlays.op_names:
            op = with_sections_moved(without_margin(Prose.of(op)).applied_to(op))
            op = with_whole_summary(without_markup(Prose.of(op))).applied_to(op)
        if notice:
            op = replace(op, summary=f"{notice} {op.summary}".strip())
        return follow_api_names(op)

    def has_model_written(self, op: Op) -> bool:
        """Whether genop has text of its own for this op of TensorFlow's."""
        if op.name in self.notices:
            return True
        # An entry with a glob may describe only what the op lacks.
        completed, wheel = self.completed.get(op.name), self.wheel.get(op.name, Prose())
        return bool(completed and completed.applied_to(op) != wheel.applied_to(op))


def read_reference(wheel: Path | None) -> Reference:
    """Return genop's own prose, with the wheel's if there is a wheel."""
    sources = docstring_files(wheel) + header_files(wheel) if wheel else []
    return cached(sources, lambda: _read_reference(wheel))


def _read_reference(wheel: Path | None) -> Reference:
    from_wheel = _read_wheel(wheel) if wheel else {}
    by_op = dict(from_wheel)
    for name, own in own_prose("summaries.pbtxt"):
        if "*" in name:
            by_op |= {n: by_op[n].over(own) for n in fnmatch.filter(by_op, name)}
        else:
            by_op[name] = own.over(by_op.get(name, Prose()))
    for name, own in own_prose("outputs.pbtxt"):
        by_op[name] = edited(own).over(by_op.get(name, Prose()))  # Wraps the lines.
    completed = {n: prose for n, prose in by_op.items() if prose != from_wheel.get(n)}
    notices = {name: own.summary for name, own in own_prose("kernels.pbtxt")}
    return Reference(from_wheel, completed, notices, frozenset(from_wheel))


def own_prose(file: str) -> Iterator[tuple[str, Prose]]:
    """Yield the entries of one of genop's ApiDef files, once for each name in them."""
    path = Path(__file__).with_name(file)
    for api_def in proto_files.read_message(path, protos.ApiDefs).op:
        members = {arg.name: arg.description for arg in api_def.in_arg}
        members |= {attr.name: attr.description for attr in api_def.attr}
        outputs = {arg.name: arg.description for arg in api_def.out_arg}
        prose = Prose(api_def.summary, api_def.description, members, outputs)
        for name in api_def.graph_op_name.split():
            yield name, prose


def _read_wheel(wheel: Path) -> dict[str, Prose]:
    headers = Headers(wheel)
    found = (
        (name, replace(prose, outputs=headers.outputs(name, prose)))
        for name, prose in read_docstrings(wheel).items()
    )
    return {name: edited(prose) for name, prose in found if prose.has_text}
