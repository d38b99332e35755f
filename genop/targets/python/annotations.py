"""The static types of an op's parameters and results, less what a target decides."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from genop_runtime import string

from ...ops.model import Arg, Attr, Op
from .literals import is_foreign_function
from .namespace import Namespace

Names = TypeVar("Names", bound=Namespace)

_PLAIN = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "shape": "ShapeLike",
    "tensor": "AnyHost",
    "func": "Function",
}


class Annotator(ABC, Generic[Names]):
    """Annotates one op."""

    def __init__(self, op: Op, names: Names) -> None:
        self._op = op
        self._names = names

    def input(self, arg: Arg) -> str:
        names, allowed = self._names, self._op.dtypes_of(arg)
        if arg.is_ref or (allowed and all(dtype.is_opaque for dtype in allowed)):
            single = self.holding(names["Tensor"], arg)
        elif allowed == (string,):
            single = names["StringIn"]
        else:
            takes_text = not allowed or string in allowed
            single = self.holding(names["AnyIn" if takes_text else "In"], arg)
        return f"{names['Sequence']}[{single}]" if arg.is_list else single

    def output(self, arg: Arg) -> str:
        single = self.holding(self._names["Tensor"], arg)
        return f"{self._names['list']}[{single}]" if arg.is_list else single

    def attr(self, attr: Attr) -> str:
        names = self._names
        if attr.element == "type":
            single = self.union(attr)
        elif attr.element == "string" and attr.allowed:
            single = f"{names['Literal']}[{', '.join(map(repr, attr.allowed))}]"
        elif attr.element == "string":
            single = f"{names['str']} | {names['bytes']}"
        else:
            single = names[_PLAIN[attr.element]]
        whole = f"{names['Sequence']}[{single}]" if attr.is_list else single
        if attr.is_optional and is_foreign_function(attr, attr.api_default):
            return f"{whole} | None"
        return whole

    @abstractmethod
    def holding(self, container: str, arg: Arg) -> str:
        """A kind of tensor, with what the target can say of the dtype of `arg`."""

    @abstractmethod
    def union(self, attr: Attr) -> str:
        """Any one of the dtypes that a type attr allows."""
