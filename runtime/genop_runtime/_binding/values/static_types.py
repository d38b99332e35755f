"""Static types for tensors of some dtypes, and for the values that they give.

A method restricts `self` with a protocol, since mypy ignores a type variable's bound
there.
"""

from typing import Any, Protocol, TypeAlias

import numpy as np
from typing_extensions import TypeVar

from ..base import dtypes as d
from ..base.dtype import Number, Real
from .host import Array, HostList

T = TypeVar("T", bound=d.DType, default=Any)
Kind = TypeVar("Kind", covariant=True)
N = TypeVar("N")
S = TypeVar("S", bound=np.generic)


class Of(Protocol[Kind]):
    @property
    def dtype(self) -> Kind: ...


class Fetched(Protocol[N]):
    """A tensor or an operation, for which a session's run gives an `N`."""

    def _fetched(self, value: N) -> N: ...


_Float: TypeAlias = d.Float16 | d.BFloat16 | d.Float32 | d.Float64
_Complex: TypeAlias = d.Complex64 | d.Complex128
_Signed: TypeAlias = d.Int8 | d.Int16 | d.Int32 | d.Int64

Numbers: TypeAlias = Of[Number[Any, N]]
Reals: TypeAlias = Of[Real[Any, N]]
Integers: TypeAlias = Of[Real[Any, int]]
Bits: TypeAlias = Of[Real[Any, int] | d.Bool]
Inexact: TypeAlias = Of[_Float | _Complex]
SignedReals: TypeAlias = Of[_Float | _Signed]
Signed: TypeAlias = Of[_Float | _Signed | _Complex]
Operand: TypeAlias = N | Array | np.generic | HostList
"""A host value for an operator whose dtype takes Python numbers of type `N`."""
