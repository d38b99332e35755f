"""Adding a node that calls functions, in the form in which TensorFlow runs it right."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import cast

from ..._binding.base import dtypes
from ..._binding.c.tf_graph import EncodedAttr, Node, Output, dtype_code, type_of
from ..._binding.core.arguments import flatten_operands
from ..._binding.core.backend import Placement
from ..._binding.core.graph_backend import GraphBackend, Inputs
from ..._binding.values.names import is_default_cpu
from ..._binding.values.op_traits import LOOPS, PLACEHOLDERS
from ..c.tf_function import add_function
from ..support.op_kinds import CALL_DTYPE_ATTRS, STATEFUL_VARIANTS
from .function import GraphFunction, register
from .lowering import may_have_gpu, request_lowering
from .tracing import BodyBackend


def add_node(
    backend: GraphBackend,
    placement: Placement,
    op_type: bytes,
    name: bytes,
    inputs: Inputs,
    attrs: Iterable[EncodedAttr],
    functions: Sequence[GraphFunction],
) -> Node:
    """Add a node under a name made from `name`, and register its functions."""
    state, add, is_lowered = backend.owner, backend.add, False
    with state.lock:
        state.uses_other_devices |= any(f.uses_other_devices for f in functions)
        state.uses_other_devices |= not is_default_cpu(placement.device.decode())
        is_faster = any(function.is_worth_lowering for function in functions)
        is_stateful = any(function.is_stateful for function in functions)
        if isinstance(backend, BodyBackend):
            # Only the graph that calls the body lowers and installs them.
            state.traced.update((function.name, function) for function in functions)
            backend.is_worth_lowering |= is_faster
            if is_stateful:
                add = backend.add_effect
        elif functions:
            if is_lowered := is_faster or state.uses_other_devices or may_have_gpu():
                attrs, functions = request_lowering(op_type, attrs, functions)
            for function in functions:
                register(function, state.traced, partial(add_function, state))
        reads_files = any(function.reads_named_files for function in functions)
        if op_type.decode() in CALL_DTYPE_ATTRS and reads_files:
            inputs = *inputs[:-1], _unfoldable(backend, inputs[-1])
        if op_type == b"MapDefun" and (is_stateful or reads_files):
            inputs = _unfoldable(backend, inputs[0]), inputs[1]  # No stateful variant.
        if (is_lowered or backend.depth) and op_type in (b"If", b"StatelessIf"):
            inputs = _scalar_bool(backend, cast(Output, inputs[0])), *inputs[1:]
            attrs = [attr for attr in attrs if attr[0] != b"Tcond"]
        op_type = _node_type(backend, op_type, inputs, is_stateful=is_stateful)
        name = state.fresh_name(placement.prefix + name)
        return add(placement, op_type, name, inputs, attrs)


def _unfoldable(backend: GraphBackend, arguments: object) -> list[Output]:
    return [*map(backend.unfoldable, cast(list[Output], arguments))]


def _node_type(
    backend: GraphBackend, op_type: bytes, inputs: Inputs, *, is_stateful: bool
) -> bytes:
    """Return `op_type`, or its stateful variant. See Note [Order of stateful ops].

    TensorFlow deduplicates and constant-folds stateless nodes, whatever their functions
    do. The first would drop a side effect, and folding a long loop overflows the stack.
    """
    if not (variant := STATEFUL_VARIANTS.get(op_type.decode())):
        return op_type
    sources = (type_of(node) for node, _ in flatten_operands(inputs))
    may_fold = backend.depth > 0 or not any(x in PLACEHOLDERS for x in sources)
    is_stateful |= variant in LOOPS and may_fold
    return variant.encode() if is_stateful else op_type


def _scalar_bool(backend: GraphBackend, x: Output) -> Output:
    """Convert an If's condition to the only kind that a lowered If accepts."""
    state = backend.owner
    if dtype_code(x) == dtypes.bool.code and state.dims(x) == []:
        return x
    name = state.fresh_name(b"ToBool")
    return state.add_node(b"ToBool", name, [x], (), b"/cpu:0", (), ()), 0
