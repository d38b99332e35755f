"""A session's variables as a mapping of names to arrays."""

from collections.abc import Iterable, Iterator, Mapping

from .._core.tensor import Tensor
from .._graph.session import Session
from .._values.host import Array, Value, to_array
from .._values.shapes import admits
from ..errors import Error, InvalidArgumentError
from ..protos.models import is_variable
from .catalog import Catalog
from .switchboard import contents_of, line_to


class Variables(Mapping[str, Value]):
    """The present value of each variable. Assigning to a key sets that variable."""

    def __init__(self, session: Session, handles: Mapping[str, Tensor]) -> None:
        self._session = session
        self.handles = handles
        """Each variable's handle, for building ops that read or update it."""

    def __getitem__(self, key: str) -> Value:
        line = line_to(self.handles[key], self.handles.values())
        return self._session.run(line.read, {line.chosen: line.number})

    def __setitem__(self, key: str, value: object) -> None:
        self.update({key: value})

    def update(self, arrays: Mapping[str, object]) -> None:
        """Set several variables: all of them or, if a key or a value is wrong, none."""
        checked = {key: self._checked(key, value) for key, value in arrays.items()}
        for key, array in checked.items():
            line = line_to(self.handles[key], self.handles.values())
            self._session.run(
                line.write, {line.chosen: line.number, line.written: array}
            )

    def __contains__(self, key: object) -> bool:
        return key in self.handles

    def __iter__(self) -> Iterator[str]:
        return iter(self.handles)

    def __len__(self) -> int:
        return len(self.handles)

    def __repr__(self) -> str:
        return repr(self.handles)

    def _checked(self, key: str, value: object) -> Array:
        dtype, shape = contents_of(self.handles[key])
        try:
            if not admits(shape, (array := to_array(value, dtype)).shape):
                raise InvalidArgumentError(f"expected shape {shape}, got {array.shape}")
        except Error as error:
            raise error.within(f"variable {key!r}") from None
        return array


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
