"""The variables that the templates of every target see."""

from collections.abc import Mapping
from functools import cache
from typing import NoReturn

from .catalog import Catalog
from .emit.render import Undefined
from .ops.model import NO_DEFAULT


def standard(catalog: Catalog, values: Mapping[str, object]) -> dict[str, object]:
    return {
        "ops": catalog.ops,
        "left_out": catalog.left_out,
        "tensorflow": catalog.tensorflow,
        "package": _LazyPackage(catalog),
        "vars": _Values(values),
        "NO_DEFAULT": NO_DEFAULT,
        "fail": _fail,
    }


class _LazyPackage:
    """The `genop` target's view, built only if a template uses it."""

    def __init__(self, catalog: Catalog) -> None:
        @cache
        def build() -> object:
            from .targets.genop import view

            return view(catalog)

        self._build = build

    def __getattr__(self, name: str) -> object:
        return getattr(self._build(), name)


class _Values:
    """The user's values as attributes. A dict would hide one called `items`."""

    def __init__(self, values: Mapping[str, object]) -> None:
        vars(self).update(values)

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return Undefined(f"vars.{name} is not set: pass --var {name}=VALUE")


def _fail(message: object) -> NoReturn:
    """Stop the run. The renderer adds the template's name and line."""
    raise ValueError(message)
