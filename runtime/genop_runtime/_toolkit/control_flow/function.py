"""A function's definition, and finding and registering it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from ..._binding import Function, Operation, Tensor, protos
from ..._binding.base import dtypes
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import ArgumentTypeError
from ..._binding.graphs.state import GraphState
from ..._binding.protos.graph_defs import function_attrs
from ..c.tf_function import definitions
from ..support.markers import SAVED_GRADIENT
from ..support.ordering import topological_order


@dataclass(frozen=True)
class GraphFunction(Function):
    """A function that was traced, or that came with a GraphDef."""

    definition: bytes = field(repr=False, compare=False)
    """A serialized FunctionDef."""
    callees: Mapping[str, GraphFunction] = field(repr=False, compare=False)
    """The functions that the body calls, by name."""
    is_stateful: bool = field(repr=False, compare=False)
    """Whether a call has side effects, or depends on more than its arguments."""
    captures: Sequence[Tensor] = field(default=(), repr=False, compare=False)
    """The outer tensors that the body uses. The definition takes them last."""
    awaited: Sequence[Operation] = field(default=(), repr=False)
    """The outer operations that the body has control dependencies on."""
    cache: dict[type, Any] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """Forms derived from its definition, by class. For the runtime's own use."""
    uses_other_devices: bool = field(default=False, repr=False, compare=False)
    """Whether it or a callee places an op on a device other than the first CPU."""
    reads_named_files: bool = field(default=False, repr=False, compare=False)
    """Whether it reads a file that its arguments name, so that they must not fold."""
    is_worth_lowering: bool = field(default=False, repr=False, compare=False)
    """Whether it is faster lowered, even on one device."""
    _positions: frozenset[tuple[int, Tensor]] = field(init=False, repr=False)
    """The captures in a form that can be compared. See Note [Tensors as keys]."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "_positions", frozenset(enumerate(self.captures)))

    def check_call(
        self, attr: str, inputs: Sequence[object], outputs: Sequence[object]
    ) -> None:
        """Raise unless the dtypes match the op's attrs. Eagerly, a mismatch aborts."""
        if attr == "cond":  # One result, of any dtype.
            outputs = self.output_dtypes[:1] or (dtypes.bool,)
        if (self.input_dtypes, self.output_dtypes) != (tuple(inputs), tuple(outputs)):
            raise ArgumentTypeError(
                f"{attr}: expected a function from {list(inputs)} to {list(outputs)}, "
                f"got one from {list(self.input_dtypes)} to {list(self.output_dtypes)}"
            )

    def apply(self, *call: Any) -> Any:
        from .applying import apply  # It traces functions in turn.

        return apply(*call)


def register(
    function: GraphFunction,
    known: dict[str, Function],
    install: Callable[[bytes], None],
) -> None:
    """Install the function and its callees, unless they are `known`."""

    def is_new(each: GraphFunction) -> bool:
        return getattr(known.get(each.name), "definition", None) != each.definition

    for needed in topological_order(
        [function], lambda f: f.callees.values() if is_new(f) else ()
    ):
        if is_new(needed):
            install(needed.definition)  # Raises for a new body under a known name.
            known[needed.name] = needed


def find_function(state: GraphState, name: str) -> GraphFunction:
    """Return a graph's traced or imported function."""
    with state.lock:
        if name not in state.traced and name not in state.parsed:
            state.parsed = {**_parse_functions(definitions(state))}
        return cast(GraphFunction, state.traced.get(name) or state.parsed[name])


def _parse_functions(definitions: list[bytes]) -> dict[str, GraphFunction]:
    library, references = {}, []
    for definition in definitions:
        function_def = protos.parse("FunctionDef", definition)
        signature, nodes = function_def.signature, function_def.node_def
        inputs, outputs = (
            tuple(from_code(arg.type) for arg in args if arg.type)
            for args in (signature.input_arg, signature.output_arg)
        )
        callees: dict[str, GraphFunction] = {}  # Filled last, for recursive functions.
        names = [name for node in nodes for name in (node.op, *function_attrs(node))]
        saved = (n.attr[SAVED_GRADIENT] for n in nodes if SAVED_GRADIENT in n.attr)
        names += (attr.s.decode() for attr in saved)
        references.append((callees, names))
        library[signature.name] = GraphFunction(
            signature.name, inputs, outputs, definition, callees, signature.is_stateful
        )
    for callees, names in references:
        callees.update((name, library[name]) for name in names if name in library)
    return library
