"""Ops as immutable data that knows nothing of the output language."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Final, NoReturn, TypeAlias

from genop_runtime import DType


class NoDefaultError(Exception):
    """`NO_DEFAULT` was used as a value. Jinja's `int` would swallow a TypeError."""


class Missing(Enum):
    NO_DEFAULT = "no default"

    def __repr__(self) -> NoReturn:
        raise NoDefaultError(
            "NO_DEFAULT is not a value: test has_default or is_optional first"
        )

    __str__ = __bool__ = __int__ = __float__ = __repr__


NO_DEFAULT: Final = Missing.NO_DEFAULT

_OLDEST_GRAPH_VERSION = 1645  # That of TensorFlow 2.15.


@dataclass(frozen=True)
class TensorValue:
    """The default of a tensor attr."""

    dtype: DType
    shape: tuple[int, ...]
    items: tuple[complex | bytes, ...]


Value: TypeAlias = (
    str | bytes | float | DType | TensorValue | tuple["Value", ...] | None
)
"""What an attr holds. Lists and shapes are tuples; a function is its name."""


@dataclass(frozen=True, kw_only=True)
class Arg:
    """An input or output. One of `dtype`, `type_attr` and `type_list_attr` is set."""

    name: str
    api_name: str
    """The name after ApiDef renames."""
    description: str = ""
    dtype: DType | None = None
    type_attr: str = ""
    type_list_attr: str = ""
    number_attr: str = ""
    is_ref: bool = False

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)


@dataclass(frozen=True, kw_only=True)
class Attr:
    """A setting of an op, which is fixed when the op is built."""

    name: str
    api_name: str
    """The name after ApiDef renames."""
    description: str = ""
    element: str
    """string, int, float, bool, type, shape, tensor or func."""
    is_list: bool = False
    default: Value | Missing = field(default=NO_DEFAULT, repr=False)
    """The OpDef's default."""
    api_default: Value | Missing = field(default=NO_DEFAULT, repr=False)
    """The default after ApiDef overlays."""
    allowed: tuple[DType | str | bytes, ...] = ()
    """Dtypes or strings; empty if any will do."""
    minimum: int | None = None

    @property
    def kind(self) -> str:
        return f"list({self.element})" if self.is_list else self.element

    @cached_property
    def dtypes(self) -> tuple[DType, ...]:
        """The allowed values of a type attr."""
        return tuple(value for value in self.allowed if isinstance(value, DType))

    @property
    def has_default(self) -> bool:
        return self.default is not NO_DEFAULT

    @property
    def is_optional(self) -> bool:
        return self.api_default is not NO_DEFAULT


@dataclass(frozen=True)
class Endpoint:
    """A public name of an op, from an ApiDef."""

    name: str
    deprecated: bool = False
    deprecation_version: int | None = None
    """The major version of TensorFlow from which it is deprecated."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Formula:
    """A formula in an op's prose, where it stands as `text`, marked as code."""

    text: str
    tex: str


@dataclass(frozen=True, kw_only=True)
class Op:
    """An OpDef, with its documentation and its ApiDefs applied."""

    name: str
    summary: str = ""
    description: str = ""
    formulas: tuple[Formula, ...] = ()
    inputs: tuple[Arg, ...] = ()
    outputs: tuple[Arg, ...] = ()
    attrs: tuple[Attr, ...] = ()
    is_stateful: bool = False
    is_commutative: bool = False
    is_aggregate: bool = False
    is_distributed_communication: bool = False
    allows_uninitialized_input: bool = False
    control_outputs: tuple[str, ...] = ()
    deprecation: str | None = None
    """The whole message, if the op is deprecated."""
    deprecation_explanation: str = ""
    deprecation_version: int | None = None
    """The GraphDef version from which TensorFlow refuses the op."""
    visibility: str = "VISIBLE"
    """VISIBLE, HIDDEN or SKIP, as in an ApiDef."""
    endpoints: tuple[Endpoint, ...] = ()
    arg_order: tuple[str, ...] = ()
    """The inputs' names in the order that callers give them, if not the OpDef's."""
    library: str | None = None
    """The op library that registers it, relative to the generated package."""

    @cached_property
    def attr(self) -> dict[str, Attr]:
        return {attr.name: attr for attr in self.attrs}

    @cached_property
    def explicit_attrs(self) -> tuple[Attr, ...]:
        """The attrs that the inputs do not determine."""
        inferred = {
            name
            for arg in self.inputs
            for name in (arg.type_attr, arg.type_list_attr, arg.number_attr)
        }
        return tuple(attr for attr in self.attrs if attr.name not in inferred)

    def dtypes_of(self, arg: Arg) -> tuple[DType, ...]:
        """Return the dtypes that an input or output can have; none if any will do."""
        if arg.dtype:
            return (arg.dtype,)
        return self.attr[arg.type_attr or arg.type_list_attr].dtypes

    @property
    def is_removed(self) -> bool:
        """Whether every TensorFlow that genop supports refuses to build the op."""
        version = self.deprecation_version
        return version is not None and version <= _OLDEST_GRAPH_VERSION

    @property
    def members(self) -> tuple[Arg | Attr, ...]:
        """The inputs and attrs, which share a namespace."""
        return *self.inputs, *self.attrs

    @property
    def ordered_inputs(self) -> tuple[Arg, ...]:
        by_name = {arg.name: arg for arg in self.inputs}
        return tuple(by_name[name] for name in self.arg_order or by_name)
