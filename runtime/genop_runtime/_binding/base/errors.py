"""One exception class per TensorFlow status code."""

from traceback import StackSummary
from typing import ClassVar, Self


class Error(Exception):
    """The base of every error that the runtime raises."""

    code: ClassVar[int]
    """TensorFlow's status code."""
    stack: StackSummary | None = None
    """Where the error was raised, if a scope deferred it."""

    def within(self, context: str) -> Self:
        """Return a copy of the error with `context` in front of its message."""
        return type(self)(f"{context}: {self}")


class CancelledError(Error):
    """The run was cancelled, usually by closing its session."""

    code = 1


class UnknownError(Error):
    """TensorFlow gave no more specific code."""

    code = 2


class InvalidArgumentError(Error, ValueError):
    """An argument has a value that the call cannot take."""

    code = 3


class DeadlineExceededError(Error):
    """The run took longer than its timeout."""

    code = 4


class NotFoundError(Error):
    """An op, kernel, file or other named thing does not exist."""

    code = 5


class AlreadyExistsError(Error):
    """The thing to be created exists already."""

    code = 6


class PermissionDeniedError(Error):
    """The operating system refused access."""

    code = 7


class ResourceExhaustedError(Error):
    """Memory or another resource ran out."""

    code = 8


class FailedPreconditionError(Error):
    """The object is in the wrong state, such as closed or uninitialized."""

    code = 9


class AbortedError(Error):
    """The operation was aborted by a concurrent one."""

    code = 10


class OutOfRangeError(Error):
    """An iterator or a queue reached its end."""

    code = 11


class UnimplementedError(Error):
    """The operation is not supported here."""

    code = 12


class InternalError(Error):
    """TensorFlow broke one of its own invariants."""

    code = 13


class UnavailableError(Error):
    """A remote worker cannot be reached."""

    code = 14


class DataLossError(Error):
    """Stored data is corrupt."""

    code = 15


class UnauthenticatedError(Error):
    """The request lacks valid credentials."""

    code = 16


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def from_status(code: int, message: str) -> Error:
    return _BY_CODE.get(code, UnknownError)(message)


class ArgumentTypeError(InvalidArgumentError, TypeError):
    """An argument has the wrong Python type or dtype."""


class NameNotFoundError(NotFoundError, KeyError):
    """A lookup by name found nothing."""

    __str__ = Exception.__str__  # KeyError would quote the message.


class IndexOutOfRangeError(InvalidArgumentError, IndexError):
    """An index does not fit a tensor's shape."""


class WrongGradientError(InvalidArgumentError, AssertionError):
    """`check_gradients` found a gradient that differs from finite differences."""


class NoNodeError(ArgumentTypeError, AttributeError):
    """An eager result was asked for an attribute that only graph nodes have."""


class AbsentError(FailedPreconditionError, AttributeError):
    """An attribute is unavailable in the object's current state."""


class MissingOpError(NotFoundError):
    """A graph has an op that is not registered. The message ends in `ADVICE`."""

    ADVICE = "for a custom op, import its package or call rt.load_op_library(path)"


class LibraryNotFoundError(NotFoundError):
    """No libtensorflow is installed."""
