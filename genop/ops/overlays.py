"""ApiDef overlays, merged as TensorFlow's ApiDefMap merges them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from genop_runtime._binding import protos

from ..files import walk
from ..messages import GenopError, note
from . import proto_files
from .model import Arg, Attr, Endpoint, Op, Value
from .parse import UnknownDTypeError, check_names, parse_default

Member = TypeVar("Member", Arg, Attr)

_RAW_OPS = Path(__file__).with_name("raw_ops.pbtxt")
_VISIBILITY = {1: "VISIBLE", 2: "SKIP", 3: "HIDDEN"}
_ENDPOINT = re.compile(r"[A-Za-z][A-Za-z0-9_.>]*")


class Overlays:
    """The ApiDefs to apply: tf.raw_ops's renames, then the user's. The later wins."""

    def __init__(self, paths: Sequence[Path] = ()) -> None:
        self._by_op: dict[str, list[tuple[Path, protos.ApiDef]]] = defaultdict(list)
        for path in (_RAW_OPS, *_files(paths)):
            for api_def in proto_files.read_message(path, protos.ApiDefs).op:
                if not api_def.graph_op_name:
                    raise GenopError(f"{path}: an op has no graph_op_name")
                self._by_op[api_def.graph_op_name].append((path, api_def))
        self.op_names = {
            name
            for name, layers in self._by_op.items()
            if layers[-1][0] is not _RAW_OPS
        }
        """The ops that the given overlays mention."""

    def apply(self, op: Op) -> Op:
        for path, api_def in self._by_op.get(op.name, ()):
            try:
                op = merge(op, api_def)
            except GenopError as error:
                if path is not _RAW_OPS:  # A user's own Sum need not be TensorFlow's.
                    raise GenopError(f"{path}: op {op.name!r}: {error}") from None
        return op


def raw_ops_names(op_type: str) -> dict[str, str]:
    """Return tf.raw_ops's name for each input and attr that it renames."""
    if not (api_def := _raw_ops().get(op_type)):
        return {}
    names = {arg.name: arg.rename_to for arg in api_def.in_arg}
    return names | {
        attr.name: attr.rename_to for attr in api_def.attr if attr.rename_to
    }


@cache
def _raw_ops() -> dict[str, protos.ApiDef]:
    api_defs = proto_files.read_message(_RAW_OPS, protos.ApiDefs).op
    return {api_def.graph_op_name: api_def for api_def in api_defs}


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = [
            file
            for file in walk(path, hidden=False)
            if file.suffix.lower() in proto_files.TEXT_SUFFIXES
        ]
        if not found:
            raise GenopError(
                f"{path} holds no {', '.join(proto_files.TEXT_SUFFIXES)} file"
            )
        yield from found


def merge(op: Op, api_def: protos.ApiDef) -> Op:
    order = tuple(api_def.arg_order)
    if order and sorted(order) != sorted(arg.name for arg in op.inputs):
        raise GenopError("arg_order must name each input once")
    description = api_def.description or op.description
    parts = api_def.description_prefix, description, api_def.description_suffix
    deprecation = api_def.deprecation_message
    if api_def.deprecation_version and not deprecation:
        deprecation = f"Deprecated since version {api_def.deprecation_version}."
    merged = replace(
        op,
        summary=api_def.summary or op.summary,
        description="\n".join(filter(None, parts)),
        inputs=_merge_members(op.inputs, api_def.in_arg, "input"),
        outputs=_merge_members(op.outputs, api_def.out_arg, "output"),
        attrs=_merge_attrs(op.attrs, api_def.attr),
        deprecation=deprecation or op.deprecation,
        deprecation_explanation=deprecation or op.deprecation_explanation,
        visibility=_VISIBILITY.get(api_def.visibility, op.visibility),
        endpoints=tuple(map(_endpoint, api_def.endpoint)) or op.endpoints,
        arg_order=order or op.arg_order,
    )
    for change in api_def.attr:
        attr = op.attr[change.name]
        if change.HasField("default_value") and attr not in op.explicit_attrs:
            note(f"{op.name} infers {attr.name}, so an ApiDef's default has no effect.")
    check_names(member.api_name for member in merged.members)
    check_names(arg.api_name for arg in merged.outputs)
    return merged


def _merge_members(
    members: tuple[Member, ...],
    changes: Iterable[protos.ApiDef.Arg | protos.ApiDef.Attr],
    what: str,
) -> tuple[Member, ...]:
    merged = {member.name: member for member in members}
    for change in changes:
        if not (member := merged.get(change.name)):
            raise GenopError(f"it has no {what} {change.name!r}")
        merged[change.name] = replace(
            member,
            api_name=change.rename_to or member.api_name,
            description=change.description or member.description,
        )
    return tuple(merged.values())


def _merge_attrs(
    attrs: tuple[Attr, ...], changes: Sequence[protos.ApiDef.Attr]
) -> tuple[Attr, ...]:
    given = {c.name: c.default_value for c in changes if c.HasField("default_value")}
    return tuple(
        replace(a, api_default=_default(a, given[a.name])) if a.name in given else a
        for a in _merge_members(attrs, changes, "attr")
    )


def _default(attr: Attr, value: protos.AttrValue) -> Value:
    try:
        if attr.element == "func":
            raise GenopError("an overlay cannot give a function a default")
        return parse_default(value, attr.element, attr.is_list, attr.allowed)
    except (GenopError, UnknownDTypeError) as error:
        raise GenopError(
            f"attr {attr.name!r}: {str(error) or 'unknown dtype'}"
        ) from None


def _endpoint(endpoint: protos.ApiDef.Endpoint) -> Endpoint:
    if not _ENDPOINT.fullmatch(endpoint.name):
        raise GenopError(f"{endpoint.name!r} is not a valid name for an endpoint")
    version = endpoint.deprecation_version if endpoint.deprecation_version > 0 else None
    return Endpoint(endpoint.name, endpoint.deprecated or bool(version), version)
