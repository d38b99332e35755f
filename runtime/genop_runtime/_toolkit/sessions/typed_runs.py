"""The static type of a run's results, which follows from its fetches. For checkers."""

# A tuple of fetches is a sequence too, but gets the more exact type.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypedDict, TypeVar, Unpack, overload

from ..._binding.base.dtype import Number
from ..._binding.base.dtypes import Bool
from ..._binding.running.session import Session
from ..._binding.running.steps import Feeds, Fetch, Fetches
from ..._binding.values.static_types import Fetched

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
Key = TypeVar("Key")


class _Numbers(Fetched[A], Protocol):
    """No operation or string, whose type pyright would give to its neighbours."""

    @property
    def dtype(self) -> Number | Bool: ...


class _NamedTuple(Protocol):
    def _asdict(self) -> object: ...


class _Options(TypedDict, total=False):
    targets: Sequence[Fetch]
    timeout: float | None


class TypedSession(Session):
    @overload
    def run(
        self,
        fetches: Fetched[A],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> A: ...
    @overload
    def run(
        self,
        fetches: _NamedTuple,
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> Any: ...
    @overload
    def run(
        self,
        fetches: tuple[Fetched[A], Fetched[B]],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> tuple[A, B]: ...
    @overload
    def run(
        self,
        fetches: tuple[Fetched[A], Fetched[B], Fetched[C]],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> tuple[A, B, C]: ...
    @overload
    def run(
        self,
        fetches: tuple[Fetched[A], Fetched[B], Fetched[C], Fetched[D]],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> tuple[A, B, C, D]: ...
    @overload
    def run(
        self,
        fetches: tuple[_Numbers[A], ...],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> tuple[A, ...]: ...
    @overload
    def run(
        self,
        fetches: Sequence[_Numbers[A]],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> list[A]: ...
    @overload
    def run(
        self,
        fetches: Mapping[Key, _Numbers[A]],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> dict[Key, A]: ...
    @overload
    def run(
        self,
        fetches: Sequence[Fetches] | Mapping[Any, Fetches],
        feeds: Feeds | None = None,
        **options: Unpack[_Options],
    ) -> Any: ...
    def run(self, *arguments: Any, **options: Any) -> Any:
        """Compute `fetches`, and return their values in the same structure."""
