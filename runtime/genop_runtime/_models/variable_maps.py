"""A session's variables as a mapping of names to arrays."""

from collections.abc import Iterable, Iterator, Mapping

from .. import Tensor
from .._graph.session import Session
from .._graph.steps import converter
from .._values.host import Array, Value
from ..protos.models import is_variable
from .lazy_mapping import LazyMapping
from .variable_access import accessor_for, variable_spec


class Variables(Mapping[str, Value]):
    """The current value of each variable. Assigning to a key sets that variable."""

    def __init__(self, session: Session, handles: Mapping[str, Tensor]) -> None:
        self._session = session
        self.handles = handles
        """Each variable's handle, for building ops that read or update it."""

    def __getitem__(self, key: str) -> Value:
        nodes = accessor_for(self.handles[key], self.handles.values())
        return self._session.run(nodes.read, {nodes.selector: nodes.position})

    def __setitem__(self, key: str, value: object) -> None:
        self.update({key: value})

    def update(self, arrays: Mapping[str, object]) -> None:
        """Set several variables: all of them or, if a key or a value is wrong, none."""
        checked = {key: self._checked(key, value) for key, value in arrays.items()}
        for key, array in checked.items():
            nodes = accessor_for(self.handles[key], self.handles.values())
            feeds = {nodes.selector: nodes.position, nodes.value: array}
            self._session.run(nodes.write, feeds)

    def __contains__(self, key: object) -> bool:
        return key in self.handles

    def __iter__(self) -> Iterator[str]:
        return iter(self.handles)

    def __len__(self) -> int:
        return len(self.handles)

    def __repr__(self) -> str:
        return repr(self.handles)

    def _checked(self, key: str, value: object) -> Array:
        return converter(f"variable {key!r}", *variable_spec(self.handles[key]))(value)


def session_variables(session: Session) -> Variables:
    names = [op.name for op in session.graph if is_variable(op.type)]
    return named_variables(session, names)


def named_variables(session: Session, names: Iterable[str]) -> Variables:
    """Return the variables that the nodes with these names create."""
    nodes = {name: name for name in names}
    handles = LazyMapping("variable", nodes, nodes.get, session.graph.tensor)
    return Variables(session, handles)
