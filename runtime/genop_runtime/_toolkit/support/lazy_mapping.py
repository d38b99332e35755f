"""A mapping whose values are created on lookup."""

from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar

from ..._binding.base.errors import NameNotFoundError

Item = TypeVar("Item")
Id = TypeVar("Id")

_MAX_LISTED = 12


class LazyMapping(Mapping[str, Item]):
    """Iterates over `names()`, and also accepts any other key that `find` resolves.

    Args:
        find: Returns the id for a key, or None.
        make: Returns the value for an id.
    """

    def __init__(
        self,
        noun: str,
        names: Callable[[], Collection[str]],
        find: Callable[[str], Id | None],
        make: Callable[[Id], Item],
    ) -> None:
        self._noun = noun
        self._names = cache(names)
        self._find = find
        self._make: Callable[[Any], Item] = make  # Only `find` and `make` know an Id.

    def __getitem__(self, name: str) -> Item:
        if name not in self:
            others = f"there are {[*self]}"
            if len(self) > _MAX_LISTED:
                nearest = get_close_matches(str(name), self._names(), _MAX_LISTED, 0)
                others = f"the nearest of {len(self)} are {nearest}"
            raise NameNotFoundError(f"there is no {self._noun} {name!r}; {others}")
        return self._make(self._find(name))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        more = f" and {len(self) - _MAX_LISTED} more" * (len(self) > _MAX_LISTED)
        return f"<{self._noun}s {[*self][:_MAX_LISTED]}{more}>"
