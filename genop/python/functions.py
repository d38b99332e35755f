"""One op as a Python function, with its helper classes."""

from collections.abc import Mapping
from itertools import product

from ..model import Arg, Attr, Op
from . import literals
from .annotations import Annotator, generic_attrs
from .declarations import call_arguments, declare
from .docs import documentation
from .dtype_sets import class_of
from .names import class_name, field_names, function_name, parameter_names
from .namespace import Namespace
from .view import Alias, Class, Field, Function, Parameter, Signature

# Each defaulted attr that types an output doubles the overloads; past this, use Any.
_MAX_OVERLOADED_ATTRS = 4


def build_function(op: Op, names: Namespace, aliases: Mapping[str, bool]) -> Function:
    """`aliases` gives the op's further names, and whether each is deprecated."""
    return _Builder(op, names).build(aliases)


class _Builder:
    def __init__(self, op: Op, names: Namespace) -> None:
        self.op = op
        self.names = names
        self.name = function_name(op.name)
        self.required = [attr for attr in op.explicit_attrs if not attr.is_optional]
        self.optional = [attr for attr in op.explicit_attrs if attr.is_optional]
        members: list[Arg | Attr] = [*op.ordered_inputs, *self.required, *self.optional]
        escaped = parameter_names([member.api_name for member in members])
        self.parameters = {m.name: n for m, n in zip(members, escaped, strict=True)}
        self.fields = field_names([arg.api_name for arg in op.outputs])
        self.generic = generic_attrs(op)
        self.defaulted = [attr for attr in self.generic if attr in self.optional]
        self.result = class_name(op.name, "Result") if len(op.outputs) > 1 else None

    def build(self, aliases: Mapping[str, bool]) -> Function:
        op, names = self.op, self.names
        doc = documentation(op, self.parameters, self.fields)
        erased = Annotator(op, names, {attr.name: "Any" for attr in self.generic})
        declaration = declare(
            op, names, self.parameters, self.fields, self.result, self._returns(erased)
        )
        decorators = (
            [f"{names['deprecated']}({op.deprecation!r})"] if op.deprecation else []
        )
        return Function(
            op=op,
            name=self.name,
            signature=self._signature(
                decorators,
                {attr.name: "Any" for attr in self.defaulted},
                list(map(self._optional_parameter, self.optional)),
            ),
            overloads=self._overloads(),
            doc=doc,
            docstring=literals.docstring(doc),
            declaration=declaration,
            call_arguments=call_arguments(op, declaration, self.parameters),
            attrs_class=self._attrs_class() if self.optional else None,
            result_class=self._result_class(self.result) if self.result else None,
            aliases=tuple(self._alias(*alias) for alias in aliases.items()),
        )

    def _signature(
        self, decorators: list[str], fixed: dict[str, str], keywords: list[Parameter]
    ) -> Signature:
        names, types = self.names, Annotator(self.op, self.names, fixed)
        positional = [Parameter("scope", names["Scope"])]
        for arg in self.op.ordered_inputs:
            positional.append(Parameter(self.parameters[arg.name], types.input(arg)))
        for attr in self.required:
            annotation = types.attr(attr, generic=attr in self.generic)
            positional.append(Parameter(self.parameters[attr.name], annotation))
        name = Parameter("name", f"{names['str']} | None", "None")
        return Signature(
            tuple(decorators),
            tuple(positional),
            (*keywords, name),
            self._returns(types),
        )

    def _optional_parameter(self, attr: Attr) -> Parameter:
        return Parameter(
            self.parameters[attr.name],
            Annotator(self.op, self.names).attr(attr),
            literals.default(attr, attr.api_default, self.names),
        )

    def _overloads(self) -> tuple[Signature, ...]:
        """A variable cannot have a default value, so each defaulted attr that types an
        output is either absent, with its default's type, or required."""
        if not 0 < len(self.defaulted) <= _MAX_OVERLOADED_ATTRS:
            return ()
        overloads, types = [], Annotator(self.op, self.names)
        for choice in product((True, False), repeat=len(self.defaulted)):
            absent = [
                a for a, chosen in zip(self.defaulted, choice, strict=True) if chosen
            ]
            keywords = [
                (
                    Parameter(self.parameters[attr.name], types.variable(attr))
                    if attr in self.defaulted
                    else self._optional_parameter(attr)
                )
                for attr in self.optional
                if attr not in absent
            ]
            fixed = {attr.name: class_of(attr.api_default) for attr in absent}
            overloads.append(self._signature([self.names["overload"]], fixed, keywords))
        return tuple(overloads)

    def _returns(self, types: Annotator) -> str:
        if self.result:
            arguments = ", ".join(map(types.variable, self.generic))
            return f"{self.result}[{arguments}]" if arguments else self.result
        outputs = self.op.outputs
        return types.output(outputs[0]) if outputs else self.names["Operation"]

    def _attrs_class(self) -> Class:
        keys = [self.parameters[attr.name] for attr in self.optional]
        types = Annotator(self.op, self.names.within(keys))
        return Class(
            class_name(self.op.name, "Attrs"),
            f"{self.names['TypedDict']}, total=False",
            tuple(map(Field, keys, map(types.attr, self.optional))),
        )

    def _result_class(self, name: str) -> Class:
        types = Annotator(self.op, self.names.within(self.fields))
        bases = self.names["NamedTuple"]
        if variables := ", ".join(map(types.variable, self.generic)):
            bases += f", {self.names['Generic']}[{variables}]"
        fields = (
            Field(field, types.output(arg), hasattr(tuple, field))
            for field, arg in zip(self.fields, self.op.outputs, strict=True)
        )
        return Class(name, bases, tuple(fields))

    def _alias(self, name: str, deprecated: bool) -> Alias:
        if not deprecated:
            return Alias(name, self.name)
        message = f"Use {self.name}."
        return Alias(
            name, f"{self.names['deprecated_alias']}({self.name}, {message!r})"
        )
