"""Alias analysis: which resources a handle may refer to, and a call may write."""

import re
from collections.abc import Hashable, Iterable

from ..._binding import Tensor
from ..._binding.base import dtypes
from ..._binding.base.traversal import reachable
from ..._binding.core.scope_stack import scope_stack
from ..._binding.core.tensor import is_same
from ..._binding.values.op_traits import ANONYMOUS
from .. import ops
from ..control_flow.tracing import BodyBackend
from ..support.op_kinds import CALL_DTYPE_ATTRS, READ_ONLY
from .call import Call
from .dataflow import DataflowBody, Resource

UNKNOWN = None
"""Stands for any resource."""

_NAME = re.compile(rb'ResourceHandle\(name="(.*?)", device=')


def resources(handle: Tensor) -> set[Hashable]:
    """Return a key for each resource that a handle may refer to."""
    found: set[Hashable] = set()
    for x in reachable([handle], _sources):
        if x.scope.backend.is_eager:
            found.update(_names(x) or [UNKNOWN])
        elif not _sources(x) and x.dtype is dtypes.resource:
            found.add(_key(x))
    return found


def may_alias(first: set[Hashable], second: set[Hashable]) -> bool:
    both = first and second
    return bool(both and (first & second or UNKNOWN in first or UNKNOWN in second))


def keys_of(call: Call, used: Iterable[Resource]) -> set[Hashable]:
    """Return the keys of some resources of a call's body."""
    each = (resources(call.inputs[r]) if isinstance(r, int) else [r] for r in used)
    return set().union(*each)


def written_by(call: Call) -> set[Hashable]:
    """Return the keys of the resources that a call may write."""
    takes_handles = any(x.dtype is dtypes.resource for x in call.inputs)
    if call.type in READ_ONLY or not (takes_handles or call.type in CALL_DTYPE_ATTRS):
        return set()
    return keys_of(call, DataflowBody.of_call(call).writes)


def _names(handles: Tensor) -> list[bytes]:
    """Return the names that eager handles have in their resource manager."""
    cpu = handles.scope.with_device("/cpu:0")
    # An op runs where its first resource is, and only the CPU has this kernel.
    first = ops.var_handle_op(cpu, dtypes.bool, [])
    text = ops.string_format(cpu, [first, handles], template="%s%s", summarize=-1)
    return _NAME.findall(text.numpy())[1:]


def _sources(x: Tensor) -> list[Tensor]:
    """Return the tensors that a graph's handle, or a list of handles, came from."""
    if x.scope.backend.is_eager:
        return []
    for scope in scope_stack():
        if isinstance(body := scope.backend, BodyBackend) and body.owner is x.owner:
            if outer := [y for y, inner in body.captures.items() if is_same(inner, x)]:
                return outer
    return [each for each in x.op.inputs if each.dtype.is_opaque]


def _key(handle: Tensor) -> Hashable:
    """Return the key of the resource that a graph's node creates."""
    attrs = handle.op.node_def.attr
    if handle.op.type in CALL_DTYPE_ATTRS:
        return UNKNOWN
    name = attrs["shared_name"].s if "shared_name" in attrs else b""
    return handle if name in (b"", ANONYMOUS) else name
