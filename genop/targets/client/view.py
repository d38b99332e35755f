"""What a client's templates see. A string here is Python source."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    name: str
    parameters: Sequence[str]
    """After `self`."""
    returns: str
    docstring: str
    arguments: Sequence[str]
    """Those of `Client._run` for a signature, and of `Client._call` for a function."""
    outputs: Sequence[str] | None = None
    """For a signature, the arguments of its named tuple."""
