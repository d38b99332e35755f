"""A small binding to libtensorflow's C API, for the functions that genop generates.

libtensorflow is loaded by the first call that needs it, not by this import.
"""

import sys as _sys
from typing import TYPE_CHECKING

from ._c.devices import Device as Device
from ._core.config import Config as Config
from ._core.function import Function as Function
from ._core.operation import Operation as Operation
from ._core.scope import Scope as Scope
from ._core.tensor import Tensor as Tensor
from ._eager.backend import EagerScope as EagerScope
from ._graph.editing import GraphEditor as GraphEditor
from ._graph.graph import Graph as Graph
from ._graph.graph import Imported as Imported
from ._imports import import_on_first_use as _import_on_first_use
from ._values.shapes import Shape as Shape
from .dtypes import BFloat16 as BFloat16
from .dtypes import Bool as Bool
from .dtypes import Complex64 as Complex64
from .dtypes import Complex128 as Complex128
from .dtypes import DType as DType
from .dtypes import Float4E2M1FN as Float4E2M1FN
from .dtypes import Float8E4M3B11FNUZ as Float8E4M3B11FNUZ
from .dtypes import Float8E4M3FN as Float8E4M3FN
from .dtypes import Float8E4M3FNUZ as Float8E4M3FNUZ
from .dtypes import Float8E5M2 as Float8E5M2
from .dtypes import Float8E5M2FNUZ as Float8E5M2FNUZ
from .dtypes import Float16 as Float16
from .dtypes import Float32 as Float32
from .dtypes import Float64 as Float64
from .dtypes import Int2 as Int2
from .dtypes import Int4 as Int4
from .dtypes import Int8 as Int8
from .dtypes import Int16 as Int16
from .dtypes import Int32 as Int32
from .dtypes import Int64 as Int64
from .dtypes import QInt8 as QInt8
from .dtypes import QInt16 as QInt16
from .dtypes import QInt32 as QInt32
from .dtypes import QUInt8 as QUInt8
from .dtypes import QUInt16 as QUInt16
from .dtypes import Resource as Resource
from .dtypes import String as String
from .dtypes import UInt2 as UInt2
from .dtypes import UInt4 as UInt4
from .dtypes import UInt8 as UInt8
from .dtypes import UInt16 as UInt16
from .dtypes import UInt32 as UInt32
from .dtypes import UInt64 as UInt64
from .dtypes import Variant as Variant
from .dtypes import bfloat16 as bfloat16
from .dtypes import bool as bool
from .dtypes import complex64 as complex64
from .dtypes import complex128 as complex128
from .dtypes import double as double
from .dtypes import float4_e2m1fn as float4_e2m1fn
from .dtypes import float8_e4m3b11fnuz as float8_e4m3b11fnuz
from .dtypes import float8_e4m3fn as float8_e4m3fn
from .dtypes import float8_e4m3fnuz as float8_e4m3fnuz
from .dtypes import float8_e5m2 as float8_e5m2
from .dtypes import float8_e5m2fnuz as float8_e5m2fnuz
from .dtypes import float16 as float16
from .dtypes import float32 as float32
from .dtypes import float64 as float64
from .dtypes import half as half
from .dtypes import int2 as int2
from .dtypes import int4 as int4
from .dtypes import int8 as int8
from .dtypes import int16 as int16
from .dtypes import int32 as int32
from .dtypes import int64 as int64
from .dtypes import qint8 as qint8
from .dtypes import qint16 as qint16
from .dtypes import qint32 as qint32
from .dtypes import quint8 as quint8
from .dtypes import quint16 as quint16
from .dtypes import resource as resource
from .dtypes import string as string
from .dtypes import uint2 as uint2
from .dtypes import uint4 as uint4
from .dtypes import uint8 as uint8
from .dtypes import uint16 as uint16
from .dtypes import uint32 as uint32
from .dtypes import uint64 as uint64
from .dtypes import variant as variant
from .errors import AbortedError as AbortedError
from .errors import AlreadyExistsError as AlreadyExistsError
from .errors import ArgumentTypeError as ArgumentTypeError
from .errors import CancelledError as CancelledError
from .errors import DataLossError as DataLossError
from .errors import DeadlineExceededError as DeadlineExceededError
from .errors import Error as Error
from .errors import FailedPreconditionError as FailedPreconditionError
from .errors import InternalError as InternalError
from .errors import InvalidArgumentError as InvalidArgumentError
from .errors import LibraryNotFoundError as LibraryNotFoundError
from .errors import NameNotFoundError as NameNotFoundError
from .errors import NotFoundError as NotFoundError
from .errors import OutOfRangeError as OutOfRangeError
from .errors import PermissionDeniedError as PermissionDeniedError
from .errors import ResourceExhaustedError as ResourceExhaustedError
from .errors import UnauthenticatedError as UnauthenticatedError
from .errors import UnavailableError as UnavailableError
from .errors import UnimplementedError as UnimplementedError
from .errors import UnknownError as UnknownError
from .errors import WrongGradientError as WrongGradientError
from .registry import OpLibrary as OpLibrary
from .registry import load_op_library as load_op_library
from .registry import op_def as op_def
from .registry import tensorflow_version as tensorflow_version

if TYPE_CHECKING:
    from ._autodiff.checking import check_gradients as check_gradients
    from ._autodiff.gradients import gradients as gradients
    from ._autodiff.gradients import value_and_gradients as value_and_gradients
    from ._autodiff.registry import has_gradient as has_gradient
    from ._autodiff.registry import register_gradient as register_gradient
    from ._core.call import Call as Call
    from ._graph.partial_runs import PartialRun as PartialRun
    from ._graph.server import Server as Server
    from ._graph.session import Session as Session
    from ._models.checkpoints import Checkpoint as Checkpoint
    from ._models.checkpoints import read_checkpoint as read_checkpoint
    from ._models.checkpoints import write_checkpoint as write_checkpoint
    from ._models.composites import Ragged as Ragged
    from ._models.composites import Sparse as Sparse
    from ._models.examples import encode_example as encode_example
    from ._models.exporting import save_model as save_model
    from ._models.functions import SavedFunction as SavedFunction
    from ._models.graphs import load_graph as load_graph
    from ._models.saved_model import SavedModel as SavedModel
    from ._models.saved_model import load_saved_model as load_saved_model
    from ._models.signatures import Signature as Signature
    from ._models.variable_maps import Variables as Variables
    from ._program.branches import cond as cond
    from ._program.functions import function as function
    from ._program.loops import while_loop as while_loop
    from ._program.variables import Variable as Variable
    from .protos.specs import TensorSpec as TensorSpec

    __all__: list[str]
else:
    _ON_FIRST_USE = {
        "_autodiff.checking": ["check_gradients"],
        "_autodiff.gradients": ["gradients", "value_and_gradients"],
        "_autodiff.registry": ["has_gradient", "register_gradient"],
        "_core.call": ["Call"],
        "_graph.partial_runs": ["PartialRun"],
        "_graph.server": ["Server"],
        "_graph.session": ["Session"],
        "_models.checkpoints": ["Checkpoint", "read_checkpoint", "write_checkpoint"],
        "_models.composites": ["Ragged", "Sparse"],
        "_models.examples": ["encode_example"],
        "_models.exporting": ["save_model"],
        "_models.functions": ["SavedFunction"],
        "_models.graphs": ["load_graph"],
        "_models.saved_model": ["SavedModel", "load_saved_model"],
        "_models.signatures": ["Signature"],
        "_models.variable_maps": ["Variables"],
        "_program.branches": ["cond"],
        "_program.functions": ["function"],
        "_program.loops": ["while_loop"],
        "_program.variables": ["Variable"],
        "protos.specs": ["TensorSpec"],
    }
    # Every `name as name` above, which is how a type checker finds the exports.
    __all__ = [k for k, v in globals().items() if callable(v) or isinstance(v, DType)]
    __all__ += _import_on_first_use(__name__, __name__, _ON_FIRST_USE)
    __all__ = sorted(name for name in __all__ if not name.startswith("_"))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


# Pickles from release 0.1 name the modules that Config, Device and Shape were in.
for _module in "_config", "_devices", "_shapes":
    _sys.modules[f"{__name__}.{_module}"] = _sys.modules[__name__]
