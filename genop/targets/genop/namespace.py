"""The imports of a module that calls genop_runtime."""

from collections.abc import Collection

from genop_runtime import DType

from ..python.namespace import STANDARD_IMPORTS, Namespace
from .dtype_sets import DTypeSet, TypeVariable


class RuntimeNamespace(Namespace):
    """A namespace that also collects the types that `_types.py` must define."""

    RUNTIME = "genop_runtime"
    IMPORTS = STANDARD_IMPORTS | {
        RUNTIME: "",
        "genop_runtime.wrappers": (
            "AnyHost AnyIn Arg Attr In Op Ref RefIn ShapeLike StringIn Text "
            "deprecated_alias frozen_array"
        ),
        "._package": "PACKAGE",
        "._types": "",
    }

    def __init__(self, taken: Collection[str] = ()) -> None:
        super().__init__(taken)
        self.sets: set[DTypeSet] = set()
        self.variables: set[TypeVariable] = set()

    def dtype(self, dtype: DType) -> str:
        return f"{self._use('', 'rt')}.{dtype.name}"

    def union(self, dtypes: DTypeSet) -> str:
        if not dtypes.members:
            return self[dtypes.alias]
        self.sets.add(dtypes)
        return self._use("._types", dtypes.alias)

    def variable(self, dtypes: DTypeSet, variable: TypeVariable) -> str:
        self.sets.update([dtypes] if dtypes.members else [])
        self.variables.add(variable)
        return self._use("._types", variable.name)
