"""`--target tensorflow`: the same functions without the scope, on `tf.Tensor`."""

import keyword

from genop_runtime import DType, string

from ..catalog import Catalog
from ..ops.model import Arg, Attr, Op
from ..ops.overlays import raw_ops_names
from .python.annotations import Annotator
from .python.function_builder import FunctionBuilder
from .python.literals import arguments, default, dict_of, quoted, tuple_of
from .python.namespace import STANDARD_IMPORTS, Namespace
from .python.package import build_modules, python_target
from .python.view import Declaration, Package, Signature

# The dtypes that are not attributes of `tf` itself.
_EXPERIMENTAL = ("float8", "float4", "int4", "uint4", "int2", "uint2")
# TensorFlow writes its wrappers as Python source. It adds "_" to most keywords.
_UNESCAPED = {"False", "None", "True", "async", "await", "nonlocal"}
_ESCAPED = {*keyword.kwlist, "exec", "print"} - _UNESCAPED
# As parameters, these hide names that a wrapper's own body needs.
_CLASHING = {"ctx", "dict", "isinstance", "len", "list", "name", "tld", "tuple"}
# For an attr so named, a wrapper compiles, but eagerly passes Python's own function.
_HALF_ESCAPED = {"exec", "print"}
_EXCEPTIONS = ("Error", "Exception", "Warning")


class TensorFlowNamespace(Namespace):
    RUNTIME = "tensorflow"
    IMPORTS = STANDARD_IMPORTS | {
        RUNTIME: "",
        "._defaults": "with_defaults",
        "._package": "by_graph by_wrapper deprecated_alias frozen_array tensor_attr",
        "._paths": "Text encode_paths",
        "._types": "AnyHost AnyIn Function In ShapeLike StringIn",
    }

    def dtype(self, dtype: DType) -> str:
        tf = self._use("", "tf")
        if dtype.name.startswith(_EXPERIMENTAL):
            return f"{tf}.as_dtype({quoted(dtype.name)})"
        return f"{tf}.{dtype.name}"


class _Annotator(Annotator[TensorFlowNamespace]):
    """Annotates without dtypes, since `tf.Tensor` is not generic."""

    REF_INPUT = REF_OUTPUT = "Tensor"

    def tensor_type(self, container: str, arg: Arg) -> str:
        return container

    def union(self, attr: Attr) -> str:
        return self._names["DType"]


class TensorFlowFunction(FunctionBuilder[TensorFlowNamespace]):
    TAKES_SCOPE = False

    def __init__(self, op: Op, names: TensorFlowNamespace) -> None:
        super().__init__(op, names)
        self.wrappable = can_wrap(op)
        self.raw_names = {} if op.library else raw_ops_names(op.name)
        self.members: tuple[Arg | Attr, ...] = *op.inputs, *op.explicit_attrs

    def annotator(self, names: TensorFlowNamespace) -> _Annotator:
        return _Annotator(self.op, names)

    def signature(self) -> Signature:
        inputs = self.inputs(self.annotator(self.names))
        return Signature(
            self.decorators(),
            (*inputs, *map(self.attr, self.required)),
            self.keywords(list(map(self.attr, self.optional))),
            self.result or self._outputs(),
        )

    def declaration(self) -> Declaration:
        op, names = self.op, self.names
        returns = f"{names['Sequence']}[{names['Any']}]" if self.result else None
        renamed = {
            k: quoted(m.name) for m in self.members if (k := self._key(m)) != m.name
        }
        library = op.library if self.wrappable else None
        call = [names["by_wrapper" if self.wrappable else "by_graph"], quoted(op.name)]
        if defaults := self._defaults():
            call = [names["with_defaults"], *call, dict_of(defaults)]
        return Declaration(
            self.constant,
            f"{names['Callable']}[..., {returns or self._outputs()}]",
            call[0],
            arguments(
                *call[1:],
                library=library and quoted(library),
                renamed=dict_of(renamed) if renamed else None,
            ),
        )

    def call_arguments(self) -> tuple[str, ...]:
        passed = (f"{self._key(m)}={self._value(m)}" for m in self.members)
        return *passed, "name=name"

    def _defaults(self) -> dict[str, str]:
        """Return the kind and the OpDef's default of each attr that has one."""
        return {
            self._key(a): tuple_of([quoted(a.kind), default(a, a.default, self.names)])
            for a in self.op.explicit_attrs
            if a.has_default
        }

    def _key(self, member: Arg | Attr) -> str:
        """Return the keyword by which the declared callable takes an input or attr."""
        if not self.wrappable:
            return self.parameters[member.name]
        name = self.raw_names.get(member.name, member.name)
        return f"{name}_" if name in _ESCAPED else name

    def _value(self, member: Arg | Attr) -> str:
        name = self.parameters[member.name]
        names = self.names.within(self.parameters.values())
        if self._takes_paths(member):
            return f"{names['encode_paths']}({name})"
        if not isinstance(member, Attr) or member.element != "tensor":
            return name
        convert = names["tensor_attr"]
        return (
            f"[{convert}(_) for _ in {name}]"
            if member.is_list
            else f"{convert}({name})"
        )

    def _takes_paths(self, member: Arg | Attr) -> bool:
        if isinstance(member, Attr):
            return member.element == "string" and not member.allowed
        return not member.is_ref and self.op.dtypes_of(member) == (string,)

    def _outputs(self) -> str:
        if not self.op.outputs:  # Eagerly, there is no operation.
            return f"{self.names['Operation']} | None"
        return self.annotator(self.names).output(self.op.outputs[0])


def can_wrap(op: Op) -> bool:
    """Return whether TensorFlow's own wrapper of the op can be relied on.

    A wrapper that does not compile, or is missing, is found out on import.
    """
    names = {arg.name for arg in op.inputs} | {a.name for a in op.explicit_attrs}
    return not (
        (names & _CLASHING if op.library else "name" in names)
        or names & _UNESCAPED
        or any(attr.name in _HALF_ESCAPED for attr in op.explicit_attrs)
        or names & {f"{name}_" for name in names & _ESCAPED}
        or any(attr.element == "tensor" for attr in op.attrs)  # These fail eagerly.
        or any(name.endswith(_EXCEPTIONS) for name in names)
    )


def view(catalog: Catalog) -> Package:
    modules, _ = build_modules(catalog.ops, TensorFlowNamespace, TensorFlowFunction)
    return Package(catalog.tensorflow, modules)


TARGET = python_target(
    "tensorflow",
    view,
    (
        "__init__.py",
        "_package.py",
        "_nodes.py",
        "_defaults.py",
        "_paths.py",
        "_types.py",
    ),
    "generated/tf_ops",
)
