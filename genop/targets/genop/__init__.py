"""`--target genop`: a package of functions that call genop_runtime."""

from dataclasses import dataclass
from functools import cache, partial

from genop_runtime.wrappers import FORMAT

from ...catalog import Catalog
from ...emit.draft import Draft
from ...emit.render import Renderer
from ...options import Options
from ..python.package import build_modules, draft_package
from ..python.view import Package
from .dtype_sets import DTypeSet, TypeVariable
from .functions import ScopedFunction
from .namespace import RuntimeNamespace


@dataclass(frozen=True)
class RuntimePackage(Package):
    format: int
    dtype_sets: tuple[DTypeSet, ...]
    type_variables: tuple[TypeVariable, ...]

    @property
    def dtype_classes(self) -> list[str]:
        """The runtime's classes that the sets and variables mention."""
        members = {name for dtypes in self.dtype_sets for name in dtypes.members}
        return sorted(members | {v.bound for v in self.type_variables} & {"DType"})


def view(catalog: Catalog) -> RuntimePackage:
    modules, namespaces = build_modules(catalog.ops, RuntimeNamespace, ScopedFunction)
    return RuntimePackage(
        catalog.source.tensorflow,
        modules,
        FORMAT,
        tuple(sorted({each for names in namespaces for each in names.sets})),
        tuple(sorted({each for names in namespaces for each in names.variables})),
    )


class LazyView:
    """The package for other targets' templates, built only if one of them uses it."""

    def __init__(self, catalog: Catalog) -> None:
        self._build = cache(partial(view, catalog))

    def __getattr__(self, name: str) -> object:
        return getattr(self._build(), name)


def draft(catalog: Catalog, options: Options, renderer: Renderer) -> Draft:
    support = "__init__.py", "_package.py", "_types.py"
    return draft_package(catalog, options, renderer, "genop", view(catalog), support)
