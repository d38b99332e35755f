"""Reading the descriptions of outputs from a TensorFlow wheel's C++ headers.

Each op there is a class with a comment, in one fixed layout. A class need not have its
op's name: ConcatV2 is `Concat`, and Pack is `Stack`. So an op is found by its text.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .docstrings import NO_SUMMARY
from .record import Prose

_FOLDER = "include/tensorflow/cc/ops"
_CLASS = re.compile(r"\n\n(///(?:.*\n///)*+.*)\nclass (\w+) \{")
_FIELD = re.compile(r"\n  ::tensorflow::Output(?:List)? (\w+);")
_RESULT = re.compile(r"\n\* `Output(?:List)?`(?: \w+)?:? ?")
_VERSION = re.compile(r"V\d+$")


class _Class(NamedTuple):
    name: str
    comment: str
    outputs: dict[str, str]


def header_files(wheel: Path) -> list[Path]:
    return sorted((wheel / _FOLDER).glob("*.h"))


class Headers:
    def __init__(self, wheel: Path) -> None:
        self._by_summary: dict[str, list[_Class]] = defaultdict(list)
        for path in header_files(wheel):
            for each in _classes(path.read_text("utf-8")):
                self._by_summary[each.comment.partition("\n\n")[0].strip()].append(each)

    def outputs(self, op_type: str, prose: Prose) -> dict[str, str]:
        """Return the description of each output, given the op's docstring."""
        classes = self._by_summary.get(prose.summary or NO_SUMMARY, [])
        for name in op_type, _VERSION.sub("", op_type):
            for each in classes:
                if each.name == name:
                    return each.outputs
        head = f"{prose.description or prose.summary}\n\nArgs:"
        texts = head, *prose.members.values()
        same = (each for each in classes if all(text in each.comment for text in texts))
        return next((each.outputs for each in same if prose.summary), {})


def _classes(header: str) -> Iterator[_Class]:
    for match in _CLASS.finditer(header):
        comment = match[1].replace("\n/// ", "\n").replace("\n///", "\n")[4:]
        results = comment.rpartition("\n\nReturns:")[2].partition("\n\nAliases:")[0]
        names = _FIELD.findall(header, match.end(), header.find("\n};", match.end()))
        outputs = {
            name: text.strip()
            for name, text in zip(names, _RESULT.split(results)[1:])
            if text.strip() not in ("", f"The {name} tensor.")  # No description.
        }
        yield _Class(match[2], comment, outputs)
