"""The names that generated op functions use, besides the public ones."""

import functools
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeAlias, TypeVar

from typing_extensions import deprecated

from .base.dtypes import DType, String
from .core.tensor import AnyIn, In, Ref, RefIn, Tensor
from .op_defs.attrs import Attr
from .op_defs.op import Arg, Op
from .op_defs.package import FORMAT, Package, export_lazily
from .values.host import AnyHost, Array, HostList, Text, to_array
from .values.shapes import ShapeLike

__all__ = [
    "FORMAT",
    "AnyHost",
    "AnyIn",
    "Arg",
    "Attr",
    "In",
    "Op",
    "Package",
    "Ref",
    "RefIn",
    "ShapeLike",
    "StringIn",
    "Text",
    "deprecated_alias",
    "export_lazily",
    "frozen_array",
]

StringIn: TypeAlias = Tensor[String] | Text | Array | HostList

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def frozen_array(dtype: DType, shape: Sequence[int], items: Sequence[object]) -> Array:
    """Return a read-only array, for the default of a tensor attr."""
    array = to_array(items, dtype).reshape(shape)
    array.flags.writeable = False
    return array


def deprecated_alias(
    function: Callable[_Parameters, _Result], message: str
) -> Callable[_Parameters, _Result]:
    """Return a wrapper of `function` that warns when it is called."""
    alias = functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))
    return deprecated(message)(alias)
