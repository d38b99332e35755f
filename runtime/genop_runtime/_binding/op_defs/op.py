"""An op as a generated module declares it, and the validated plan of one call."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import islice
from typing import Generic, NamedTuple, TypeAlias, TypeVar, cast

from ..base.dtype import checked_dtype
from ..base.dtypes import DType, resource
from ..base.errors import (
    ArgumentTypeError,
    Error,
    InvalidArgumentError,
    UnimplementedError,
)
from ..c.tf_graph import EncodedAttr
from ..values.host import Array, infer_dtype, to_array
from ..values.op_traits import (
    CONSTANTS,
    FILE_READERS,
    GRAPH_ONLY,
    may_wait,
    needs_graph_pass,
)
from .attrs import Attr, TypedValue, as_list
from .function import Function
from .package import Package

Result = TypeVar("Result")
_Output = TypeVar("_Output", covariant=True)

MAX_OUTPUTS = 2**20
_MAX_CACHED_BYTES = 4096


class Arg(NamedTuple):
    """An input or an output."""

    name: str
    dtype: DType | str
    """A fixed dtype, or the name of a type or list(type) attr."""
    length: str | None = None
    """The name of the attr that counts a list of one dtype."""
    ref: bool = False


class Op(Generic[_Output]):
    """An op's signature, generic in what its function returns.

    Calls pass the inputs, then the attrs that no input determines, both in the order
    given here.

    Args:
        result: The named tuple for several outputs.
        library: The op library to load first, relative to the package.
    """

    def __init__(
        self,
        package: Package,
        op_type: str,
        *,
        inputs: Sequence[Arg] = (),
        outputs: Sequence[Arg] = (),
        attrs: Sequence[Attr] = (),
        result: Callable[..., object] | None = None,
        library: str | None = None,
    ) -> None:
        self.package = package
        self.type = op_type
        self.c_type = op_type.encode()
        self.needs_graph_pass = bool(needs_graph_pass(op_type))
        self.may_wait = bool(may_wait(op_type))
        self.inputs = inputs
        self.outputs = outputs
        self.attrs = {attr.name: attr for attr in attrs}
        inferred = {name for arg in inputs for name in (arg.dtype, arg.length)}
        self.explicit = [attr for attr in attrs if attr.name not in inferred]
        self.takes_lists = any(map(self.is_list, inputs))
        self.has_refs = any(arg.ref for arg in (*inputs, *outputs))
        self.returns_tensor = len(outputs) == 1 and not self.is_list(outputs[0])
        self.plans: dict[tuple[object, ...], Plan] = {}
        self.bindings: dict[Hashable, Binding] = {}
        self._result = result
        self._library = library

    def is_list(self, arg: Arg) -> bool:
        return arg.length is not None or self.has_type_list(arg)

    def has_type_list(self, arg: Arg) -> bool:
        return isinstance(arg.dtype, str) and self.attrs[arg.dtype].is_list

    def encode(self, values: Sequence[object]) -> tuple[EncodedAttr, ...]:
        """Encode the explicit attrs that differ from their defaults."""
        encoded_attrs = []
        for attr, value in zip(self.explicit, values):
            if value is not attr.default:
                try:
                    if attr.element == "tensor" and not attr.is_list:
                        value = TypedValue(*self._tensor(attr, value, values))
                    if pair := attr.encode_unless_default(value):
                        encoded_attrs.append(pair)
                except Error as error:
                    raise error.within(attr.parameter) from None
        return tuple(encoded_attrs)

    def constant(self, values: Sequence[object]) -> tuple[Array, DType]:
        """Return the value and the dtype that a Const's attrs give."""
        given = {attr.name: value for attr, value in zip(self.explicit, values)}
        dtype = checked_dtype(given["dtype"])
        return to_array(given["value"], dtype), dtype

    def _tensor(
        self, attr: Attr, value: object, values: Sequence[object]
    ) -> tuple[object, DType]:
        if self.type in CONSTANTS:
            return self.constant(values)
        has_default = hasattr(attr.default, "dtype")
        preferred = infer_dtype([attr.default]) if has_default else None
        return value, infer_dtype([value], preferred)

    def link(self, attrs: Sequence[EncodedAttr]) -> tuple[EncodedAttr, ...]:
        """Return those of a call's attrs that the library has, or raise.

        An older library may lack an attr that the call leaves at its default.
        """
        definition, present = self._definition, []
        for name, value in attrs:
            attr = self.attrs[name.decode()]
            if attr.is_in(definition) or name.startswith(b"_"):  # Any op takes those.
                present.append((name, value))
            elif value != attr.encoded_default:
                what = f"the attr {attr.name!r}"
                raise UnimplementedError(self.package.missing_message(what))
        return tuple(present)

    @cached_property
    def restated_defaults(self) -> list[EncodedAttr]:
        """The defaults that calls must send, since the library would not use them."""
        return [
            (attr.name.encode(), attr.encoded_default)
            for attr in self.attrs.values()
            if attr.encoded_default
            if self.needs_graph_pass
            or not attr.is_in(self._definition, with_default=True)
        ]

    @cached_property
    def _definition(self) -> bytes:
        return self.package.link(self.type, self._library)

    def pack(self, tensors: Sequence[object], lengths: Sequence[int | None]) -> _Output:
        """Group flat outputs as the function returns them; None marks a single one."""
        if not self._result and lengths[0] is not None:
            return tensors  # type: ignore[return-value]  # A cast would be a call.
        rest = iter(tensors)
        groups = [next(rest) if n is None else list(islice(rest, n)) for n in lengths]
        return cast(_Output, self._result(*groups) if self._result else groups[0])


AnyOp: TypeAlias = Op[object]


class Plan:
    """What a call's attrs and input dtypes determine; validated once, then cached.

    Args:
        input_dtypes: For each input a dtype or, for a list, a tuple of them.
    """

    def __init__(
        self,
        op: AnyOp,
        input_dtypes: Sequence[DType | Sequence[DType]],
        attrs: Sequence[object],
        encoded_attrs: tuple[EncodedAttr, ...],
    ) -> None:
        inferred = _infer_attrs(op, input_dtypes)
        values = {attr.name: attr.default for attr in op.attrs.values()} | inferred
        values.update((a.name, v) for a, v in zip(op.explicit, attrs, strict=True))
        self.attrs = values if any(a.element == "func" for a in op.explicit) else {}
        """The value of each attr, kept only for functions to be checked against."""
        self.inferred = op.link(
            [(name.encode(), op.attrs[name].encode(x)) for name, x in inferred.items()]
        )
        given = {name for name, _ in (*encoded_attrs, *self.inferred)}
        defaults = [pair for pair in op.restated_defaults if pair[0] not in given]
        self.encoded_attrs = op.link([*encoded_attrs, *defaults])
        self.functions: list[Function] = []
        for attr, value in zip(op.explicit, attrs):
            if attr.element == "func" and value is not attr.default:
                for function in as_list(value) if attr.is_list else [value]:
                    assert isinstance(function, Function)  # It was encoded as one.
                    self.functions.append(function)
        self.unnamed_resource = _is_empty_string(values.get("shared_name")) and any(
            arg.dtype is resource for arg in op.outputs
        )
        """Whether it creates a resource that lacks a `shared_name` to identify it."""
        self.lengths: list[int | None] = []
        self.dtypes: list[DType] = []
        for arg in op.outputs:
            self._add_output(op, arg, values)
        size = len(self.dtypes) + sum(len(value) for _, value in encoded_attrs)
        self.is_cacheable = size < _MAX_CACHED_BYTES and not self.functions
        """Whether it is small enough to cache, and has no function attrs."""
        self.is_simple = self.is_cacheable and not (
            self.unnamed_resource
            or op.has_refs
            or op.type in GRAPH_ONLY
            or op.type in FILE_READERS
        )
        """Whether it is cacheable, and needs no special handling by a backend."""

    def _add_output(self, op: AnyOp, arg: Arg, values: dict[str, object]) -> None:
        dtype = values[arg.dtype] if isinstance(arg.dtype, str) else arg.dtype
        if op.has_type_list(arg):
            dtypes = list(as_list(dtype))
        elif arg.length:
            # TensorFlow allocates the outputs before it checks anything.
            count = cast(int, values[arg.length])
            if not 0 <= count <= MAX_OUTPUTS - len(self.dtypes):
                raise InvalidArgumentError(
                    f"{op.attrs[arg.length].parameter}: an op may have 0 to "
                    f"{MAX_OUTPUTS:,} outputs, not {count:,}"
                )
            dtypes = [dtype] * count
        else:
            dtypes = [dtype]
        self.lengths.append(len(dtypes) if op.is_list(arg) else None)
        self.dtypes += cast(list[DType], dtypes)


class Binding:
    """How to convert the inputs of all calls that have the same cache key.

    Args:
        lists: The indices of the inputs that are lists.
        hosts: For each host value: its input, its position in a list input, its dtype.
    """

    __slots__ = ("hosts", "is_ready", "lists", "plan")

    def __init__(
        self,
        plan: Plan,
        lists: Sequence[int],
        hosts: Sequence[tuple[int, int | None, DType]],
    ) -> None:
        self.plan = plan
        self.lists = lists
        self.hosts = hosts
        self.is_ready = not (lists or hosts)
        """Whether the inputs are all single tensors, which need no conversion."""


def _infer_attrs(
    op: AnyOp, input_dtypes: Sequence[DType | Sequence[DType]]
) -> dict[str, object]:
    """Infer attrs from the input dtypes, and check that the inputs agree."""
    values: dict[str, object] = {}
    sources: dict[str, str] = {}

    def unify(name: str, value: object, arg: Arg) -> None:
        if name not in values:
            op.attrs[name].check(value)
            values[name], sources[name] = value, arg.name
        elif values[name] != value:
            what = "length" if isinstance(value, int) else "dtype"
            other = "its first item" if sources[name] == arg.name else sources[name]
            raise _mismatch(what, f"{values[name]} like {other}", value)

    for arg, given in zip(op.inputs, input_dtypes, strict=True):
        try:
            group = as_list(given) if arg.length else [given]
            if arg.length:
                unify(arg.length, len(group), arg)
            for dtype in group:
                if isinstance(arg.dtype, str):
                    unify(arg.dtype, dtype, arg)
                elif dtype is not arg.dtype:
                    raise _mismatch("dtype", arg.dtype, dtype)
        except Error as error:
            raise error.within(arg.name) from None
    for arg in op.inputs:
        if isinstance(arg.dtype, str) and arg.dtype not in values:
            if not isinstance(op.attrs[arg.dtype].default, DType):
                raise InvalidArgumentError(f"{arg.name}: an empty list has no dtype")
    return values


def _is_empty_string(value: object) -> bool:
    return isinstance(value, str | bytes) and not value


def _mismatch(what: str, expected: object, given: object) -> Error:
    kind = InvalidArgumentError if what == "length" else ArgumentTypeError
    return kind(f"expected {what} {expected}, got {given}")
