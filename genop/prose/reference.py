"""The prose of TensorFlow's ops, which the registry has for only a few of them."""

import fnmatch
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from genop_runtime import protos

from ..cache import cached
from ..ops import proto_files
from ..ops.model import Op
from ..ops.overlays import Overlays
from .docstrings import docstring_files, read_docstrings
from .editing import edited
from .headers import Headers, header_files
from .markup import without_markup
from .record import Prose
from .renames import follow_api_names
from .summary import with_whole_summary

_SUMMARIES = Path(__file__).with_name("summaries.pbtxt")


@dataclass(frozen=True)
class Reference:
    by_op: Mapping[str, Prose] = field(default_factory=dict)
    from_wheel: frozenset[str] = frozenset()
    """The ops with text from the wheel, which must be credited."""

    def document(self, op: Op, overlays: Overlays, *, is_tensorflows: bool) -> Op:
        """Return `op` with the ApiDefs applied, and with its final prose.

        The reference comes before the text in TensorFlow's own OpDefs, and only fills
        the gaps of others. An ApiDef comes before both.
        """
        own, known = Prose.of(op), self.by_op.get(op.name, Prose())
        if is_tensorflows:
            prose = known.over(edited(own)) if own.has_text else known
        else:
            prose = own if own.summary else own.over(known)
        op = overlays.apply(prose.applied_to(op))
        if (own.has_text and not is_tensorflows) or op.name in overlays.op_names:
            op = with_whole_summary(without_markup(Prose.of(op))).applied_to(op)
        return follow_api_names(op)


def read_reference(wheel: Path | None) -> Reference:
    """Return genop's own summaries, with the wheel's prose if there is a wheel."""
    sources = docstring_files(wheel) + header_files(wheel) if wheel else []
    return cached(sources, lambda: _read_reference(wheel))


def _read_reference(wheel: Path | None) -> Reference:
    by_op = _read_wheel(wheel) if wheel else {}
    from_wheel = frozenset(by_op)
    for api_def in proto_files.read_message(_SUMMARIES, protos.ApiDefs).op:
        members = {arg.name: arg.description for arg in api_def.in_arg}
        members |= {attr.name: attr.description for attr in api_def.attr}
        outputs = {arg.name: arg.description for arg in api_def.out_arg}
        own = Prose(api_def.summary, api_def.description, members, outputs)
        if "*" in (name := api_def.graph_op_name):
            by_op |= {n: by_op[n].over(own) for n in fnmatch.filter(by_op, name)}
        else:
            by_op[name] = own.over(by_op.get(name, Prose()))
    return Reference(by_op, from_wheel)


def _read_wheel(wheel: Path) -> dict[str, Prose]:
    headers = Headers(wheel)
    found = (
        (name, replace(prose, outputs=headers.outputs(name, prose)))
        for name, prose in read_docstrings(wheel).items()
    )
    return {name: edited(prose) for name, prose in found if prose.has_text}
