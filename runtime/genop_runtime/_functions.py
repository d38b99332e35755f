"""The value of a function attr."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import dtypes
from ._capi import CData, View
from .dtypes import DType
from .errors import ArgumentTypeError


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


# For each op that just calls its functions, the attrs with their inputs and outputs.
_CALLERS = {
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], ("Tin", "Tout")),
    **dict.fromkeys(["If", "StatelessIf", "Case", "StatelessCase"], ("Tin", "Tout")),
    **dict.fromkeys(["While", "StatelessWhile"], ("T", "T")),
    "RemoteCall": ("Tin", "Tout"),
}


def check_call(
    op_type: str, attr: str, function: Function, values: Mapping[str, Any]
) -> None:
    """Hold a function against its op's attrs. Eagerly, a mismatch would abort."""
    if op_type not in _CALLERS:
        return
    inputs, outputs = (tuple(values[name]) for name in _CALLERS[op_type])
    if attr == "cond":  # One result, of any dtype.
        outputs = function.output_dtypes[:1] or (dtypes.bool,)
    if (function.input_dtypes, function.output_dtypes) != (inputs, outputs):
        raise ArgumentTypeError(
            f"{attr}: expected a function from {list(inputs)} to {list(outputs)}, got "
            f"one from {list(function.input_dtypes)} to {list(function.output_dtypes)}"
        )
