"""Reading op documentation from the docstrings of a TensorFlow wheel, as text.

The wheel's `gen_*_ops.py` files are generated in one fixed layout, so regular
expressions suffice; `ast` would take seconds.
"""

import keyword
import re
from pathlib import Path

from ..ops.overlays import raw_ops_names
from .record import Prose

NO_SUMMARY = "TODO: add doc."

_FOLDERS = ("python/ops", "python/ops/linalg/sparse", "python/tpu/ops")
_FUNCTION = re.compile(r'\ndef (\w+)\(.*\n  r"""')
_EXPORT = re.compile(r'tf_export\("raw_ops\.(\w+)"\)\(_ops\.to_raw_op\((\w+)\)\)')
_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n(?:      .*)?$)*)", re.MULTILINE)
_NAME_ARGUMENT = "\n    name: A name for the operation (optional)."
# The sentences on types that open each argument's entry; genop writes its own.
_SENTENCE = r"(?:[^`.]+|`[^`]*`)*+\.\s*"
_TYPE_SENTENCES = re.compile(
    rf"An? {_SENTENCE}(?:(?:Must be one of the following types|Must have the same type"
    rf"|Defaults to (?=`)){_SENTENCE})*"
)


def docstring_files(wheel: Path) -> list[Path]:
    return sorted(path for each in _FOLDERS for path in (wheel / each).glob("gen_*.py"))


def read_docstrings(wheel: Path) -> dict[str, Prose]:
    """Return each op's prose, which says nothing of outputs."""
    found = {}
    for path in docstring_files(wheel):
        text = path.read_text("utf-8")
        starts = {match[1]: match.end() for match in _FUNCTION.finditer(text)}
        for op_type, function in _EXPORT.findall(text):
            if start := starts.get(function):
                docstring = text[start : text.find('\n  """', start)]
                found[op_type] = parse_docstring(op_type, docstring)
    return found


def parse_docstring(op_type: str, docstring: str) -> Prose:
    head, _, tail = docstring.rpartition("\n\n  Args:")
    summary, _, description = head.partition("\n\n")
    entries = tail.partition("\n\n  Returns:")[0].removesuffix(_NAME_ARGUMENT)
    original = {new: old for old, new in raw_ops_names(op_type).items()}
    return Prose(
        summary.replace("\n  ", "\n").strip().removeprefix(NO_SUMMARY),
        description.replace("\n  ", "\n").removeprefix("  ").strip("\n"),
        {
            original.get(name) or _unescaped(name): _without_types(entry)
            for name, entry in _ARGUMENT.findall(entries)
        },
    )


def _unescaped(name: str) -> str:
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def _without_types(entry: str) -> str:
    text = entry.replace("\n      ", "\n")
    types = _TYPE_SENTENCES.match(text)
    return text[types.end() if types else 0 :].strip()
