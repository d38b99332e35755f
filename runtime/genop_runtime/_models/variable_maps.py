"""A session's variables as a mapping of names to arrays."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from .. import Tensor
from .._graph.session import Session
from .._graph.steps import converter
from .._values.host import Value
from .._values.op_traits import UNTRAINABLE
from ..dtypes import FLOATING
from ..errors import FailedPreconditionError
from ..protos.models import is_variable
from .checkpoints import with_dtype
from .lazy_mapping import LazyMapping
from .variable_access import accessor_for, variable_spec


class Variables(Mapping[str, Value]):
    """The current value of each variable. Assigning to a key sets that variable."""

    def __init__(self, session: Session, handles: Mapping[str, Tensor]) -> None:
        self._session = session
        self.handles = handles
        """Each variable's handle, for building ops that read or update it."""

    @cached_property
    def trainable(self) -> list[str]:
        """The keys of the variables that training should change."""
        floating = (
            k for k, x in self.handles.items() if variable_spec(x)[0] in FLOATING
        )
        return [
            k for k in floating if UNTRAINABLE not in self.handles[k].op.node_def.attr
        ]

    def __getitem__(self, key: str) -> Value:
        nodes = accessor_for(self._session, self.handles, key)
        try:
            value = self._session.run(nodes.read, {nodes.selector: nodes.position})
        except FailedPreconditionError as error:
            raise error.within(f"cannot read variable {key!r}") from None
        return with_dtype(value, self._session.graph.tensor(nodes.value).dtype)

    def __setitem__(self, key: str, value: object) -> None:
        self.update({key: value})

    def update(self, arrays: Mapping[str, object]) -> None:
        """Set several variables: all of them or, if a key or a value is wrong, none."""
        specs = {key: variable_spec(self.handles[key]) for key in arrays}
        checked = {k: converter(f"variable {k!r}", *specs[k])(arrays[k]) for k in specs}
        for key, array in checked.items():
            nodes = accessor_for(self._session, self.handles, key)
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


def session_variables(session: Session) -> Variables:
    """Return a session's variables. Looking one up does not scan the graph."""
    graph = session.graph

    def find(name: str) -> str | None:
        return name if name in graph and is_variable(graph[name].type) else None

    def names() -> list[str]:
        return [op.name for op in graph if is_variable(op.type)]

    return Variables(session, LazyMapping("variable", names, find, graph.tensor))
