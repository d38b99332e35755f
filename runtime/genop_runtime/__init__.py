"""The runtime of the functions that genop generates, on libtensorflow's C API.

libtensorflow is loaded by the first call that needs it, and each name of the toolkit is
imported on its first use.
"""

import sys as _sys
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING

from ._binding import *  # noqa: F403
from ._binding.base.imports import import_on_first_use as _import_on_first_use

if TYPE_CHECKING:
    from ._binding.graphs.editing import GraphEditor as GraphEditor
    from ._toolkit.checkpoints.checkpoint import Checkpoint as Checkpoint
    from ._toolkit.checkpoints.checkpoint import read_checkpoint as read_checkpoint
    from ._toolkit.checkpoints.checkpoint import write_checkpoint as write_checkpoint
    from ._toolkit.control_flow.branches import cond as cond
    from ._toolkit.control_flow.calls import function as function
    from ._toolkit.control_flow.loops import while_loop as while_loop
    from ._toolkit.formats.specs import TensorSpec as TensorSpec
    from ._toolkit.gradients.call import Call as Call
    from ._toolkit.gradients.checking import check_gradients as check_gradients
    from ._toolkit.gradients.gradients import gradients as gradients
    from ._toolkit.gradients.gradients import value_and_gradients as value_and_gradients
    from ._toolkit.gradients.registry import has_gradient as has_gradient
    from ._toolkit.gradients.registry import register_gradient as register_gradient
    from ._toolkit.models.composites import Ragged as Ragged
    from ._toolkit.models.composites import Sparse as Sparse
    from ._toolkit.models.examples import encode_example as encode_example
    from ._toolkit.models.exporting import save_model as save_model
    from ._toolkit.models.graph_files import load_graph as load_graph
    from ._toolkit.models.saved_functions import SavedFunction as SavedFunction
    from ._toolkit.models.saved_model import SavedModel as SavedModel
    from ._toolkit.models.saved_model import load_saved_model as load_saved_model
    from ._toolkit.models.signatures import Signature as Signature
    from ._toolkit.sessions.partial_runs import PartialRun as PartialRun
    from ._toolkit.sessions.server import Server as Server
    from ._toolkit.sessions.session import Session as Session
    from ._toolkit.variables.mapping import Variables as Variables
    from ._toolkit.variables.variable import Variable as Variable

    __all__: list[str]
else:
    _BINDING = {"graphs.editing": ["GraphEditor"], "running.session": ["Session"]}
    _TOOLKIT = {
        "checkpoints.checkpoint": ["Checkpoint", "read_checkpoint", "write_checkpoint"],
        "control_flow.branches": ["cond"],
        "control_flow.calls": ["function"],
        "control_flow.loops": ["while_loop"],
        "formats.meta_graphs": ["VariableSpec"],
        "formats.specs": ["TensorSpec", "CompositeSpec"],
        "gradients.call": ["Call"],
        "gradients.checking": ["check_gradients"],
        "gradients.gradients": ["gradients", "value_and_gradients"],
        "gradients.registry": ["has_gradient", "register_gradient"],
        "models.composites": ["Ragged", "Sparse"],
        "models.examples": ["encode_example"],
        "models.exporting": ["save_model"],
        "models.graph_files": ["load_graph"],
        "models.saved_functions": ["SavedFunction"],
        "models.saved_model": ["SavedModel", "load_saved_model"],
        "models.signatures": ["Signature"],
        "sessions.partial_runs": ["PartialRun"],
        "sessions.server": ["Server"],
        "sessions.session": ["Session"],
        "variables.mapping": ["Variables"],
        "variables.variable": ["Variable"],
    }
    _exported = {k: v for k, v in globals().items() if not k.startswith("_")}
    __all__ = [k for k, v in _exported.items() if not isinstance(v, type(_sys))]
    __all__.remove("TYPE_CHECKING")
    for _name in _exported.keys() - {*__all__}:  # The binding's folders, from the `*`.
        del globals()[_name]
    _lazy = {f"_binding.{module}": names for module, names in _BINDING.items()}
    if _find_spec("._toolkit", __name__):  # Its Session replaces the plain one.
        _lazy |= {f"_toolkit.{module}": names for module, names in _TOOLKIT.items()}
    __all__ += _import_on_first_use(__name__, __name__, _lazy)
    __all__ = sorted({*__all__} - {"CompositeSpec", "VariableSpec"})  # For pickles.

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

    # A pickle stores its class's module. Earlier releases stored those listed below.
    for _class in filter(lambda x: isinstance(x, type), _exported.values()):
        if issubclass(_class, (Config, DType, Error, OpLibrary, tuple)):  # noqa: F405
            _class.__module__ = __name__
    for _name in (
        *("_config", "_devices", "_shapes", "dtypes", "errors", "registry"),
        *("_c", "_c.devices", "_models", "_models.composites"),
        *("protos", "protos.models", "protos.specs"),
    ):
        _sys.modules[f"{__name__}.{_name}"] = _sys.modules[__name__]
