"""A small binding to libtensorflow's C API: all that generated op functions call.

It imports nothing from the toolkit. These are its public names.
"""

from .base.dtypes import *  # noqa: F403
from .base.errors import AbortedError as AbortedError
from .base.errors import AlreadyExistsError as AlreadyExistsError
from .base.errors import ArgumentTypeError as ArgumentTypeError
from .base.errors import CancelledError as CancelledError
from .base.errors import DataLossError as DataLossError
from .base.errors import DeadlineExceededError as DeadlineExceededError
from .base.errors import Error as Error
from .base.errors import FailedPreconditionError as FailedPreconditionError
from .base.errors import InternalError as InternalError
from .base.errors import InvalidArgumentError as InvalidArgumentError
from .base.errors import LibraryNotFoundError as LibraryNotFoundError
from .base.errors import NameNotFoundError as NameNotFoundError
from .base.errors import NotFoundError as NotFoundError
from .base.errors import OutOfRangeError as OutOfRangeError
from .base.errors import PermissionDeniedError as PermissionDeniedError
from .base.errors import ResourceExhaustedError as ResourceExhaustedError
from .base.errors import UnauthenticatedError as UnauthenticatedError
from .base.errors import UnavailableError as UnavailableError
from .base.errors import UnimplementedError as UnimplementedError
from .base.errors import UnknownError as UnknownError
from .base.errors import WrongGradientError as WrongGradientError
from .c.devices import Device as Device
from .core.graph import Graph as Graph
from .core.graph import Imported as Imported
from .core.operation import Operation as Operation
from .core.scope import Scope as Scope
from .core.tensor import Ref as Ref
from .core.tensor import Tensor as Tensor
from .op_defs.function import Function as Function
from .op_defs.registry import OpLibrary as OpLibrary
from .op_defs.registry import load_op_library as load_op_library
from .op_defs.registry import op_def as op_def
from .op_defs.registry import tensorflow_version as tensorflow_version
from .running.config import Config as Config
from .running.eager_backend import EagerScope as EagerScope
from .values.shapes import Shape as Shape
