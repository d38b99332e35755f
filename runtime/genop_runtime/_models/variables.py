"""A session's variables as a mapping of names to arrays."""

from collections.abc import Iterator, Mapping

from .. import _ops as ops
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.session import Session
from .._values.facts import facts
from .._values.host import Value
from ..errors import NameNotFoundError


class Variables(Mapping[str, Value]):
    """The present value of each variable. Assigning to a key sets that variable."""

    def __init__(self, session: Session, handles: Mapping[str, Tensor]) -> None:
        self._session = session
        self.handles = handles

    def __getitem__(self, key: str) -> Value:
        handle = self._handle(key)
        dtype = handle.op.attr("dtype")
        return self._session.run(
            ops.read_variable_op(Scope(handle.graph), handle, dtype)
        )

    def __setitem__(self, key: str, value: object) -> None:
        handle = self._handle(key)
        scope: Scope = Scope(handle.graph)
        fed = ops.placeholder(
            scope, handle.op.attr("dtype"), shape=handle.op.attr("shape")
        )
        self._session.run(ops.assign_variable_op(scope, handle, fed), {fed: value})

    def __iter__(self) -> Iterator[str]:
        return iter(self.handles)

    def __len__(self) -> int:
        return len(self.handles)

    def _handle(self, key: str) -> Tensor:
        if key not in self.handles:
            raise NameNotFoundError(
                f"there is no variable {key!r}; there are {[*self]}"
            )
        return self.handles[key]


def session_variables(session: Session) -> Variables:
    nodes = (op for op in session.graph if facts(op.type).is_variable)
    return Variables(session, {op.name: op.outputs[0] for op in nodes})
