"""What an element type is. `dtypes` has a class and an instance for each."""

from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from typing import Any, Generic

import numpy as np
from typing_extensions import TypeVar

from .errors import ArgumentTypeError, UnimplementedError

BY_CODE: "dict[int, DType]" = {}
BY_NAME: "dict[str, DType]" = {}
REF_OFFSET = 100

Scalar = TypeVar("Scalar", bound=np.generic, covariant=True, default=Any)
PythonNumber = TypeVar("PythonNumber", covariant=True, default=Any)


class DType(Generic[Scalar]):
    """The element type of a tensor, such as `float32`."""

    def __init__(self, name: str, code: int) -> None:
        self.name = name
        """Its name, which is also its attribute of this package."""
        self.code = code
        """Its number in TensorFlow's DataType."""
        self.is_opaque = name in ("resource", "variant")
        """Whether it is resource or variant, whose tensors have no NumPy value."""
        BY_CODE[code] = BY_NAME[name] = self

    @cached_property
    def numpy(self) -> np.dtype[Scalar]:
        """The NumPy dtype of host values. Quantized types use plain integers."""
        if self.is_opaque:
            raise ArgumentTypeError(f"a {self} tensor is opaque: it has no host value")
        name = "object" if self.name == "string" else self.name.removeprefix("q")
        if name not in np.sctypeDict:
            import_module("ml_dtypes")  # Registers bfloat16 and others with NumPy.
        if name not in np.sctypeDict:
            raise UnimplementedError(f"{self} needs a newer release of ml_dtypes")
        return np.dtype(name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name


def from_code(code: int) -> DType:
    """Return the dtype with this DataType number; for a ref, its base dtype."""
    try:
        return BY_CODE[code % REF_OFFSET]
    except KeyError:
        raise UnimplementedError(f"dtype number {code} is unknown to genop") from None


def listing(dtypes: Iterable[DType]) -> str:
    return ", ".join(dtype.name for dtype in dtypes)


def checked_dtype(value: object) -> DType:
    if not isinstance(value, DType):
        raise ArgumentTypeError(f"expected a dtype such as rt.float32, got {value!r}")
    return value


class Number(DType[Scalar], Generic[Scalar, PythonNumber]):
    """A dtype with arithmetic, and the widest of Python's numbers that it takes."""


class Real(Number[Scalar, PythonNumber]):
    """A number that has an order."""
