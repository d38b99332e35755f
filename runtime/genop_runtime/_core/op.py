"""An op as a generated module declares it, and the checked plan of one call."""

from collections.abc import Callable, Hashable, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeAlias, TypeVar, cast

from .._c.graphs import Setting
from .._values.facts import facts
from .._values.host import infer_dtype
from ..dtypes import DType, checked_dtype, resource
from ..errors import ArgumentTypeError, Error, InvalidArgumentError, UnimplementedError
from .attrs import Attr, TypedValue, as_list
from .function import Function
from .package import Package

Result = TypeVar("Result")
_Given = TypeVar("_Given", covariant=True)

MAX_OUTPUTS = 2**20
_MAX_KEPT_BYTES = 4096


class Arg(NamedTuple):
    """An input or an output."""

    name: str
    dtype: DType | str
    """A fixed dtype, or the name of a type or list(type) attr."""
    length: str | None = None
    """The name of the attr that counts a list of one dtype."""
    ref: bool = False


class Op(Generic[_Given]):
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
        self.facts = facts(op_type)
        self.inputs = inputs
        self.outputs = outputs
        self.attrs = {attr.name: attr for attr in attrs}
        inferred = {name for arg in inputs for name in (arg.dtype, arg.length)}
        self.explicit = [attr for attr in attrs if attr.name not in inferred]
        self.takes_lists = any(map(self.is_list, inputs))
        self.has_refs = any(arg.ref for arg in (*inputs, *outputs))
        self.gives_tensor = len(outputs) == 1 and not self.is_list(outputs[0])
        self.plans: dict[tuple[object, ...], Plan] = {}
        self.bindings: dict[Hashable, Binding] = {}
        self._result = result
        self._library = library
        self._linked = False
        self._library_attrs: set[str] | None = None

    def is_list(self, arg: Arg) -> bool:
        return arg.length is not None or self.has_type_list(arg)

    def has_type_list(self, arg: Arg) -> bool:
        return isinstance(arg.dtype, str) and self.attrs[arg.dtype].is_list

    def encode(self, values: Sequence[object]) -> tuple[Setting, ...]:
        """The attrs to send."""
        settings = []
        for attr, value in zip(self.explicit, values):
            if value is not attr.default:
                try:
                    if attr.element == "tensor" and not attr.is_list:
                        dtype = self._tensor_dtype(attr, value, values)
                        value = TypedValue(value, dtype)
                    if setting := attr.setting(value):
                        settings.append(setting)
                except Error as error:
                    raise error.within(attr.parameter) from None
        return tuple(settings)

    def _tensor_dtype(
        self, attr: Attr, value: object, values: Sequence[object]
    ) -> DType:
        if self.facts.is_constant:
            return checked_dtype(values[self.explicit.index(self.attrs["dtype"])])
        usual = infer_dtype([attr.default]) if hasattr(attr.default, "dtype") else None
        return infer_dtype([value], usual)

    def link(self, settings: Sequence[Setting]) -> None:
        """Check that the loaded library has this op and these attrs."""
        if not self._linked:
            self._library_attrs = self.package.link(self.type, self._library)
            self._linked = True
        if self._library_attrs is not None:
            for name, _ in settings:
                if name.decode() not in self._library_attrs:
                    what = f"the attr {name.decode()!r}"
                    raise UnimplementedError(self.package.lacks(what))

    def pack(self, tensors: Sequence[object], lengths: Sequence[int | None]) -> _Given:
        """Group flat outputs as the function returns them; None marks a single one."""
        if not self._result and lengths[0] is not None:
            return tensors  # type: ignore[return-value]  # A cast would be a call.
        rest = iter(tensors)
        groups = [next(rest) if n is None else list(islice(rest, n)) for n in lengths]
        return cast(_Given, self._result(*groups) if self._result else groups[0])


AnyOp: TypeAlias = Op[object]


class Plan:
    """All that follows from a call's attrs and input dtypes; checked once, then reused.

    Args:
        input_dtypes: For each input a dtype or, for a list, a tuple of them.
    """

    def __init__(
        self,
        op: AnyOp,
        input_dtypes: Sequence[DType | Sequence[DType]],
        attrs: Sequence[object],
        settings: tuple[Setting, ...],
    ) -> None:
        inferred = _infer_attrs(op, input_dtypes)
        values = {attr.name: attr.default for attr in op.attrs.values()} | inferred
        values.update((a.name, v) for a, v in zip(op.explicit, attrs, strict=True))
        self.settings = settings
        self.inferred = tuple(
            (name.encode(), op.attrs[name].encode(value))
            for name, value in inferred.items()
        )
        changed = [
            s for s in self.inferred if not op.attrs[s[0].decode()].is_default(s[1])
        ]
        op.link([*settings, *changed])
        self.functions: list[Function] = []
        for attr, value in zip(op.explicit, attrs):
            if attr.element == "func" and value is not attr.default:
                for function in as_list(value) if attr.is_list else [value]:
                    assert isinstance(function, Function)  # It was encoded as one.
                    if op.facts.calls:
                        function.check_call(
                            attr.name,
                            *(as_list(values[name]) for name in op.facts.calls),
                        )
                    self.functions.append(function)
        self.has_closures = any(f.captures or f.awaited for f in self.functions)
        self.unnamed_resource = _is_blank(values.get("shared_name")) and any(
            arg.dtype is resource for arg in op.outputs
        )
        """The op makes a resource that TensorFlow may take for another unnamed one."""
        self.lengths: list[int | None] = []
        self.dtypes: list[DType] = []
        for arg in op.outputs:
            self._add_output(op, arg, values)
        size = len(self.dtypes) + sum(len(value) for _, value in settings)
        self.is_light = size < _MAX_KEPT_BYTES and not self.functions
        """It holds little enough to be kept for later calls."""
        self.is_plain = self.is_light and not (
            self.unnamed_resource or op.has_refs or op.facts.graph_only
        )
        """It is light, and its settings and operands are all that a backend needs."""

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
    """How the calls of one signature match their op.

    Args:
        lists: The indices of the inputs that are lists.
        hosts: Each host value's input, its place if that is a list, and its dtype.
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
        """The inputs serve as operands just as they are."""


def _infer_attrs(
    op: AnyOp, input_dtypes: Sequence[DType | Sequence[DType]]
) -> dict[str, object]:
    """The values of the attrs that the inputs determine, checked against each other."""
    values: dict[str, object] = {}
    sources: dict[str, str] = {}

    def settle(name: str, value: object, arg: Arg) -> None:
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
                settle(arg.length, len(group), arg)
            for dtype in group:
                if isinstance(arg.dtype, str):
                    settle(arg.dtype, dtype, arg)
                elif dtype is not arg.dtype:
                    raise _mismatch("dtype", arg.dtype, dtype)
        except Error as error:
            raise error.within(arg.name) from None
    for arg in op.inputs:
        if isinstance(arg.dtype, str) and arg.dtype not in values:
            if not isinstance(op.attrs[arg.dtype].default, DType):
                raise InvalidArgumentError(f"{arg.name}: an empty list has no dtype")
    return values


def _is_blank(value: object) -> bool:
    return isinstance(value, str | bytes) and not value


def _mismatch(what: str, expected: object, given: object) -> Error:
    kind = InvalidArgumentError if what == "length" else ArgumentTypeError
    return kind(f"expected {what} {expected}, got {given}")
