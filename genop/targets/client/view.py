"""The data that a client's templates use. Each string is Python source."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    name: str
    parameters: Sequence[str]
    """The parameters after `self`."""
    returns: str
    docstring: str
    arguments: Sequence[str]
    """The arguments of `Client._run` for a signature, or of `Client._call`."""
    outputs: Sequence[str] | None = None
    """For a signature, the arguments of its named tuple."""
