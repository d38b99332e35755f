"""An op's text apart from the op, so that it can be read and edited on its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ..ops.model import Arg, Attr, Formula, Op

Member = TypeVar("Member", Arg, Attr)


@dataclass(frozen=True)
class Prose:
    summary: str = ""
    description: str = ""
    members: Mapping[str, str] = field(default_factory=dict)
    """The description of each input and attr, by its name in the OpDef."""
    outputs: Mapping[str, str] = field(default_factory=dict)
    formulas: tuple[Formula, ...] = ()

    @staticmethod
    def of(op: Op) -> "Prose":
        members = {member.name: member.description for member in op.members}
        outputs = {arg.name: arg.description for arg in op.outputs}
        return Prose(op.summary, op.description, members, outputs, op.formulas)

    @property
    def has_text(self) -> bool:
        texts = *self.members.values(), *self.outputs.values()
        return bool(self.summary or self.description or any(texts))

    def map(self, edit: Callable[[str], str]) -> "Prose":
        """Return the prose with each of its texts edited."""
        return Prose(
            edit(self.summary),
            edit(self.description),
            {name: text and edit(text) for name, text in self.members.items()},
            {name: text and edit(text) for name, text in self.outputs.items()},
            self.formulas,
        )

    def over(self, other: "Prose") -> "Prose":
        """Return the prose with its gaps filled from `other`."""
        return Prose(
            self.summary or other.summary,
            self.description or other.description,
            {**other.members, **{k: text for k, text in self.members.items() if text}},
            {**other.outputs, **{k: text for k, text in self.outputs.items() if text}},
            tuple(dict.fromkeys(self.formulas + other.formulas)),
        )

    def applied_to(self, op: Op) -> Op:
        """Return `op` with this text in place of its own."""
        return replace(
            op,
            summary=self.summary,
            description=self.description,
            inputs=_described(op.inputs, self.members),
            attrs=_described(op.attrs, self.members),
            outputs=_described(op.outputs, self.outputs),
            formulas=self.formulas,
        )


def _described(
    group: tuple[Member, ...], texts: Mapping[str, str]
) -> tuple[Member, ...]:
    return tuple(
        (
            member
            if (text := texts.get(member.name, "")) == member.description
            else replace(member, description=text)
        )
        for member in group
    )
