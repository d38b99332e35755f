"""One op as a Python function, with its helper classes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Generic

from ...ops.model import Arg, Attr, Op
from ...ops.spelling import function_name
from . import literals
from .annotations import Annotator, Names
from .docs import documentation
from .names import class_name, constant_name, field_names, parameter_names
from .view import Alias, Class, Declaration, Field, Function, Parameter, Signature


class FunctionBuilder(ABC, Generic[Names]):
    """Builds a function's names, parameters, helpers and docs, for any target."""

    TAKES_SCOPE: ClassVar[bool]

    def __init__(self, op: Op, names: Names) -> None:
        self.op = op
        self.names = names
        self.name = function_name(op.name)
        self.constant = constant_name(self.name)
        self.required = [attr for attr in op.explicit_attrs if not attr.is_optional]
        self.optional = [attr for attr in op.explicit_attrs if attr.is_optional]
        members: list[Arg | Attr] = [*op.ordered_inputs, *self.required, *self.optional]
        escaped = parameter_names([member.api_name for member in members])
        self.parameters = {m.name: n for m, n in zip(members, escaped, strict=True)}
        self.fields = field_names([arg.api_name for arg in op.outputs])
        self.result = class_name(op.name, "Result") if len(op.outputs) > 1 else None

    def build(self, aliases: Mapping[str, bool]) -> Function:
        """Return the function. `aliases` says of each alias if it is deprecated."""
        doc = documentation(self.op, self.parameters, self.fields, self.TAKES_SCOPE)
        return Function(
            op=self.op,
            name=self.name,
            signature=self.signature(),
            overloads=self.overloads(),
            doc=doc,
            docstring=literals.docstring(doc),
            declaration=self.declaration(),
            call_arguments=self.call_arguments(),
            attrs_class=self._attrs_class() if self.optional else None,
            result_class=self._result_class(self.result) if self.result else None,
            aliases=tuple(self._alias(*alias) for alias in aliases.items()),
        )

    @abstractmethod
    def annotator(self, names: Names) -> Annotator[Names]: ...

    @abstractmethod
    def signature(self) -> Signature: ...

    @abstractmethod
    def declaration(self) -> Declaration: ...

    @abstractmethod
    def call_arguments(self) -> tuple[str, ...]: ...

    def overloads(self) -> tuple[Signature, ...]:
        return ()

    def result_bases(self) -> str:
        return self.names["NamedTuple"]

    def decorators(self) -> tuple[str, ...]:
        message = self.op.deprecation
        return (
            (literals.call(self.names["deprecated"], [literals.quoted(message)]),)
            if message
            else ()
        )

    def inputs(self, types: Annotator[Names]) -> list[Parameter]:
        return [
            Parameter(self.parameters[arg.name], types.input(arg))
            for arg in self.op.ordered_inputs
        ]

    def attr(self, attr: Attr) -> Parameter:
        name = self.parameters[attr.name]
        annotation = self.annotator(self.names).attr(attr)
        if not attr.is_optional:
            return Parameter(name, annotation)
        return Parameter(
            name, annotation, literals.default(attr, attr.api_default, self.names)
        )

    def keywords(self, attrs: Sequence[Parameter]) -> tuple[Parameter, ...]:
        return *attrs, Parameter("name", f"{self.names['str']} | None", "None")

    def _attrs_class(self) -> Class:
        keys = [self.parameters[attr.name] for attr in self.optional]
        types = self.annotator(self.names.within(keys))
        return Class(
            class_name(self.op.name, "Attrs"),
            f"{self.names['TypedDict']}, total=False",
            tuple(map(Field, keys, map(types.attr, self.optional))),
        )

    def _result_class(self, name: str) -> Class:
        types = self.annotator(self.names.within(self.fields))
        fields = (
            Field(field, types.output(arg), hasattr(tuple, field))
            for field, arg in zip(self.fields, self.op.outputs, strict=True)
        )
        return Class(name, self.result_bases(), tuple(fields))

    def _alias(self, name: str, deprecated: bool) -> Alias:
        if not deprecated:
            return Alias(name, self.name)
        arguments = self.name, literals.quoted(f"Use {self.name}.")
        return Alias(name, literals.call(self.names["deprecated_alias"], arguments))
