"""The one door to later layers, for methods whose work is done there.

`later.operators.add(x, y)` is fully typed, and imports its module on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._graph import graph as graph
    from .._models import variables as _stored_variables
    from .._program import closures as closures
    from .._program import indexing as indexing
    from .._program import operators as operators
    from .._program import packing as packing
    from .._program import variables as variables

    stored_variables = _stored_variables
else:
    _MODULES = {
        "graph": ".._graph.graph",
        "stored_variables": ".._models.variables",
        "closures": ".._program.closures",
        "indexing": ".._program.indexing",
        "operators": ".._program.operators",
        "packing": ".._program.packing",
        "variables": ".._program.variables",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(name)
        globals()[name] = import_module(_MODULES[name], __package__)
        return globals()[name]
