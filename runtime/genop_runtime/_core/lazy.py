"""The modules of higher layers that core methods call, imported on first use.

`lazy.operators.add(x, y)` is fully typed, and imports `_program/operators.py`.
"""

from typing import TYPE_CHECKING

from .._imports import import_on_first_use

if TYPE_CHECKING:
    from .._graph import graph as graph
    from .._models import session_restore as session_restore
    from .._models import variable_maps as variable_maps
    from .._program import closures as closures
    from .._program import functions as functions
    from .._program import indexing as indexing
    from .._program import operators as operators
    from .._program import packing as packing
    from .._program import variables as variables

import_on_first_use(
    __name__,
    "genop_runtime",
    {
        "_graph": ["graph"],
        "_models": ["session_restore", "variable_maps"],
        "_program": [
            "closures",
            "functions",
            "indexing",
            "operators",
            "packing",
            "variables",
        ],
    },
)
