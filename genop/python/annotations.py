"""The static types of an op's parameters and results."""

from collections.abc import Mapping

import genop_runtime as rt

from ..model import Arg, Attr, Op
from .dtype_sets import class_of, dtype_set
from .literals import is_foreign_function
from .namespace import Namespace

_PLAIN = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "shape": "ShapeLike",
    "tensor": "AnyHost",
    "func": "Function",
}


class Annotator:
    """Annotates one op.

    Args:
        fixed: For some type attrs, the class to use instead of a type variable.
    """

    def __init__(
        self, op: Op, names: Namespace, fixed: Mapping[str, str] | None = None
    ) -> None:
        self._op = op
        self._names = names
        self._fixed = fixed or {}

    def input(self, arg: Arg) -> str:
        names, allowed = self._names, self._allowed(arg)
        if arg.is_ref or (allowed and all(dtype.is_opaque for dtype in allowed)):
            single = f"{names['Tensor']}[{self._element(arg)}]"
        elif allowed == (rt.string,):
            single = names["StringIn"]
        else:
            takes_text = not allowed or rt.string in allowed
            single = f"{names['AnyIn' if takes_text else 'In']}[{self._element(arg)}]"
        return f"{names['Sequence']}[{single}]" if arg.is_list else single

    def output(self, arg: Arg) -> str:
        single = f"{self._names['Tensor']}[{self._element(arg)}]"
        return f"{self._names['list']}[{single}]" if arg.is_list else single

    def attr(self, attr: Attr, *, generic: bool = False) -> str:
        """If `generic`, a type attr's annotation is the variable that outputs share."""
        names = self._names
        if attr.element == "type":
            single = self.variable(attr) if generic else self.union(attr)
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

    def union(self, attr: Attr) -> str:
        """Any one of the dtypes that a type attr allows."""
        if len(attr.allowed) == 1:
            return self._names[class_of(attr.allowed[0])]
        return self._names.union(dtype_set(attr.allowed))

    def variable(self, attr: Attr) -> str:
        """The one dtype that a type attr has in a call."""
        if attr.name in self._fixed:
            return self._names[self._fixed[attr.name]]
        if len(attr.allowed) == 1:
            return self.union(attr)
        rivals = [
            a for a in self._op.attrs if a.kind == "type" and a.allowed == attr.allowed
        ]
        number = [rival.name for rival in rivals].index(attr.name) + 1
        return self._names.variable(dtype_set(attr.allowed), number)

    def _element(self, arg: Arg) -> str:
        if arg.dtype:
            return self._names[class_of(arg.dtype)]
        if arg.type_attr and _constrains(
            self._op, attr := self._op.attr[arg.type_attr]
        ):
            return self.variable(attr)
        return self._names["Any"]

    def _allowed(self, arg: Arg) -> tuple[rt.DType, ...]:
        if arg.dtype:
            return (arg.dtype,)
        return self._op.attr[arg.type_attr or arg.type_list_attr].allowed


def generic_attrs(op: Op) -> list[Attr]:
    """The type attrs on which the result's static type depends, in order of use."""
    used = dict.fromkeys(arg.type_attr for arg in op.outputs if arg.type_attr)
    return [op.attr[name] for name in used if len(op.attr[name].allowed) != 1]


def _constrains(op: Op, attr: Attr) -> bool:
    """Whether a variable would say more than Any does."""
    inputs = [arg for arg in op.inputs if arg.type_attr == attr.name]
    in_outputs = any(arg.type_attr == attr.name for arg in op.outputs)
    return bool(attr.allowed) or in_outputs or len(inputs) > 1 or inputs[0].is_list
