"""Op documentation from the docstrings in a TensorFlow wheel, which is only read.

The registry has prose for few ops. The wheel's `gen_*_ops.py` files are generated in
one fixed layout, so regular expressions suffice; `ast` would take seconds.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from .model import Op
from .overlays import Member, Overlays

_FOLDERS = ("python/ops", "python/ops/linalg/sparse", "python/tpu/ops")
_FUNCTION = re.compile(r'\ndef (\w+)\((.*)\n  r"""')
_EXPORT = re.compile(r'tf_export\("raw_ops\.(\w+)"\)\(_ops\.to_raw_op\((\w+)\)\)')
_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n(?:      .*)?$)*)", re.MULTILINE)
# The sentences on types that open each argument's entry; genop writes its own.
_SENTENCE = r"(?:[^`.]|`[^`]*`)*+\.\s*"
_TYPE_SENTENCES = re.compile(
    rf"An? {_SENTENCE}(?:(?:Must be one of the following types|Must have the same type"
    rf"|Defaults to (?=`)){_SENTENCE})*"
)


@dataclass(frozen=True)
class Prose:
    summary: str
    description: str
    arguments: dict[str, str]


def read_docstrings(wheel: Path) -> dict[str, str]:
    """Each op's raw docstring, by op type."""
    docstrings = {}
    for path in sorted(p for f in _FOLDERS for p in (wheel / f).glob("gen_*.py")):
        text = path.read_text("utf-8")
        starts = {match[1]: match.end() for match in _FUNCTION.finditer(text)}
        for op_type, function in _EXPORT.findall(text):
            if start := starts.get(function):
                docstrings[op_type] = text[start : text.find('\n  """', start)]
    return docstrings


def parse_docstring(docstring: str) -> Prose | None:
    head, _, tail = docstring.rpartition("\n\n  Args:\n")
    summary, _, description = head.partition("\n\n")
    if not summary or summary.startswith("TODO: add doc."):
        return None
    entries = _ARGUMENT.findall(tail.partition("\n\n  Returns:")[0])
    return Prose(
        summary.replace("\n  ", "\n").strip(),
        description.replace("\n  ", "\n").removeprefix("  ").strip("\n"),
        {name: _without_types(entry) for name, entry in entries},
    )


def _without_types(entry: str) -> str:
    text = entry.replace("\n      ", "\n")
    types = _TYPE_SENTENCES.match(text)
    return text[types.end() if types else 0 :].strip()


def document(op: Op, docstring: str, renames: Overlays) -> Op:
    """`op` with the docstring's prose wherever it has none."""
    if not (prose := parse_docstring(docstring)):
        return op
    renamed = renames.apply(op)  # The wheel knows arguments by tf.raw_ops's names.

    arguments = prose.arguments

    def describe(member: Member, known_as: Member) -> Member:
        name = known_as.api_name
        text = arguments.get(name) or arguments.get(f"{name}_")
        return (
            replace(member, description=text)
            if text and not member.description
            else member
        )

    return replace(
        op,
        summary=prose.summary,
        description=op.description or prose.description,
        inputs=tuple(map(describe, op.inputs, renamed.inputs)),
        attrs=tuple(map(describe, op.attrs, renamed.attrs)),
    )
