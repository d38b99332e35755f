"""The type annotations of an op's parameters and results, for a target to complete."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from genop_runtime import string

from ...ops.model import Arg, Attr, Op
from .literals import is_foreign_function, literal
from .namespace import Namespace

Names = TypeVar("Names", bound=Namespace)

_PLAIN = {
    "string": "Text",
    "int": "int",
    "float": "float",
    "bool": "bool",
    "shape": "ShapeLike",
    "tensor": "AnyHost",
    "func": "Function",
}


class Annotator(ABC, Generic[Names]):
    """Annotates one op."""

    REF_INPUT: ClassVar[str]
    REF_OUTPUT: ClassVar[str]

    def __init__(self, op: Op, names: Names) -> None:
        self._op = op
        self._names = names

    def input(self, arg: Arg) -> str:
        names, allowed = self._names, self._op.dtypes_of(arg)
        if arg.is_ref:
            single = self.tensor_type(names[self.REF_INPUT], arg)
        elif allowed and all(dtype.is_opaque for dtype in allowed):
            single = self.tensor_type(names["Tensor"], arg)
        elif allowed == (string,):
            single = names["StringIn"]
        else:
            takes_text = not allowed or string in allowed
            single = self.tensor_type(names["AnyIn" if takes_text else "In"], arg)
        return f"{names['Sequence']}[{single}]" if arg.is_list else single

    def output(self, arg: Arg) -> str:
        container = self.REF_OUTPUT if arg.is_ref else "Tensor"
        single = self.tensor_type(self._names[container], arg)
        return f"{self._names['list']}[{single}]" if arg.is_list else single

    def attr(self, attr: Attr) -> str:
        names = self._names
        if attr.element == "type":
            single = self.union(attr)
        elif attr.element == "string" and attr.allowed:
            choices = (literal(choice, names) for choice in attr.allowed)
            single = f"{names['Literal']}[{', '.join(choices)}]"
        else:
            single = names[_PLAIN[attr.element]]
        whole = f"{names['Sequence']}[{single}]" if attr.is_list else single
        if attr.is_optional and is_foreign_function(attr, attr.api_default):
            return f"{whole} | None"
        return whole

    @abstractmethod
    def tensor_type(self, container: str, arg: Arg) -> str:
        """Return `container`, with the dtype of `arg` if the target can express it."""

    @abstractmethod
    def union(self, attr: Attr) -> str:
        """Return the type of a value of a type attr: any dtype that it allows."""
