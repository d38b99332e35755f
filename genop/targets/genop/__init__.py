"""`--target genop`: a package of functions that call genop_runtime."""

from dataclasses import dataclass

from genop_runtime.wrappers import FORMAT

from ...catalog import Catalog
from ..interface import check_distinct
from ..python.package import build_modules, python_target
from ..python.view import Package
from .dtype_sets import DTypeSet, TypeVariable
from .namespace import RuntimeNamespace
from .scoped_function import ScopedFunction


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
    sets = sorted({each for names in namespaces for each in names.sets})
    variables = sorted({each for names in namespaces for each in names.variables})
    # Some names end in a hash, which two sets may share.
    check_distinct((each.alias, " | ".join(each.members)) for each in sets)
    check_distinct((each.name, each.bound) for each in variables)
    return RuntimePackage(
        catalog.tensorflow, modules, FORMAT, tuple(sets), tuple(variables)
    )


TARGET = python_target(
    "genop", view, ("__init__.py", "_package.py", "_types.py"), "generated/genop_ops"
)
