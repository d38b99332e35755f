"""Reading OpLists, ApiDefs and graphs in protobuf's text format.

The runtime's `parse_text` does the parsing. This adds TensorFlow's `<<END` blocks, size
limits, and a check of unknown names: a likely typo is an error, and others get a note.
"""

import difflib
import json
import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from genop_runtime import InvalidArgumentError
from genop_runtime._binding import protos
from genop_runtime._toolkit.formats.text_format import parse_text

from ..messages import GenopError, note

MAX_NESTING = 64
MAX_OPS = 100_000

_COMPLETE_KINDS = ("OpList", "ApiDefs")  # genop.proto has all their fields.
_USUAL_MISTAKES = {
    "DT_FLOAT16": "DT_HALF",
    "DT_FLOAT32": "DT_FLOAT",
    "DT_FLOAT64": "DT_DOUBLE",
}
_STRING = r""" "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? """
_BLOCK_START = re.compile(
    rf"""(?: [^"'\#] | (?>{_STRING}) )*? : \s*+ (?P<marker> << (?P<end>\w+) ) \s*""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    rf"""(?P<word>[A-Za-z_]\w*) | (?P<mark>[{{}}<>\[\]:]) | (?P<comment>\#.*)
    | {_STRING} | [0-9.][\w.]*""",
    re.VERBOSE,
)


def parse(text: str, kind: str, source: object) -> protos.Message:
    """Parse a message of type `kind`; errors name `source` and the line."""
    if "<<" in text:
        text = expand_blocks(text, source)
    text = _Validator(text, source, protos.new(kind).DESCRIPTOR).run()
    try:
        return parse_text(kind, text, skip_unknown_fields=True)
    except InvalidArgumentError as error:
        # The message is "line:column : 'the whole line': problem".
        problem = re.sub(r"^(\d+):\d+ : ('.*': )?", r"\1: ", str(error))
        raise GenopError(f"{source}:{problem[:200]}") from None


def expand_blocks(text: str, source: object) -> str:
    """Turn each `<<END` block into a quoted string, keeping the line numbers."""
    output = []
    lines = enumerate(text.split("\n"), start=1)
    for number, line in lines:
        if not (start := "<<" in line and _BLOCK_START.fullmatch(line)):
            output.append(line)
            continue
        body = []
        for _, inner in lines:
            if end := re.match(rf"{start['end']}\b", inner):
                break
            body.append(inner)
        else:
            raise GenopError(f"{source}:{number}: {start['marker']} is never closed")
        quoted = json.dumps("\n".join(body), ensure_ascii=False)
        output += [line[: start.start("marker")] + quoted, *[""] * len(body)]
        output.append(inner[end.end() :])
    return "\n".join(output)


@dataclass
class _Frame:
    """A message being read. The descriptors are None within an unknown field."""

    message: Descriptor | None
    field: FieldDescriptor | None = None
    in_list: bool = False


class _Validator:
    """Checks names and limits in one quick pass, before protobuf parses the text.

    protobuf either stops at the first unknown field or skips them all in silence, it
    always refuses an unknown enum value, and it takes long to reach our limits.
    """

    def __init__(self, text: str, source: object, descriptor: Descriptor) -> None:
        self._text = text
        self._source = source
        self._strict = descriptor.name in _COMPLETE_KINDS
        self._stack = [_Frame(descriptor)]
        self._entries = 0
        self._previous = ""
        self._noted: set[str] = set()

    def run(self) -> str:
        """Return the text with each unknown enum value replaced by a number."""
        text = _TOKEN.sub(self._visit, self._text)
        if len(self._stack) > 1:
            end = self._location(len(self._text.rstrip()))
            raise GenopError(f"{end}: the file ends inside a message; is it truncated?")
        return text

    def _visit(self, token: re.Match[str]) -> str:
        if token.lastgroup == "comment":
            return ""
        frame, text = self._stack[-1], token[0]
        is_value, self._previous = self._previous == ":" or frame.in_list, text
        if token.lastgroup == "mark":
            self._track_nesting(frame, token)
        elif token.lastgroup == "word" and frame.message:
            if not is_value:
                frame.field = frame.message.fields_by_name.get(text)
                if not frame.field:
                    self._report_unknown("field", token, frame.message.fields_by_name)
            elif enum := frame.field and frame.field.enum_type:
                if text not in enum.values_by_name:
                    self._report_unknown("value", token, enum.values_by_name)
                    return _enum_number(text)
        return text

    def _track_nesting(self, frame: _Frame, token: re.Match[str]) -> None:
        if token[0] in "[]":
            frame.in_list = token[0] == "["
        elif token[0] in "}>" and len(self._stack) > 1:
            self._stack.pop()
        elif token[0] in "{<":
            self._entries += self._strict and len(self._stack) == 1
            self._stack.append(
                _Frame(frame.field.message_type if frame.field else None)
            )
            if len(self._stack) > MAX_NESTING:
                location = self._location(token.start())
                raise GenopError(f"{location}: nested more than {MAX_NESTING} deep")
            if self._entries > MAX_OPS:
                raise GenopError(f"{self._source} has more than {MAX_OPS:,} ops")

    def _report_unknown(
        self, what: str, token: re.Match[str], known: Collection[str]
    ) -> None:
        if (name := token[0]) in self._noted:
            return
        self._noted.add(name)
        problem = f"{self._location(token.start())}: unknown {what} {name[:80]!r}"
        if near := _likely_typo_of(name[:80], known):
            problem += f"; did you mean {near!r}?"
            if self._strict:
                raise GenopError(problem)
            note(problem)
        elif self._strict:
            note(f"{problem}, ignored as coming from a newer TensorFlow")

    def _location(self, offset: int) -> str:
        line = self._text.count("\n", 0, offset) + 1
        return f"{self._source}:{line}"


def _enum_number(name: str) -> str:
    """Return a distinct number for an unknown enum value, so `diff` can compare two.

    It ends in 99, as no dtype and no ref dtype does.
    """
    return f"{zlib.crc32(name.encode()) >> 8 | 1}99"


def _likely_typo_of(name: str, known: Collection[str]) -> str | None:
    if name in _USUAL_MISTAKES:
        return _USUAL_MISTAKES[name]
    near = difflib.get_close_matches(name, known, 1, cutoff=0.8)
    near += [full for full in known if full.startswith(f"{name}_")]
    # New dtypes differ from old ones only in their digits: DT_INT4, DT_INT2.
    digits = re.findall(r"\d+", name)
    return next((each for each in near if re.findall(r"\d+", each) == digits), None)
