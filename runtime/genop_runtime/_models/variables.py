"""A session's variables as a mapping of names to arrays."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView

from .. import _ops as ops
from .. import dtypes
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.graph import backend_of
from .._graph.session import Session
from .._graph.steps import Step
from .._values.host import Value
from .._values.shapes import Shape
from ..dtypes import DType
from ..protos.models import is_variable
from .catalog import Catalog


class Variables(Mapping[str, Value]):
    """The present value of each variable. Assigning to a key sets that variable."""

    def __init__(self, session: Session, handles: Mapping[str, Tensor]) -> None:
        self._session = session
        self.handles = handles
        """Each variable's handle, for building ops that read or update it."""

    def __getitem__(self, key: str) -> Value:
        return self._read([key])[key]

    def __setitem__(self, key: str, value: object) -> None:
        self.update({key: value})

    def update(self, arrays: Mapping[str, object]) -> None:
        """Set several variables: all of them or, if a key or a value is wrong, none."""
        writes = [_once(self.handles[key], "write", _write) for key in arrays]
        feeds = [write.inputs[1] for write in writes]
        labels = [f"variable {key!r}" for key in arrays]
        step = Step(self._session.graph, [], feeds, writes, labels)
        step.run(self._session.live(), list(arrays.values()))

    def items(self) -> ItemsView[str, Value]:
        """A snapshot, which is much faster than reading one variable after another."""
        return self._read(self).items()

    def values(self) -> ValuesView[Value]:
        return self._read(self).values()

    def __contains__(self, key: object) -> bool:
        return key in self.handles

    def __iter__(self) -> Iterator[str]:
        return iter(self.handles)

    def __len__(self) -> int:
        return len(self.handles)

    def __repr__(self) -> str:
        return repr(self.handles)

    def _read(self, keys: Iterable[str]) -> dict[str, Value]:
        reads = {key: _once(self.handles[key], "read", read) for key in keys}
        return dict(self._session.run({k: op.outputs[0] for k, op in reads.items()}))


def session_variables(session: Session) -> Variables:
    return named_variables(
        session, [op.name for op in session.graph if is_variable(op.type)]
    )


def named_variables(session: Session, names: Iterable[str]) -> Variables:
    """The variables that these nodes make."""
    nodes = {name: name for name in names}
    return Variables(
        session, Catalog("variable", nodes, nodes.get, session.graph.tensor)
    )


def contents_of(handle: Tensor) -> tuple[DType, Shape | None]:
    """A TF1 variable of the older kind has no handle, and stands for its value."""
    if handle.dtype is not dtypes.resource:
        return handle.dtype, handle.shape
    return handle.op.attr("dtype"), handle.op.attr("shape")


def read(scope: Scope, handle: Tensor, name: str | None = None) -> Operation:
    if handle.dtype is not dtypes.resource:
        return ops.identity(scope, handle, name=name).op
    return ops.read_variable_op(scope, handle, contents_of(handle)[0], name=name).op


def assign(
    scope: Scope, handle: Tensor, value: Tensor, name: str | None = None
) -> Operation:
    if handle.dtype is not dtypes.resource:
        return ops.assign(scope, handle, value, validate_shape=False, name=name).op
    return ops.assign_variable_op(scope, handle, value, name=name)


def _write(scope: Scope, handle: Tensor, name: str) -> Operation:
    dtype, shape = contents_of(handle)
    value = ops.placeholder(scope, dtype, shape=shape, name=f"{name}/value")
    return assign(scope, handle, value, name)


def _once(
    handle: Tensor, role: str, build: Callable[[Scope, Tensor, str], Operation]
) -> Operation:
    """Found by name if it was built before, so that the graph does not keep growing."""
    graph, name = handle.graph, f"genop/{role}/{handle.op.name}"
    with backend_of(graph).owner.lock:
        return graph[name] if name in graph else build(Scope(graph), handle, name)
