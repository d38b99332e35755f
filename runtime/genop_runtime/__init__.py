"""A small binding to libtensorflow's C API, for the functions that genop generates.

libtensorflow is loaded by the first call that needs it, not by this import.
"""

import sys as _sys
from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ._c.devices import Device
from ._core.config import Config
from ._core.function import Function
from ._core.operation import Operation
from ._core.scope import Scope
from ._core.tensor import Tensor
from ._eager.backend import EagerScope
from ._graph.editing import GraphEditor
from ._graph.graph import Graph, Imported
from ._values.shapes import Shape
from .dtypes import (
    BFloat16,
    Bool,
    Complex64,
    Complex128,
    DType,
    Float4E2M1FN,
    Float8E4M3B11FNUZ,
    Float8E4M3FN,
    Float8E4M3FNUZ,
    Float8E5M2,
    Float8E5M2FNUZ,
    Float16,
    Float32,
    Float64,
    Int2,
    Int4,
    Int8,
    Int16,
    Int32,
    Int64,
    QInt8,
    QInt16,
    QInt32,
    QUInt8,
    QUInt16,
    Resource,
    String,
    UInt2,
    UInt4,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Variant,
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    float4_e2m1fn,
    float8_e4m3b11fnuz,
    float8_e4m3fn,
    float8_e4m3fnuz,
    float8_e5m2,
    float8_e5m2fnuz,
    float16,
    float32,
    float64,
    half,
    int2,
    int4,
    int8,
    int16,
    int32,
    int64,
    qint8,
    qint16,
    qint32,
    quint8,
    quint16,
    resource,
    string,
    uint2,
    uint4,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from .errors import (
    AbortedError,
    AlreadyExistsError,
    ArgumentTypeError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    LibraryNotFoundError,
    NameNotFoundError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
    UnknownError,
    WrongGradientError,
)
from .registry import OpLibrary, load_op_library, op_def, tensorflow_version

if TYPE_CHECKING:
    from ._autodiff.checking import check_gradients
    from ._autodiff.gradients import gradients, value_and_gradients
    from ._autodiff.registry import has_gradient, register_gradient
    from ._core.call import Call
    from ._graph.partial_runs import PartialRun
    from ._graph.server import Server
    from ._graph.session import Session
    from ._models.checkpoints import Checkpoint, read_checkpoint, write_checkpoint
    from ._models.composites import Ragged, Sparse
    from ._models.examples import encode_example
    from ._models.exporting import save_model
    from ._models.functions import SavedFunction
    from ._models.graphs import load_graph
    from ._models.saved_model import SavedModel, load_saved_model
    from ._models.signatures import Signature
    from ._models.variables import Variables
    from ._program.branches import cond
    from ._program.functions import function
    from ._program.loops import while_loop
    from ._program.variables import Variable
    from .protos.specs import TensorSpec
else:
    _ON_FIRST_USE = {
        "._autodiff.checking": ["check_gradients"],
        "._autodiff.gradients": ["gradients", "value_and_gradients"],
        "._autodiff.registry": ["has_gradient", "register_gradient"],
        "._core.call": ["Call"],
        "._graph.partial_runs": ["PartialRun"],
        "._graph.server": ["Server"],
        "._graph.session": ["Session"],
        "._models.checkpoints": ["Checkpoint", "read_checkpoint", "write_checkpoint"],
        "._models.composites": ["Ragged", "Sparse"],
        "._models.examples": ["encode_example"],
        "._models.exporting": ["save_model"],
        "._models.functions": ["SavedFunction"],
        "._models.graphs": ["load_graph"],
        "._models.saved_model": ["SavedModel", "load_saved_model"],
        "._models.signatures": ["Signature"],
        "._models.variables": ["Variables"],
        "._program.branches": ["cond"],
        "._program.functions": ["function"],
        "._program.loops": ["while_loop"],
        "._program.variables": ["Variable"],
        ".protos.specs": ["TensorSpec"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _ON_FIRST_USE.items():
            if name in names:
                globals()[name] = getattr(_import_module(module, __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


# Pickles from release 0.1 name the modules that Config, Device and Shape were in.
for _module in "_config", "_devices", "_shapes":
    _sys.modules[f"{__name__}.{_module}"] = _sys.modules[__name__]

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "ArgumentTypeError",
    "BFloat16",
    "Bool",
    "Call",
    "CancelledError",
    "Checkpoint",
    "Complex64",
    "Complex128",
    "Config",
    "DType",
    "DataLossError",
    "DeadlineExceededError",
    "Device",
    "EagerScope",
    "Error",
    "FailedPreconditionError",
    "Float4E2M1FN",
    "Float8E4M3B11FNUZ",
    "Float8E4M3FN",
    "Float8E4M3FNUZ",
    "Float8E5M2",
    "Float8E5M2FNUZ",
    "Float16",
    "Float32",
    "Float64",
    "Function",
    "Graph",
    "GraphEditor",
    "Imported",
    "Int2",
    "Int4",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "InternalError",
    "InvalidArgumentError",
    "LibraryNotFoundError",
    "NameNotFoundError",
    "NotFoundError",
    "OpLibrary",
    "Operation",
    "OutOfRangeError",
    "PartialRun",
    "PermissionDeniedError",
    "QInt8",
    "QInt16",
    "QInt32",
    "QUInt8",
    "QUInt16",
    "Ragged",
    "Resource",
    "ResourceExhaustedError",
    "SavedFunction",
    "SavedModel",
    "Scope",
    "Server",
    "Session",
    "Shape",
    "Signature",
    "Sparse",
    "String",
    "Tensor",
    "TensorSpec",
    "UInt2",
    "UInt4",
    "UInt8",
    "UInt16",
    "UInt32",
    "UInt64",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "UnknownError",
    "Variable",
    "Variables",
    "Variant",
    "WrongGradientError",
    "bfloat16",
    "bool",
    "check_gradients",
    "complex64",
    "complex128",
    "cond",
    "double",
    "encode_example",
    "float4_e2m1fn",
    "float8_e4m3b11fnuz",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float16",
    "float32",
    "float64",
    "function",
    "gradients",
    "half",
    "has_gradient",
    "int2",
    "int4",
    "int8",
    "int16",
    "int32",
    "int64",
    "load_graph",
    "load_op_library",
    "load_saved_model",
    "op_def",
    "qint8",
    "qint16",
    "qint32",
    "quint8",
    "quint16",
    "read_checkpoint",
    "register_gradient",
    "resource",
    "save_model",
    "string",
    "tensorflow_version",
    "uint2",
    "uint4",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "value_and_gradients",
    "variant",
    "while_loop",
    "write_checkpoint",
]
