"""What a call does, op by op, and whether doing that again would give the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .. import dtypes, protos
from .._core.call import Call
from .._core.function import Function
from .._core.tensor import Tensor
from .._values.facts import BRANCHES, CALLS, LOOPS, facts
from .._values.traversal import closure, sources_first
from ..dtypes import DType
from ..errors import UnimplementedError
from ..protos.graphs import data_inputs, functions_in, output_groups, source_node
from ..registry import op_def
from .registry import OVERRIDE


@dataclass(frozen=True, eq=False)
class Value:
    """An argument of a listing, or an output of one of its steps."""

    dtype: DType
    step: Step | None = None
    index: int = 0

    @property
    def is_handle(self) -> bool:
        return self.dtype is dtypes.resource


@dataclass(frozen=True, eq=False)
class Step:
    type: str
    attrs: Mapping[str, protos.AttrValue]
    inputs: Sequence[Value]
    find_function: Callable[[str], Function]

    @cached_property
    def functions(self) -> list[Function]:
        names = (a.name for a in op_def(self.type).attr if a.name in self.attrs)
        called = functions_in(self.attrs[name] for name in names)
        return list(map(self.find_function, called))

    @cached_property
    def blocks(self) -> list[Listing]:
        """The branches to choose from, or a loop's cond and body."""
        is_control_flow = self.type in BRANCHES + LOOPS
        return list(map(Listing.of_function, self.functions)) if is_control_flow else []

    @property
    def passed(self) -> Sequence[Value]:
        """The arguments of its blocks."""
        return self.inputs[self.type in BRANCHES :]

    def handles(self, chosen: Callable[[Listing], Iterable[int]]) -> list[Value]:
        """The handles that it takes, or with blocks, those that they choose."""
        if self.blocks:
            return [self.passed[i] for block in self.blocks for i in chosen(block)]
        return [x for x in self.inputs if x.is_handle]


class Listing:
    """Straight-line code: calls are written out, and a copy of a value is the value."""

    def __init__(self, input_dtypes: Iterable[DType]) -> None:
        self.arguments = [Value(dtype, index=i) for i, dtype in enumerate(input_dtypes)]
        self.steps: list[Step] = []
        self.results: list[Value] = []

    @classmethod
    def of_function(cls, function: Function) -> Listing:
        listing = cls(function.input_dtypes)
        listing.results = listing._write_out(function, listing.arguments)
        return listing

    @classmethod
    def of_call(cls, call: Call) -> Listing:
        listing = cls(x.dtype for x in call.inputs)
        step = Step(call.type, call.attrs, listing.arguments, call.find_function)
        listing.results = listing._add(step, [y.dtype.code for y in call.outputs])
        return listing

    def steps_for(self, results: Iterable[Value]) -> list[Step]:
        """What computes `results`, in order. Steps that only have effects are not."""
        needed = closure(_makers(results), lambda step: _makers(step.inputs))
        return [step for step in self.steps if step in needed]

    def read_for(self, results: Iterable[Value]) -> set[int]:
        """The arguments whose resources `results` depend on.

        Raises UnimplementedError if they depend on any other state.
        """
        handles = []
        for step in self.steps_for(results):
            if not step.blocks and not facts(step.type).only_reads:
                stateful = (function.is_stateful for function in step.functions)
                if op_def(step.type).is_stateful or any(stateful):
                    raise UnimplementedError(
                        f"its body must be computed again, and {step.type} would not "
                        "give the same: move that op out, and pass its result in"
                    )
            handles += step.handles(lambda block: block.read)
        return _origins(handles)

    @cached_property
    def read(self) -> set[int]:
        return self.read_for(self.results)

    @cached_property
    def changed(self) -> set[int]:
        """The arguments whose resources it may change."""
        writers = (step for step in self.steps if not facts(step.type).only_reads)
        return _origins(
            x for step in writers for x in step.handles(lambda b: b.changed)
        )

    @cached_property
    def variables(self) -> dict[int, DType]:
        """The arguments that it reads as variables, with the dtypes of their values."""
        read = [
            (step.passed[i], dtype)
            for step in self.steps
            for block in step.blocks
            for i, dtype in block.variables.items()
        ] + [
            (step.inputs[0], dtypes.from_code(step.attrs["dtype"].type))
            for step in self.steps
            if facts(step.type).only_reads and "dtype" in step.attrs
        ]
        return {i: dtype for handle, dtype in read for i in _origins([handle])}

    @cached_property
    def varying(self) -> list[int]:
        """As a loop's body, the arguments that it does not just give back."""
        return [i for i, x in enumerate(self.arguments) if self.results[i] is not x]

    def _write_out(self, function: Function, inputs: Sequence[Value]) -> list[Value]:
        definition = protos.parse("FunctionDef", function.definition)
        signature = definition.signature
        nodes = {node.name: node for node in definition.node_def}
        values = {arg.name: x for arg, x in zip(signature.input_arg, inputs)}

        def sources(name: str) -> list[str]:  # An input reads "node:output:index".
            return [source_node(x) for x in data_inputs(nodes[name]) if ":" in x]

        for name in sources_first(nodes, sources):
            node, operands = nodes[name], [values[x] for x in data_inputs(nodes[name])]
            groups = output_groups(node, op_def(node.op))
            names = [f"{name}:{k}:{i}" for k in groups for i in range(len(groups[k]))]
            step = Step(node.op, node.attr, operands, function.callees.__getitem__)
            codes = [code for group in groups.values() for code in group]
            values.update(zip(names, self._add(step, codes)))
        return [values[definition.ret[arg.name]] for arg in signature.output_arg]

    def _add(self, step: Step, codes: Sequence[int]) -> list[Value]:
        if step.type in CALLS:
            return self._write_out(step.functions[0], step.inputs)
        if facts(step.type).is_copy and OVERRIDE not in step.attrs:
            return list(step.inputs)
        self.steps.append(step)
        outputs = [Value(dtypes.from_code(c), step, i) for i, c in enumerate(codes)]
        if step.type in LOOPS:
            varying = set(step.blocks[1].varying)
            return [
                y if y.index in varying else x for x, y in zip(step.inputs, outputs)
            ]
        return outputs


def changed_by(call: Call) -> set[Tensor]:
    """The handles of the resources that a call may change."""
    if not any(x.dtype is dtypes.resource for x in call.inputs):
        return set()
    return {call.inputs[i] for i in Listing.of_call(call).changed}


def _makers(values: Iterable[Value]) -> list[Step]:
    return [value.step for value in values if value.step]


def _origins(handles: Iterable[Value]) -> set[int]:
    """The arguments that these handles may be."""

    def sources(handle: Value) -> list[Value]:
        return [x for x in handle.step.inputs if x.is_handle] if handle.step else []

    return {x.index for x in closure(list(handles), sources) if not x.step}
