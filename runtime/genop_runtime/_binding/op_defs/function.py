"""The value of a function attr."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ..base.dtypes import DType
from ..c.ownership import ImmutableCWrapper


@dataclass(frozen=True)
class Function(ImmutableCWrapper, ABC):
    """A traced function, made by `function` and registered wherever it is used."""

    name: str
    """Its name, which ends in a hash of the body."""
    input_dtypes: tuple[DType, ...]
    """The dtypes of its arguments."""
    output_dtypes: tuple[DType, ...]
    """The dtypes of its results."""

    @abstractmethod
    def apply(self, *call: Any) -> Any:
        """Finish a `Scope.apply` that has this attr. For the runtime's own use.

        Only a function knows what it captures, and what must be registered for it.
        """
