"""The generator: source -> model -> view -> text -> folder.

These names are what a plug-in or a build hook imports. Each is imported on first use,
so that the command line starts promptly.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "2.0.0"

_MODULES = {
    "catalog": "Catalog",
    "emit.publish": "Report",
    "messages": "GenopError",
    "ops.model": "NO_DEFAULT Arg Attr Endpoint Op TensorValue",
    "pipeline": "generate",
    "targets.interface": "Files Render Target View check_distinct",
}

if TYPE_CHECKING:
    from .catalog import Catalog as Catalog
    from .emit.publish import Report as Report
    from .messages import GenopError as GenopError
    from .ops.model import NO_DEFAULT as NO_DEFAULT
    from .ops.model import Arg as Arg
    from .ops.model import Attr as Attr
    from .ops.model import Endpoint as Endpoint
    from .ops.model import Op as Op
    from .ops.model import TensorValue as TensorValue
    from .pipeline import generate as generate
    from .targets.interface import Files as Files
    from .targets.interface import Render as Render
    from .targets.interface import Target as Target
    from .targets.interface import View as View
    from .targets.interface import check_distinct as check_distinct
else:
    __all__ = sorted(name for names in _MODULES.values() for name in names.split())
    __dir__ = __all__.copy

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(importlib.import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
