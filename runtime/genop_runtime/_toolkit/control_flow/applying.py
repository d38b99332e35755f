"""Applying an op that has function attrs, for `Scope.apply`."""

from collections.abc import Sequence
from typing import Any, cast

from ..._binding import Scope
from ..._binding.base import dtypes
from ..._binding.core.arguments import Operands, flatten_operands
from ..._binding.core.graph_backend import GraphBackend, outputs_of
from ..._binding.op_defs.attrs import as_list
from ..._binding.op_defs.op import AnyOp, Plan
from ..._binding.running.eager_backend import EagerBackend
from ..._binding.values.names import is_default_cpu
from ..._binding.values.op_traits import CALLS, LOWERING_ATTRS
from ..support.op_kinds import CALL_DTYPE_ATTRS
from . import closures
from .call_nodes import add_node
from .calls import call, function
from .function import GraphFunction, register
from .loops import for_loop
from .lowering import request_lowering


def apply(
    scope: Scope,
    op: AnyOp,
    plan: Plan,
    name: str | None,
    operands: Operands,
    attrs: Sequence[object],
) -> object:
    backend, functions = scope.backend, cast(list[GraphFunction], plan.functions)
    _check_dtypes(op, plan)
    if op.type == "For":
        return for_loop(scope, name, operands, functions[0])
    if any(each.captures or each.awaited for each in functions):
        return closures.apply(scope, op, name, operands, attrs)
    label = op.c_type if name is None else name.encode()
    if isinstance(backend, GraphBackend):
        node = op.c_type, label, outputs_of(operands), plan.encoded_attrs
        return backend.results(
            scope, op, plan, add_node(backend, scope.placement, *node, functions)
        )
    assert isinstance(backend, EagerBackend)
    device = scope.placement.device.decode()
    if _may_use_other_devices(backend, device, functions, operands):
        # Only a function's nodes are lowered. See Note [Lowering control flow].
        # On the CPU, a call's kernel places the function's ops itself.
        if op.type in LOWERING_ATTRS and not (
            op.type in CALLS and is_default_cpu(device)
        ):
            outer = function(
                lambda s: s.with_device(device).apply(op, name, operands, attrs), []
            )
            for result in (results := call(scope.with_device(""), outer, [])):
                result.scope = scope
            return results
        key = op.c_type, plan.encoded_attrs
        lowered = functions[0].cache.setdefault(Plan, {})
        lowered[key] = lowered.get(key) or request_lowering(*key, functions)
        plan.encoded_attrs, functions[:] = lowered[key]
    for each in functions:
        register(each, backend.functions, backend.owner.add_function)
    return backend.execute(scope, op, plan, label, cast(Any, operands))


def _check_dtypes(op: AnyOp, plan: Plan) -> None:
    """Raise unless each function fits the op's attrs. Eagerly, a mismatch aborts."""
    if not (names := CALL_DTYPE_ATTRS.get(op.type)):
        return
    expected = [as_list(plan.attrs[name]) for name in names]
    for attr in (attr for attr in op.explicit if attr.element == "func"):
        value = plan.attrs[attr.name]
        for each in as_list(value) if attr.is_list else [value]:
            cast(GraphFunction, each).check_call(attr.name, *expected)


def _may_use_other_devices(
    backend: EagerBackend,
    device: str,
    functions: Sequence[GraphFunction],
    operands: Operands,
) -> bool:
    if len(types := backend.owner.device_types) == 1:
        return False
    handles = (x for x in flatten_operands(operands) if x.dtype is dtypes.resource)
    devices = device, *(x.device for x in handles)
    is_placed = any(each.uses_other_devices for each in functions)
    return is_placed or "GPU" in types or not all(map(is_default_cpu, devices))
