"""Static types that follow dtypes from a call's arguments to its results."""

from collections.abc import Mapping

from ...ops.model import Arg, Attr, Op
from ..python.annotations import Annotator
from .dtype_sets import TypeVariable, class_of, dtype_set, type_variable
from .namespace import RuntimeNamespace


class GenericAnnotator(Annotator[RuntimeNamespace]):
    """Annotates one op.

    Args:
        fixed: For some type attrs, the class to use instead of a type variable.
    """

    REF_INPUT = "RefIn"
    REF_OUTPUT = "Ref"

    def __init__(
        self, op: Op, names: RuntimeNamespace, fixed: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(op, names)
        self._fixed = fixed or {}

    def tensor_type(self, container: str, arg: Arg) -> str:
        return f"{container}[{self._element(arg)}]"

    def union(self, attr: Attr) -> str:
        if len(attr.dtypes) == 1:
            return self._names[class_of(attr.dtypes[0])]
        return self._names.union(dtype_set(attr.dtypes))

    def variable(self, attr: Attr) -> str:
        """Return the type variable, or the one class, that stands for a type attr."""
        if attr.name in self._fixed:
            return self._names[self._fixed[attr.name]]
        if len(attr.allowed) == 1:
            return self.union(attr)
        return self._names.variable(dtype_set(attr.dtypes), _variable(self._op, attr))

    def _element(self, arg: Arg) -> str:
        if arg.dtype:
            return self._names[class_of(arg.dtype)]
        if arg.type_attr and _constrains(
            self._op, attr := self._op.attr[arg.type_attr]
        ):
            return self.variable(attr)
        return self._names["Any"]


def generic_attrs(op: Op) -> list[Attr]:
    """Return the type attrs on which the result's type depends, in order of use."""
    used = dict.fromkeys(arg.type_attr for arg in op.outputs if arg.type_attr)
    return [op.attr[name] for name in used if len(op.attr[name].allowed) != 1]


def _variable(op: Op, attr: Attr) -> TypeVariable:
    """Return a type attr's variable. Independent attrs need one each."""
    variables: dict[str, TypeVariable] = {}
    for each in op.attrs:
        if each.kind == "type" and each.allowed == attr.allowed:
            user = next((arg for arg in op.inputs if arg.type_attr == each.name), each)
            variables[each.name] = type_variable(
                each.dtypes, user.api_name, variables.values()
            )
    return variables[attr.name]


def _constrains(op: Op, attr: Attr) -> bool:
    """Return whether a type variable for `attr` would say more than Any does."""
    inputs = [arg for arg in op.inputs if arg.type_attr == attr.name]
    in_outputs = any(arg.type_attr == attr.name for arg in op.outputs)
    return bool(attr.allowed) or in_outputs or len(inputs) > 1 or inputs[0].is_list
