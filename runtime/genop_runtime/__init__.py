"""A small binding to libtensorflow's C API, for the functions that genop generates.

libtensorflow is loaded by the first call that needs it, not by this import.
"""

from ._config import Config
from ._devices import Device
from ._eager import EagerScope
from ._editing import GraphEditor
from ._functions import Function
from ._gradients import gradients
from ._graph import Graph, Imported, Operation, Tensor
from ._loops import while_loop
from ._saved_model import SavedModel, Signature, load_saved_model
from ._scope import Scope
from ._server import Server
from ._session import PartialRun, Session
from ._shapes import Shape
from ._tracing import function
from .dtypes import DType, half, double, float16, Float16, bfloat16, BFloat16, float32, Float32, float64, Float64, int8, Int8, int16, Int16, int32, Int32, int64, Int64, uint8, UInt8, uint16, UInt16, uint32, UInt32, uint64, UInt64, complex64, Complex64, complex128, Complex128, bool, Bool, string, String, qint8, QInt8, qint16, QInt16, qint32, QInt32, quint8, QUInt8, quint16, QUInt16, float8_e5m2, Float8E5M2, float8_e4m3fn, Float8E4M3FN, float8_e4m3fnuz, Float8E4M3FNUZ, float8_e4m3b11fnuz, Float8E4M3B11FNUZ, float8_e5m2fnuz, Float8E5M2FNUZ, float4_e2m1fn, Float4E2M1FN, int4, Int4, uint4, UInt4, int2, Int2, uint2, UInt2, resource, Resource, variant, Variant
from .errors import Error, ArgumentTypeError, NameNotFoundError, LibraryNotFoundError, CancelledError, UnknownError, InvalidArgumentError, DeadlineExceededError, NotFoundError, AlreadyExistsError, PermissionDeniedError, ResourceExhaustedError, FailedPreconditionError, AbortedError, OutOfRangeError, UnimplementedError, InternalError, UnavailableError, DataLossError, UnauthenticatedError
from .protos.models import TensorSpec
from .registry import OpLibrary, load_op_library, op_def, tensorflow_version

__all__ = ['AbortedError', 'AlreadyExistsError', 'ArgumentTypeError', 'BFloat16', 'Bool', 'CancelledError', 'Complex128', 'Complex64', 'Config', 'DType', 'DataLossError', 'DeadlineExceededError', 'Device', 'EagerScope', 'Error', 'FailedPreconditionError', 'Float16', 'Float32', 'Float4E2M1FN', 'Float64', 'Float8E4M3B11FNUZ', 'Float8E4M3FN', 'Float8E4M3FNUZ', 'Float8E5M2', 'Float8E5M2FNUZ', 'Function', 'Graph', 'GraphEditor', 'Imported', 'Int16', 'Int2', 'Int32', 'Int4', 'Int64', 'Int8', 'InternalError', 'InvalidArgumentError', 'LibraryNotFoundError', 'NameNotFoundError', 'NotFoundError', 'OpLibrary', 'Operation', 'OutOfRangeError', 'PartialRun', 'PermissionDeniedError', 'QInt16', 'QInt32', 'QInt8', 'QUInt16', 'QUInt8', 'Resource', 'ResourceExhaustedError', 'SavedModel', 'Scope', 'Server', 'Session', 'Shape', 'Signature', 'String', 'Tensor', 'TensorSpec', 'UInt16', 'UInt2', 'UInt32', 'UInt4', 'UInt64', 'UInt8', 'UnauthenticatedError', 'UnavailableError', 'UnimplementedError', 'UnknownError', 'Variant', 'bfloat16', 'bool', 'complex128', 'complex64', 'double', 'float16', 'float32', 'float4_e2m1fn', 'float64', 'float8_e4m3b11fnuz', 'float8_e4m3fn', 'float8_e4m3fnuz', 'float8_e5m2', 'float8_e5m2fnuz', 'function', 'gradients', 'half', 'int16', 'int2', 'int32', 'int4', 'int64', 'int8', 'load_op_library', 'load_saved_model', 'op_def', 'qint16', 'qint32', 'qint8', 'quint16', 'quint8', 'resource', 'string', 'tensorflow_version', 'uint16', 'uint2', 'uint32', 'uint4', 'uint64', 'uint8', 'variant', 'while_loop']
