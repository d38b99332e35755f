"""One op as a function that takes a scope, generic over its dtypes."""

from itertools import product

from genop_runtime import DType

from ...ops.model import Op
from ..python.function_builder import FunctionBuilder
from ..python.literals import tuple_of
from ..python.view import Declaration, Parameter, Signature
from .annotations import GenericAnnotator, generic_attrs
from .declarations import op_arguments
from .dtype_sets import class_of
from .namespace import RuntimeNamespace

# Each defaulted attr that types an output doubles the overloads; past this, use Any.
_MAX_OVERLOADED_ATTRS = 4


class ScopedFunction(FunctionBuilder[RuntimeNamespace]):
    TAKES_SCOPE = True

    def __init__(self, op: Op, names: RuntimeNamespace) -> None:
        super().__init__(op, names)
        self.generic = generic_attrs(op)
        self.defaulted = [attr for attr in self.generic if attr in self.optional]

    def annotator(self, names: RuntimeNamespace) -> GenericAnnotator:
        return GenericAnnotator(self.op, names)

    def signature(self) -> Signature:
        fixed = {attr.name: "Any" for attr in self.defaulted}
        keywords = list(map(self.attr, self.optional))
        return self._signature(self.decorators(), fixed, keywords)

    def overloads(self) -> tuple[Signature, ...]:
        """Return an overload for each way to give or omit the attrs that type outputs.

        A parameter typed by a variable cannot have a default. So such an attr is either
        absent, and the output has its default's type, or required.
        """
        if not 0 < len(self.defaulted) <= _MAX_OVERLOADED_ATTRS:
            return ()
        overloads, types = [], self.annotator(self.names)
        for choice in product((True, False), repeat=len(self.defaulted)):
            fixed = {
                attr.name: class_of(attr.api_default)
                for attr, absent in zip(self.defaulted, choice, strict=True)
                if absent and isinstance(attr.api_default, DType)
            }
            keywords = [
                (
                    Parameter(self.parameters[attr.name], types.variable(attr))
                    if attr in self.defaulted
                    else self.attr(attr)
                )
                for attr in self.optional
                if attr.name not in fixed
            ]
            overloads.append(
                self._signature((self.names["overload"],), fixed, keywords)
            )
        return tuple(overloads)

    def declaration(self) -> Declaration:
        op, names = self.op, self.names
        erased = GenericAnnotator(op, names, {a.name: "Any" for a in self.generic})
        return Declaration(
            self.constant,
            f"{names['Op']}[{self._returns(erased)}]",
            names["Op"],
            op_arguments(op, names, self.parameters, self.fields, self.result),
        )

    def call_arguments(self) -> tuple[str, ...]:
        """Return the arguments of `Scope.apply`."""
        inputs = tuple_of([self.parameters[arg.name] for arg in self.op.inputs])
        attrs = [self.parameters[attr.name] for attr in self.op.explicit_attrs]
        return self.constant, "name", inputs, *([tuple_of(attrs)] if attrs else [])

    def result_bases(self) -> str:
        bases, types = super().result_bases(), self.annotator(
            self.names.within(self.fields)
        )
        variables = ", ".join(map(types.variable, self.generic))
        return f"{bases}, {self.names['Generic']}[{variables}]" if variables else bases

    def _signature(
        self, decorators: tuple[str, ...], fixed: dict[str, str], attrs: list[Parameter]
    ) -> Signature:
        types = GenericAnnotator(self.op, self.names, fixed)
        required = (
            (
                Parameter(self.parameters[attr.name], types.variable(attr))
                if attr in self.generic
                else self.attr(attr)
            )
            for attr in self.required
        )
        positional = (
            Parameter("scope", self.names["Scope"]),
            *self.inputs(types),
            *required,
        )
        return Signature(
            decorators, positional, self.keywords(attrs), self._returns(types)
        )

    def _returns(self, types: GenericAnnotator) -> str:
        if self.result:
            arguments = ", ".join(map(types.variable, self.generic))
            return f"{self.result}[{arguments}]" if arguments else self.result
        outputs = self.op.outputs
        return types.output(outputs[0]) if outputs else self.names["Operation"]
