"""A TF_Graph: adding nodes and reading them back."""

import threading
from collections.abc import Iterable, Sequence
from typing import NewType, Protocol, TypeAlias

from ..base.extension import with_c_implementation
from .api import NULL, CData, c_string, ffi, lib, text
from .calls import checked, new_status, serialized, status_error
from .ownership import CWrapper, deleter, own

Node = NewType("Node", object)
"""A TF_Operation, valid for as long as its graph lives."""
Output: TypeAlias = tuple[Node, int]
EncodedAttr: TypeAlias = tuple[bytes, bytes]
"""An attr's name and its serialized value."""


class Operand(Protocol):
    output: Output


class CGraph(CWrapper):
    def __init__(self) -> None:
        self.pointer = own(lib.TF_NewGraph, deleter(lib.TF_DeleteGraph))
        lib.TF_SetRequireShapeInferenceFns(self.pointer, False)  # As Python does.
        self.lock = threading.RLock()
        """Held to add nodes and to walk edges, which the C API does without a lock."""
        self._status = new_status()
        self.next_suffix: dict[bytes, int] = {}

    def fresh_name(self, base: bytes) -> bytes:
        """Return an unused node name. Hold the lock until the node is added."""
        suffix = self.next_suffix.get(base, 0)
        name = b"%b_%d" % (base, suffix) if suffix else base
        while lib.TF_GraphOperationByName(self.pointer, name):
            suffix += 1
            name = b"%b_%d" % (base, suffix)
        if suffix:
            self.next_suffix[base] = suffix + 1
        return name

    def add_node(
        self,
        op_type: bytes,
        name: bytes,
        inputs: Sequence[Output | list[Output]],
        attrs: Iterable[EncodedAttr],
        device: bytes,
        control_inputs: Iterable[Node],
        colocations: Iterable[Node],
    ) -> Node:
        """Add a node from validated arguments. The caller holds the lock."""
        status = self._status
        unfinished: list[CData] = []
        try:
            # See Note [Ownership under interrupts].
            unfinished += map(lib.TF_NewOperation, (self.pointer,), (op_type,), (name,))
            [description] = unfinished
            for source in inputs:
                if type(source) is list:
                    lib.TF_AddInputList(description, source, len(source))
                else:
                    lib.TF_AddInput(description, source)
            for attr, value in attrs:
                lib.TF_SetAttrValueProto(description, attr, value, len(value), status)
            if device:
                lib.TF_SetDevice(description, device)
            for other in control_inputs:
                lib.TF_AddControlInput(description, other)
            for other in colocations:
                lib.TF_ColocateWith(description, other)
            # Popped within the call, so that no interrupt finds it without an owner.
            finishing = map(list.pop, (unfinished,))
            node: Node = next(map(lib.TF_FinishOperation, finishing, (status,)))
        except BaseException:
            for description in unfinished:
                _abandon(description)
            raise
        if not node:
            self._status = new_status()
            raise status_error(status)
        return node

    def find(self, name: str) -> Node | None:
        return lib.TF_GraphOperationByName(self.pointer, c_string(name)) or None

    def nodes(self) -> list[Node]:
        position = ffi.new("size_t*")
        with self.lock:
            following = lib.TF_GraphNextOperation
            return list(iter(lambda: following(self.pointer, position), NULL))

    def to_bytes(self) -> bytes:
        return serialized(lib.TF_GraphToGraphDef, self.pointer)

    def inputs(self, node: Node) -> list[Output]:
        with self.lock:
            count = lib.TF_OperationNumInputs(node)
            sources = [lib.TF_OperationInput((node, index)) for index in range(count)]
        return [(source.oper, source.index) for source in sources]

    def consumers(self, output: Output) -> list[Node]:
        with self.lock:
            inputs = ffi.new("TF_Input[]", lib.TF_OperationOutputNumConsumers(output))
            lib.TF_OperationOutputConsumers(output, inputs, len(inputs))
        return [each.oper for each in inputs]

    def control_inputs(self, node: Node) -> list[Node]:
        return self._neighbours(
            node, lib.TF_OperationNumControlInputs, lib.TF_OperationGetControlInputs
        )

    def control_outputs(self, node: Node) -> list[Node]:
        return self._neighbours(
            node, lib.TF_OperationNumControlOutputs, lib.TF_OperationGetControlOutputs
        )

    def dims(self, output: Output) -> list[int] | None:
        with self.lock:
            rank = checked(lib.TF_GraphGetTensorNumDims, self.pointer, output)
            if rank < 0:
                return None
            dims = ffi.new("int64_t[]", rank)
            checked(lib.TF_GraphGetTensorShape, self.pointer, output, dims, rank)
        return list(dims)

    def set_dims(self, output: Output, dims: Sequence[int]) -> None:
        with self.lock:
            checked(lib.TF_GraphSetTensorShape, self.pointer, output, dims, len(dims))

    def _neighbours(self, node: Node, count: CData, fetch: CData) -> list[Node]:
        with self.lock:
            nodes = ffi.new("TF_Operation*[]", count(node))
            fetch(node, nodes, len(nodes))
        return list(nodes)


@with_c_implementation
def add_simple_node(
    graph: CGraph,
    op_type: bytes,
    base: bytes,
    operands: Sequence[Operand],
    attrs: tuple[EncodedAttr, ...],
    /,
) -> Node:
    """Add a node without list inputs or placement. The caller holds the lock."""
    inputs: list[Output] = []
    for operand in operands:
        inputs.append(operand.output)
    return graph.add_node(op_type, graph.fresh_name(base), inputs, attrs, b"", (), ())


def _abandon(description: CData) -> None:
    """Free a node's description, by making TF_FinishOperation fail on it."""
    for value in False, True:
        lib.TF_SetAttrBool(description, b"_abandoned", value)
    lib.TF_FinishOperation(description, new_status())


def name_of(node: Node) -> str:
    return text(lib.TF_OperationName(node))


def type_of(node: Node) -> str:
    return text(lib.TF_OperationOpType(node))


def device_of(node: Node) -> str:
    return text(lib.TF_OperationDevice(node))


def node_def_of(node: Node) -> bytes:
    return serialized(lib.TF_OperationToNodeDef, node)


def output_count(node: Node) -> int:
    return int(lib.TF_OperationNumOutputs(node))


def dtype_code(output: Output) -> int:
    return int(lib.TF_OperationOutputType(output))


def input_list_length(node: Node, arg: str) -> int:
    return int(checked(lib.TF_OperationInputListLength, node, c_string(arg)))


def output_list_length(node: Node, arg: str) -> int:
    return int(checked(lib.TF_OperationOutputListLength, node, c_string(arg)))
