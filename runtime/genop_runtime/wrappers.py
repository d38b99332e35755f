"""What generated packages import. Within a package format, none of this changes."""

import functools
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeAlias, TypeVar

from typing_extensions import deprecated

from ._core.attrs import Attr
from ._core.op import Arg, Op
from ._core.package import FORMAT, Package, export_lazily
from ._core.tensor import AnyIn, In, Tensor
from ._values.host import AnyHost, Array, HostList, to_array
from ._values.shapes import ShapeLike
from .dtypes import DType, String

__all__ = [
    "FORMAT",
    "AnyHost",
    "AnyIn",
    "Arg",
    "Attr",
    "In",
    "Op",
    "Package",
    "ShapeLike",
    "StringIn",
    "deprecated_alias",
    "export_lazily",
    "frozen_array",
]

StringIn: TypeAlias = Tensor[String] | str | bytes | Array | HostList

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
