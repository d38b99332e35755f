"""Graph, and the Operation and Tensor views that keep it alive."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, NoReturn

from typing_extensions import TypeVar

from . import _importing, dtypes, protos
from ._attrs import as_list
from ._capi import (
    NULL,
    CData,
    Handle,
    View,
    c_string,
    checked,
    ffi,
    lib,
    new_status,
    owned,
    serialized,
    text,
)
from ._editing import GraphEditor
from ._functions import Function
from ._names import split_tensor_name
from ._shapes import Shape, ShapeLike, from_dims, to_dims
from .dtypes import DType
from .errors import (
    ArgumentTypeError,
    Error,
    InvalidArgumentError,
    NameNotFoundError,
)
from .protos.values import attr_value

T = TypeVar("T", bound=DType, default=Any)


class Graph(Handle):
    """A computation: operations joined by tensors. It can grow but never shrink."""

    _foreign_hint = ""
    """How to get at a tensor of another graph, where there is a way."""
    _is_function = False

    def __init__(self) -> None:
        self._c = owned(lib.TF_NewGraph(), lib.TF_DeleteGraph)
        # Held to add nodes and to walk edges, which the C API does without a lock.
        self._lock = threading.RLock()
        self._status = new_status()
        self._next_suffix: dict[bytes, int] = {}
        self._prefixes: dict[str, int] = {}
        self._functions: dict[str, Function | None] = {}  # None: imported.
        self._shape_revision = 0

    @staticmethod
    def from_bytes(data: bytes) -> Graph:
        """The graph that a serialized GraphDef describes."""
        graph = Graph()
        graph.import_graph_def(data)
        return graph

    def to_bytes(self) -> bytes:
        """The graph as a serialized GraphDef."""
        return serialized(lib.TF_GraphToGraphDef, self._c)

    def edit(self) -> GraphEditor[Graph]:
        """An editable copy, whose `build()` gives a new graph."""
        return GraphEditor(self.to_bytes(), Graph.from_bytes)

    def import_graph_def(
        self,
        data: bytes,
        *,
        prefix: str = "",
        input_map: Mapping[str, Tensor] | None = None,
        control_map: Mapping[str, Operation] | None = None,
        control_dependencies: Sequence[Operation] = (),
        return_tensors: Sequence[str] = (),
        return_operations: Sequence[str] = (),
    ) -> Imported:
        """Add the nodes of a serialized GraphDef: all of them or, on failure, none.

        Args:
            prefix: Put before each imported name, with a slash.
            input_map: Tensors of this graph to use in place of imported ones.
            control_map: Operations to use in place of imported control inputs.
            control_dependencies: Operations that all imported ones wait for.
            return_tensors: Names in the GraphDef of tensors to return.
            return_operations: Names in the GraphDef of operations to return.
        """
        graph_def = protos.parse("GraphDef", data)
        with self._lock:
            functions = _importing.validate(graph_def, self._functions)
            results = _importing.import_graph_def(
                self._c,
                graph_def,
                prefix,
                {k: self._own_tensor(v)._c for k, v in (input_map or {}).items()},
                {k: self._own_operation(v)._c for k, v in (control_map or {}).items()},
                [self._own_operation(op)._c for op in as_list(control_dependencies)],
                as_list(return_tensors),
                as_list(return_operations),
            )
            self._functions = dict.fromkeys(functions) | self._functions
        return Imported(
            [self._tensor_at(*output) for output in results.outputs],
            [Operation(self, pointer) for pointer in results.operations],
            results.unused_mappings,
        )

    def __getitem__(self, name: str) -> Operation:
        if not (pointer := lib.TF_GraphOperationByName(self._c, c_string(name))):
            raise NameNotFoundError(f"the graph has no operation {name!r}")
        return Operation(self, pointer)

    def tensor(self, name: str) -> Tensor:
        """The tensor called `"op:1"`; a bare `"op"` means its first output."""
        op_name, index = split_tensor_name(name)
        pointer = self[op_name]._c
        if index >= (count := lib.TF_OperationNumOutputs(pointer)):
            raise NameNotFoundError(
                f"the graph has no tensor {name!r}: {op_name!r} has {count} outputs"
            )
        return self._tensor_at(pointer, index)

    def __contains__(self, item: object) -> bool:
        if isinstance(item, Operation):
            return item._owner is self
        return bool(lib.TF_GraphOperationByName(self._c, c_string(item)))

    def __iter__(self) -> Iterator[Operation]:
        """The operations that the graph has now."""
        position = ffi.new("size_t*")
        with self._lock:
            pointers = iter(lambda: lib.TF_GraphNextOperation(self._c, position), NULL)
            return iter([Operation(self, pointer) for pointer in pointers])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Graph of {len(self)} operations>"

    def _tensor_at(self, pointer: CData, index: int) -> Tensor:
        code = lib.TF_OperationOutputType((pointer, index))
        return Tensor(self, (pointer, index), dtypes.from_code(code))

    def _own_tensor(self, tensor: object) -> Tensor:
        """Check ownership: TensorFlow would take a local namesake for a stranger."""
        if not isinstance(tensor, Tensor):
            raise ArgumentTypeError(f"expected a Tensor, got {tensor!r}")
        if tensor._owner is not self:
            self._refuse(tensor)
        return tensor

    def _own_operation(self, operation: object) -> Operation:
        if isinstance(operation, Tensor):
            return self._own_tensor(operation).op
        if not isinstance(operation, Operation):
            raise ArgumentTypeError(f"expected an Operation, got {operation!r}")
        if operation._owner is not self:
            self._refuse(operation)
        return operation

    def _refuse(self, stranger: Tensor | Operation) -> NoReturn:
        if isinstance(stranger._owner, Graph):
            raise InvalidArgumentError(
                f"{stranger.name!r} belongs to another graph{self._foreign_hint}"
            )
        raise InvalidArgumentError(
            "an eager result cannot be used in a graph: pass a tensor's .numpy()"
        )

    def _fresh_name(self, base: bytes) -> bytes:
        """A name that no node has. The caller holds the lock until it is taken."""
        suffix = self._next_suffix.get(base, 0)
        name = b"%b_%d" % (base, suffix) if suffix else base
        while lib.TF_GraphOperationByName(self._c, name):
            suffix += 1
            name = b"%b_%d" % (base, suffix)
        if suffix:
            self._next_suffix[base] = suffix + 1
        return name

    def _fresh_prefix(self, base: str, *, vacant: bool = False) -> str:
        """A prefix not given out before; if `vacant`, also one that no node has."""
        with self._lock:
            names = [f"{op.name}/" for op in self] if vacant else []
            prefix, suffix = base, self._prefixes.get(base, 0)
            while prefix in self._prefixes or any(
                name.startswith(f"{prefix}/") for name in names
            ):
                suffix += 1
                prefix = f"{base}_{suffix}"
            self._prefixes[prefix] = 0
            if base in self._prefixes:
                self._prefixes[base] = suffix
            return prefix

    def _add_function(self, function: Function) -> None:
        with self._lock:
            for needed in (*function._callees, function):
                if needed.name not in self._functions:
                    checked(lib.TF_GraphCopyFunction, self._c, needed._c, NULL)
                self._functions[needed.name] = needed


class Imported(NamedTuple):
    """What `Graph.import_graph_def` was asked to return."""

    tensors: list[Tensor]
    operations: list[Operation]
    unused_mappings: list[str]
    """The keys of the maps that replaced nothing."""


class Operation(View):
    """A node of a graph."""

    __slots__ = ("_c", "_owner")

    def __init__(self, owner: Any, pointer: CData) -> None:
        self._owner = owner
        self._c = pointer

    @property
    def graph(self) -> Graph:
        return _graph_of(self)

    @property
    def name(self) -> str:
        return text(lib.TF_OperationName(self._c))

    @property
    def type(self) -> str:
        return text(lib.TF_OperationOpType(self._c))

    @property
    def device(self) -> str:
        """The requested device, or "" if TensorFlow is to choose."""
        return text(lib.TF_OperationDevice(self._c))

    @property
    def inputs(self) -> list[Tensor]:
        with self.graph._lock:
            count = lib.TF_OperationNumInputs(self._c)
            sources = [lib.TF_OperationInput((self._c, i)) for i in range(count)]
        return [self.graph._tensor_at(source.oper, source.index) for source in sources]

    @property
    def outputs(self) -> list[Tensor]:
        count = lib.TF_OperationNumOutputs(self._c)
        return [self.graph._tensor_at(self._c, index) for index in range(count)]

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that this one waits for, by name."""
        return self._neighbours(
            lib.TF_OperationNumControlInputs, lib.TF_OperationGetControlInputs
        )

    @property
    def control_outputs(self) -> list[Operation]:
        """The operations that wait for this one, by name."""
        return self._neighbours(
            lib.TF_OperationNumControlOutputs, lib.TF_OperationGetControlOutputs
        )

    @property
    def node_def(self) -> protos.Message:
        """A copy of the operation's NodeDef message."""
        return protos.parse("NodeDef", serialized(lib.TF_OperationToNodeDef, self._c))

    def attr(self, name: str) -> Any:
        """An attr's value, in the form in which op functions take it.

        A string is `bytes` only if it is not UTF-8; an imported function is its name.
        """
        attrs = self.node_def.attr
        if name not in attrs:
            raise NameNotFoundError(
                f"{self.name!r} has no attr {name!r}; it has {sorted(attrs)}"
            )
        value, functions = attr_value(attrs[name]), self.graph._functions
        if attrs[name].HasField("func"):
            return functions.get(value) or value
        return (
            [functions.get(f) or f for f in value] if attrs[name].list.func else value
        )

    def input_list_length(self, arg: str) -> int:
        """How many tensors the input that the OpDef calls `arg` has."""
        return int(checked(lib.TF_OperationInputListLength, self._c, c_string(arg)))

    def output_list_length(self, arg: str) -> int:
        """How many tensors the output that the OpDef calls `arg` has."""
        return int(checked(lib.TF_OperationOutputListLength, self._c, c_string(arg)))

    def _neighbours(
        self, count: Callable[..., int], fetch: Callable[..., int]
    ) -> list[Operation]:
        with self.graph._lock:
            pointers = ffi.new("TF_Operation*[]", count(self._c))
            fetch(self._c, pointers, len(pointers))
        return sorted((Operation(self._owner, p) for p in pointers), key=_name)

    def __eq__(self, other: object) -> bool:
        return type(other) is Operation and self._c == other._c

    def __hash__(self) -> int:
        return hash(self._c)

    def __repr__(self) -> str:
        return f"<Operation {self.name!r} type={self.type}>"


class Tensor(View, Generic[T]):
    """An operation's output: symbolic in a graph, a value in an eager scope."""

    __slots__ = ("_c", "_owner", "dtype")

    def __init__(self, owner: Any, handle: CData, dtype: T) -> None:
        self._owner = owner
        self._c = handle  # In a graph, a TF_Output as (operation, index).
        self.dtype: T = dtype

    @property
    def graph(self) -> Graph:
        return _graph_of(self)

    @property
    def op(self) -> Operation:
        return Operation(self.graph, self._c[0])

    @property
    def index(self) -> int:
        """The tensor's place among its operation's outputs."""
        _graph_of(self)
        return int(self._c[1])

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.index}"

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def consumers(self) -> list[Operation]:
        """The operations that read this tensor, by name, once for each edge."""
        with self.graph._lock:
            inputs = ffi.new("TF_Input[]", lib.TF_OperationOutputNumConsumers(self._c))
            lib.TF_OperationOutputConsumers(self._c, inputs, len(inputs))
        return sorted((Operation(self._owner, each.oper) for each in inputs), key=_name)

    @property
    def shape(self) -> Shape | None:
        """The sizes, with None for an unknown one; None if even the rank is unknown."""
        graph = self.graph
        with graph._lock:
            rank = checked(lib.TF_GraphGetTensorNumDims, graph._c, self._c)
            if rank < 0:
                return None
            dims = ffi.new("int64_t[]", rank)
            checked(lib.TF_GraphGetTensorShape, graph._c, self._c, dims, rank)
        return from_dims(dims)

    def set_shape(self, shape: ShapeLike) -> None:
        """Add to what is known of the shape. A contradiction raises."""
        graph, dims = self.graph, to_dims(shape)
        if dims is None:
            return
        with graph._lock:
            try:
                checked(lib.TF_GraphSetTensorShape, graph._c, self._c, dims, len(dims))
            except Error as error:
                raise error.within(self.name) from None
            graph._shape_revision += 1

    def numpy(self) -> Any:
        """An eager tensor's value: an array, or for rank 0 a NumPy scalar or bytes."""
        raise ArgumentTypeError(
            f"{self.name!r} is symbolic and has no value yet: run it in a Session, or "
            "use ops, such as pack for a list of tensors and select_v2 for a branch"
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.numpy()

    def __bool__(self) -> bool:
        return bool(self._item())

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def _item(self) -> Any:
        return self.numpy()

    def __eq__(self, other: object) -> bool:
        """Whether both are the same output. The `equal` op compares values."""
        return type(other) is Tensor and self._c == other._c

    def __hash__(self) -> int:
        return hash(self._c)

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r} shape={self.shape} dtype={self.dtype}>"


def _graph_of(view: Operation | Tensor) -> Graph:
    if not isinstance(view._owner, Graph):
        raise ArgumentTypeError("an eager result has no graph, name or operation")
    return view._owner


def _name(operation: Operation) -> str:
    return operation.name
