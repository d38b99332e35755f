"""Reading and writing variables through nodes that a fed index selects among.

A session prepares each new set of fetches in time proportional to its graph, so a loop
with separate fetches for each variable of a large model would take minutes. Instead, a
group of variables shares one read and one write.

On a single device these are Case nodes, whose branches look a variable up by its name,
so an access takes constant time. With several devices only a handle says where its
variable is. Each then passes through a Switch, and an access runs its whole group.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..._binding import DType, Graph, Operation, Scope, Tensor, protos
from ..._binding.base import dtypes
from ..._binding.c.tf_graph import name_of
from ..._binding.core.graph import backend_of
from ..._binding.running.session import Session
from ..._binding.values.fields import AttrValue
from ..._binding.values.op_traits import LOWERING_ATTRS
from ..._binding.values.wire import integer
from .. import ops
from ..control_flow.call_nodes import add_node
from ..control_flow.calls import function
from ..control_flow.function import GraphFunction
from ..control_flow.function_bodies import call_attrs
from ..formats.meta_graphs import ACCESSORS, VariableSpec
from ..support.op_kinds import VARIABLES

TEMPLATE_PREFIX = "genop_access_"
_MAX_SWITCHES = 100
# Lowering would drop the attrs of the branches.
_UNLOWERED = LOWERING_ATTRS["Case"].encode(), integer(AttrValue.b, False)
_NAMING_ATTRS = {"container": "string", "shared_name": "string", "shape": "shape"}


class Accessor(NamedTuple):
    """The nodes for one variable. A run of `read` or `write` feeds `position`."""

    position: int
    selector: str
    """The placeholder for `position`."""
    value: str
    """The placeholder for the value that `write` assigns."""
    read: str
    write: str


_accessors = WeakKeyDictionary[Graph, tuple[dict[str, Accessor], ...]]()


def accessor_for(session: Session, handles: Mapping[str, Tensor], key: str) -> Accessor:
    """Return a variable's accessor. A new group also takes in the other `handles`."""
    graph, handle = session.graph, handles[key]
    one_device = len(session.devices()) == 1
    with backend_of(graph).owner.lock:
        known = _accessors.setdefault(graph, ({}, {}))[one_device]
        if handle.name not in known:
            dtype, _ = variable_spec(handle)
            rest = (x for x in handles.values() if x.name not in known)
            rest = (
                x for x in rest if x.dtype is handle.dtype and x.name != handle.name
            )
            alike = (x for x in rest if variable_spec(x)[0] is dtype)
            group = [handle, *islice(alike, None if one_device else _MAX_SWITCHES)]
            scope: Scope = Scope(graph).sub_scope(ACCESSORS)
            selector = ops.placeholder(scope, dtypes.int32, shape=[], name="position")
            value = ops.placeholder(scope, dtype, name="value")
            build = _build_cases if one_device else _build_switches
            nodes = selector.name, value.name, *build(scope, group, selector, value)
            known |= {x.name: Accessor._make([n, *nodes]) for n, x in enumerate(group)}
        return known[handle.name]


def variable_spec(handle: Tensor) -> VariableSpec:
    """Return a variable's dtype and shape. A ref variable's tensor is its value."""
    if handle.dtype is not dtypes.resource:
        return VariableSpec(handle.dtype, handle.shape)
    return VariableSpec(handle.op.attr("dtype"), handle.op.attr("shape"))


def read(scope: Scope, handle: Tensor, dtype: DType) -> Tensor:
    if handle.dtype is not dtypes.resource:
        return ops.identity(scope, handle)
    return ops.read_variable_op(scope, handle, dtype)


def assign(scope: Scope, handle: Tensor, value: Tensor) -> Operation:
    if handle.dtype is not dtypes.resource:
        return ops.assign(scope, handle, value, validate_shape=False).op
    return ops.assign_variable_op(scope, handle, value)


def _build_switches(
    scope: Scope, handles: Sequence[Tensor], selector: Tensor, value: Tensor
) -> tuple[str, str]:
    """Add a Switch for each variable. Return the names of the read and the write."""
    handles = [_without_waits(scope, handle) for handle in handles]
    positions = np.arange(len(handles), dtype=np.int32)
    choices = ops.unpack(scope, ops.equal(scope, selector, positions), len(handles))
    pairs = zip(handles, choices)
    if handles[0].dtype is dtypes.resource:
        selected = [ops.switch(scope, *pair).output_true for pair in pairs]
    else:
        selected = [ops.ref_switch(scope, *pair).output_true for pair in pairs]
    merged, _ = ops.merge(scope, [read(scope, x, value.dtype) for x in selected])
    writes = [assign(scope, handle, value) for handle in selected]
    return merged.name, ops.no_op(scope.with_control_dependencies(*writes)).name


def _without_waits(scope: Scope, handle: Tensor) -> Tensor:
    """Return a handle of the same variable that runs no control input."""
    if not (node := handle.op).control_inputs:
        return handle
    attrs = {key: node.attr(key) for key in ("dtype", *_NAMING_ATTRS)}
    scope = scope.with_device(node.device).colocated_with(node)
    if handle.dtype is dtypes.resource:
        return ops.var_handle_op(scope, **attrs)
    attrs["shared_name"] = attrs["shared_name"] or node.name
    return ops.variable_v2(scope, **attrs)


def _build_cases(
    scope: Scope, handles: Sequence[Tensor], selector: Tensor, value: Tensor
) -> Iterator[str]:
    """Add a Case that reads and one that writes, and yield their names."""
    dtype, is_ref = value.dtype, handles[0].dtype is not dtypes.resource
    op = ops.variable_v2 if is_ref else ops.var_handle_op
    variable = partial(op, dtype=dtype, shape=None)
    reader = function(lambda s: read(s, variable(s), dtype), [])
    writer = function(lambda s, x: assign(s, variable(s), x), [dtype])
    backend, nodes = backend_of(scope.graph), [x.op.node_def for x in handles]
    for node in (node for node in nodes if is_ref and not node.attr["shared_name"].s):
        node.attr["shared_name"].s = node.name.encode()
    attrs = [{key: node.attr[key] for key in _NAMING_ATTRS} for node in nodes]
    for f, inputs in (_template(reader), []), (_template(writer), [value.output]):
        branches = [protos.new("NameAttrList", name=f.name, attr=x) for x in attrs]
        listed = protos.new("AttrValue", list={"func": branches}).SerializeToString()
        results = call_attrs(f)["Tout"].SerializeToString()
        encoded = (b"branches", listed), (b"Tout", results), _UNLOWERED
        edges = selector.output, inputs
        yield name_of(
            add_node(backend, scope.placement, b"Case", b"Case", edges, encoded, [f])
        )


def _template(traced: GraphFunction) -> GraphFunction:
    """Return a copy of a function in which each caller's attrs name the variable."""
    definition = protos.parse("FunctionDef", traced.definition)
    definition.signature.name = name = TEMPLATE_PREFIX + traced.name
    [variable] = (node for node in definition.node_def if node.op in VARIABLES)
    for key, kind in _NAMING_ATTRS.items():
        definition.signature.attr.add(name=key, type=kind)
        variable.attr[key].placeholder = key
    return replace(traced, name=name, definition=definition.SerializeToString())
