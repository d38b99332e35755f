"""The value of a function attr."""

from dataclasses import dataclass, field

from ._capi import CData, View
from .dtypes import DType


@dataclass(frozen=True)
class Function(View):
    """A traced function, made by `function` and registered wherever it is used."""

    name: str
    """Ends in a hash of the body, so equal names mean equal functions."""
    input_dtypes: tuple[DType, ...]
    output_dtypes: tuple[DType, ...]
    _c: CData = field(repr=False, compare=False)
    _callees: "tuple[Function, ...]" = field(repr=False, compare=False)
    """Every function that the body uses, directly or not."""
