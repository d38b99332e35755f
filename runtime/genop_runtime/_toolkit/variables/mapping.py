"""A session's variables as a mapping of names to arrays."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..._binding import Tensor
from ..._binding.base.dtypes import FLOATING
from ..._binding.base.errors import FailedPreconditionError, InvalidArgumentError
from ..._binding.running.session import Session
from ..._binding.running.steps import converter
from ..._binding.values.host import Value
from ..checkpoints.checkpoint import with_dtype
from ..formats.meta_graphs import OWN_VARIABLES, VariableSpec
from ..support.lazy_mapping import LazyMapping
from ..support.markers import UNTRAINABLE
from ..support.op_kinds import VARIABLES
from .accessors import accessor_for, variable_spec


class VariableValue(np.ndarray[Any, Any]):
    """A variable's value. It is read-only, since a write would not reach the variable.

    `+=` and the like give a new array, so that `variables[key] += 1` sets the variable.
    """

    def __array_wrap__(self, array: Value, *_: Value) -> Value:
        return np.asarray(array)[()]

    def __setitem__(self, index: Value, value: Value) -> None:
        if not self.flags.writeable:
            raise InvalidArgumentError(
                "a variable's value is read-only: change a .copy(), and assign that to "
                "its key"
            )
        super().__setitem__(index, value)

    def __reduce_ex__(self, protocol: Value) -> Value:
        return np.array(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def _on_writeable(method: str) -> Value:
    operator = getattr(np.ndarray, method)
    return lambda array, x: operator(np.asarray(np.require(array, None, "W")), x)


_OPERATORS = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift"
for _method in map("__i{}__".format, _OPERATORS.split()):
    setattr(VariableValue, _method, _on_writeable(_method))


def _read_only(value: Value) -> Value:
    if isinstance(value, np.ndarray):
        value = value.view(VariableValue)
        value.flags.writeable = False
    return value


class Variables(Mapping[str, Value]):
    """The current value of each variable. Assigning to a key sets that variable."""

    def __init__(self, session: Session, handles: Mapping[str, Tensor]) -> None:
        self._session = session
        self.handles = handles
        """Each variable's handle, for building ops that read or update it."""

    @property
    def specs(self) -> Mapping[str, VariableSpec]:
        """Each variable's dtype and static shape, known without reading its value."""
        return LazyMapping("variable", self.keys, self.handles.get, variable_spec)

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
        return _read_only(
            with_dtype(value, self._session.graph.tensor(nodes.value).dtype)
        )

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
        return name if name in graph and graph[name].type in VARIABLES else None

    def names() -> list[str]:
        found = (op.name for op in graph if op.type in VARIABLES)
        return [name for name in found if not name.startswith(OWN_VARIABLES)]

    return Variables(session, LazyMapping("variable", names, find, graph.tensor))
