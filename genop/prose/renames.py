"""Making an op's prose follow the renaming of its inputs, attrs and outputs."""

import re
from collections.abc import Mapping

from ..ops.model import Op
from ..ops.overlays import raw_ops_names
from .blocks import edit_in_place
from .record import Prose

_NAME = r"(?<![\w.])[A-Za-z]\w*"
# In running text, which may use `input` or `a` as a word, only these can be names.
_IN_TEXT = re.compile(r"`[^`]+`|'\w+'|\"\w+\"|(?<![\w./])[A-Za-z]\w*_\w+")
_COMMENT = re.compile(r"((?:#|//) .*)")


def follow_api_names(op: Op) -> Op:
    """Return `op` with prose that uses the names given by ApiDefs."""
    parts = *op.outputs, *op.members
    names = {part.name: part.api_name for part in parts if part.name != part.api_name}
    if not names:
        return op
    # The wheel's prose has some of tf.raw_ops's names, which may be renamed again.
    taken = {part.name for part in parts}
    for old, between in raw_ops_names(op.name).items():
        if old in names and between not in taken:
            names[between] = names[old]
    return _rename(op, names)


def _rename(op: Op, names: Mapping[str, str]) -> Op:
    """Return `op` with each mention of a key of `names` replaced by its value."""

    def in_code(code: str) -> str:
        return re.sub(_NAME, lambda name: names.get(name[0], name[0]), code)

    def in_text(text: str) -> str:
        return _IN_TEXT.sub(lambda mention: in_code(mention[0]), text)

    def in_code_block(code: str) -> str:
        parts = _COMMENT.split(code)
        parts[::2], parts[1::2] = map(in_code, parts[::2]), map(in_text, parts[1::2])
        return "".join(parts)

    def rewrite(text: str) -> str:
        has_mention = in_code(text) != text
        return edit_in_place(text, in_text, in_code_block) if has_mention else text

    return Prose.of(op).map(rewrite).applied_to(op)
