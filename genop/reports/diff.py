"""`genop diff`: comparing two registries.

TensorFlow's rule is that every graph built with the old op must still load, and mean
the same, with the new one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from genop_runtime._binding import protos
from genop_runtime._binding.base.dtype import BY_CODE, REF_OFFSET
from genop_runtime._binding.protos.decoding import attr_value

from ..messages import count
from ..ops.model import Arg, Attr, Op
from ..ops.parse import MAX_MEMBERS, UnknownDTypeError
from ..ops.sources import Source
from .callers import breaks

Member = TypeVar("Member", "protos.OpDef.ArgDef", "protos.OpDef.AttrDef")

BREAKING, COMPATIBLE = True, False
_MAX_EXPANDED = MAX_MEMBERS  # No old op has more args for a default length to match.
_FLAGS = (
    "is_commutative",
    "is_aggregate",
    "allows_uninitialized_input",
    "is_distributed_communication",
)
# The model keeps only the name of these kinds of default. Each has this part too.
_OMITTED = {
    "func": "attrs",
    "list(func)": "attrs",
    "type": "ref form",
    "list(type)": "ref form",
}


@dataclass(frozen=True)
class Change:
    op: str
    breaking: bool
    description: str


class _FlatArg(NamedTuple):
    """An input or output, after the lists of known length have been expanded."""

    type: str
    name: str
    is_ref: bool


def diff(old: Source, new: Source) -> list[Change]:
    before, after = _public_ops(old), _public_ops(new)
    changes = []
    for name in sorted(before.keys() | after.keys()):
        if name not in after:
            changes.append(Change(name, BREAKING, "removed"))
        elif name not in before:
            changes.append(Change(name, COMPATIBLE, "added"))
        elif before[name] != after[name]:
            found = _compare_op_defs(old, before[name], new, after[name])
            changes += (Change(name, *each) for each in found)
    if old.package and new.package:
        broken = breaks(old.package, new.package, before.keys() & after.keys())
        changes += (Change(op, BREAKING, text) for op, text in broken)
    return sorted(changes, key=lambda change: change.op)


def format_diff(changes: Sequence[Change]) -> str:
    breaking = [change for change in changes if change.breaking]
    compatible = [change for change in changes if not change.breaking]
    lines = [f"compatible  {change.op}: {change.description}" for change in compatible]
    lines += [f"BREAKING    {change.op}: {change.description}" for change in breaking]
    total = (
        f"{count(len(breaking), 'breaking change')}, {len(compatible):,} compatible."
    )
    return "\n".join([*lines, total])


def _public_ops(source: Source) -> dict[str, protos.OpDef]:
    return {op.name: op for op in source.op_defs if not op.name.startswith("_")}


def _compare_op_defs(
    old: Source, before: protos.OpDef, new: Source, after: protos.OpDef
) -> list[tuple[bool, str]]:
    try:
        found = list(compare(old.parse(before), new.parse(after)))
    except UnknownDTypeError:
        return [(BREAKING, "changed, but has a dtype that genop cannot judge")]
    return [*found, *_compare_other_fields(before, after)]


def _compare_other_fields(
    old: protos.OpDef, new: protos.OpDef
) -> Iterator[tuple[bool, str]]:
    """Yield the changes to the fields of an OpDef that the model leaves out."""
    for before, after in _pairs_by_name(old.attr, new.attr):
        if before.type == after.type:
            for breaking, text in _compare_attr_values(before, after):
                yield breaking, f"attr {before.name} {text}"
    for side in "input", "output":
        args = (getattr(op, f"{side}_arg") for op in (old, new))
        for before, after in _pairs_by_name(*args):
            if abs(before.type - after.type) == REF_OFFSET:
                yield BREAKING, f"{side} {before.name} changed to or from a ref dtype"
            for hint in "handle_data", "experimental_full_type":
                if getattr(before, hint) != getattr(after, hint):
                    yield COMPATIBLE, f"{side} {before.name} changed its {hint}"


def _compare_attr_values(
    old: protos.OpDef.AttrDef, new: protos.OpDef.AttrDef
) -> Iterator[tuple[bool, str]]:
    before, after = (set(attr.allowed_values.list.type) for attr in (old, new))
    if before and after:
        # The model reports a dtype that comes or goes in both its forms.
        was, now = ({c % REF_OFFSET for c in each} for each in (before, after))
        modelled = (was ^ now) & BY_CODE.keys()
        for breaking, verb, codes in (
            (BREAKING, "no longer allows", before - after),
            (COMPATIBLE, "now also allows", after - before),
        ):
            rest = sorted(c for c in codes if c % REF_OFFSET not in modelled)
            if rest:
                yield breaking, f"{verb} the ref or unknown dtypes numbered {rest}"
    if old.type in _OMITTED and all(a.HasField("default_value") for a in (old, new)):
        defaults = old.default_value, new.default_value
        first, second = (d.SerializeToString(deterministic=True) for d in defaults)
        names = [attr_value(default) or [] for default in defaults]
        if names[0] and names[0] == names[1] and first != second:
            yield BREAKING, f"default {names[0]!r} changed its {_OMITTED[old.type]}"


def _pairs_by_name(
    old: Sequence[Member], new: Sequence[Member]
) -> list[tuple[Member, Member]]:
    by_name = {member.name: member for member in new}
    return [(member, by_name[member.name]) for member in old if member.name in by_name]


def compare(old: Op, new: Op) -> Iterator[tuple[bool, str]]:
    for attr in old.attrs:
        if attr.name not in new.attr:
            yield BREAKING, f"attr {attr.name} removed"
        else:
            for breaking, text in _compare_attrs(attr, new.attr[attr.name]):
                yield breaking, f"attr {attr.name} {text}"
    added = {attr.name: attr for attr in new.attrs if attr.name not in old.attr}
    for attr in added.values():
        if not attr.has_default:
            yield BREAKING, f"attr {attr.name} added without a default"
        else:
            yield COMPATIBLE, f"attr {attr.name} added with default {attr.default!r}"
    yield from _compare_args("input", old.inputs, new.inputs, added)
    yield from _compare_args("output", old.outputs, new.outputs, added)
    if new.deprecation and not old.deprecation:
        yield COMPATIBLE, f"deprecated: {new.deprecation}"
    elif old.deprecation and not new.deprecation:
        yield COMPATIBLE, "is no longer deprecated"
    elif (was := old.deprecation_version or 0) != (now := new.deprecation_version or 0):
        yield now < was, f"removal moved from GraphDef version {was} to {now}"
    order = [
        [a for a in op.attr if a in old.attr and a in new.attr] for op in (old, new)
    ]
    if order[0] != order[1]:
        yield COMPATIBLE, f"attrs reordered to ({', '.join(order[1])})"
    if old.is_stateful != new.is_stateful:
        yield COMPATIBLE, f"is now {'stateful' if new.is_stateful else 'stateless'}"
    if lost := [n for n in old.control_outputs if n not in new.control_outputs]:
        yield BREAKING, f"control outputs {lost} removed"
    elif old.control_outputs != new.control_outputs:
        yield COMPATIBLE, "control outputs changed"
    for flag in _FLAGS:
        if (value := getattr(new, flag)) != getattr(old, flag):
            breaking = flag == "allows_uninitialized_input" and not value
            yield breaking, f"{flag} is now {value}"


def _compare_attrs(old: Attr, new: Attr) -> Iterator[tuple[bool, str]]:
    if old.kind != new.kind:
        yield BREAKING, f"changed from {old.kind} to {new.kind}"
        return
    lost = [value for value in old.allowed if value not in new.allowed]
    gained = [value for value in new.allowed if value not in old.allowed]
    if gained and not old.allowed:
        yield BREAKING, f"now allows only {gained}"
    elif lost and not new.allowed:
        yield COMPATIBLE, "now allows any value"
    else:
        if lost:
            yield BREAKING, f"no longer allows {lost}"
        if gained:
            yield COMPATIBLE, f"now also allows {gained}"
    if _minimum(old) != _minimum(new):
        text = f"minimum changed from {old.minimum} to {new.minimum}"
        yield _minimum(new) > _minimum(old), text
    # Saved graphs omit attrs at their default. repr, so that NaN equals itself.
    if old.has_default and not new.has_default:
        yield BREAKING, "lost its default"
    elif new.has_default and not old.has_default:
        yield COMPATIBLE, f"gained the default {new.default!r}"
    elif old.has_default and repr(old.default) != repr(new.default):
        yield BREAKING, f"default changed from {old.default!r} to {new.default!r}"


def _minimum(attr: Attr) -> float:
    if attr.minimum is None:
        return 0 if attr.is_list else float("-inf")
    return attr.minimum


def _compare_args(
    what: str, old: Sequence[Arg], new: Sequence[Arg], added: dict[str, Attr]
) -> Iterator[tuple[bool, str]]:
    before, after = _flat_args(old, {}), _flat_args(new, added)
    types = [", ".join(arg.type for arg in args) for args in (before, after)]
    if types[0] != types[1]:
        yield BREAKING, f"{what}s changed from ({types[0]}) to ({types[1]})"
        return
    for first, second in dict.fromkeys(zip(before, after, strict=True)):
        if first.is_ref != second.is_ref:
            # A ref can feed a plain input, but a plain tensor cannot feed a ref one.
            state = "now" if second.is_ref else "no longer"
            breaking = second.is_ref == (what == "input")
            yield breaking, f"{what} {second.name} is {state} a ref"
        if first.name != second.name:
            # Function bodies refer to outputs, though not inputs, by name.
            yield what == "output", f"{what} {first.name} renamed to {second.name}"


def _flat_args(args: Sequence[Arg], added: dict[str, Attr]) -> list[_FlatArg]:
    """Return the args as an old node has them, with each added attr at its default."""
    defaults = {name: a.default for name, a in added.items() if a.has_default}
    flat = []
    for arg in args:
        if isinstance(listed := defaults.get(arg.type_list_attr), tuple):
            types = list(map(str, listed))
        else:
            named = arg.type_list_attr or defaults.get(arg.type_attr, arg.type_attr)
            types = [str(arg.dtype or named)]
        length = defaults.get(arg.number_attr)
        if isinstance(length, int) and 0 <= length <= _MAX_EXPANDED:
            types *= length
        elif arg.number_attr:
            types = [f"{arg.number_attr} * {types[0]}"]
        flat += [_FlatArg(each, arg.name, arg.is_ref) for each in types]
    return flat
