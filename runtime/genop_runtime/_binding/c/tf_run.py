"""Running a session repeatedly with the same feeds, fetches and targets."""

import math
from collections.abc import Callable, Collection, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..base import dtypes
from ..base.dtypes import DType
from ..base.errors import ArgumentTypeError, InvalidArgumentError
from ..base.extension import with_c_implementation
from ..values import fields
from ..values.host import Array, Value
from ..values.wire import integer
from .api import NULL, CData, ffi, lib
from .calls import buffer_bytes, new_buffer, new_status, status_error
from .ownership import deleter, own_all
from .tf_graph import Node, Output
from .tf_session import CSession
from .tf_tensor import SMALL_BYTES, new_tensor, take_value, try_move, view_of

_INLINE = integer(fields.RunOptions.inter_op_thread_pool, -1)
_TRACE = integer(fields.RunOptions.trace_level, fields.RunOptions.FULL_TRACE)
_TRACE += integer(fields.RunOptions.output_partition_graphs, True)


class Feed(NamedTuple):
    output: Output
    dtype: DType
    convert: Callable[[object], Array]
    """Converts a host value to an array, or raises."""


class RunOptions:
    """The options of one run.

    Args:
        timeout: Seconds until DeadlineExceededError.
        inline: Whether ops run in the calling thread, and not in the pool.
        traced: Whether to collect the RunMetadata.
        partial: The handle of the partial run that this call continues.
    """

    def __init__(
        self,
        timeout: float | None = None,
        *,
        inline: bool = False,
        traced: bool = False,
        partial: object = NULL,
    ) -> None:
        proto = _encode_timeout(timeout) + _TRACE * traced + _INLINE * inline
        self.timeout = timeout
        self.proto = new_buffer(proto) if proto else NULL
        self.metadata = new_buffer() if traced else NULL
        self.partial = partial

    def read_metadata(self) -> bytes:
        return buffer_bytes(self.metadata)


def _encode_timeout(seconds: float | None) -> bytes:
    if seconds is None:
        return b""
    if not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InvalidArgumentError(f"timeout must be above 0 seconds, not {seconds!r}")
    milliseconds = math.ceil(min(float(seconds), 1e9) * 1000)
    return integer(fields.RunOptions.timeout_in_ms, milliseconds)


class _RunBuffers:
    """The C arrays and small feed tensors of one run, reused by the next."""

    def __init__(self, inputs: CData, outputs: CData, targets: CData) -> None:
        self.status = new_status()
        self.fed = ffi.new("TF_Tensor*[]", len(inputs))
        self.fetched = ffi.new("TF_Tensor*[]", len(outputs))
        self.nulls = [NULL] * len(outputs)
        self.tensors: list[CData] = [None] * len(inputs)
        self.views: list[Array | None] = [None] * len(inputs)
        self.arguments = (
            *(inputs, self.fed, len(inputs)),
            *(outputs, self.fetched, len(outputs)),
            *(targets, len(targets)),
        )

    def load(self, index: int, array: Array, dtype: DType) -> None:
        self.fed[index] = self.tensors[index] = tensor = new_tensor(array, dtype)
        reusable = 0 < array.nbytes < SMALL_BYTES and dtype is not dtypes.string
        self.views[index] = view_of(tensor, array) if reusable else None

    def release_large_feeds(self) -> None:
        for index, view in enumerate(self.views):
            if view is None:
                self.tensors[index] = None


class Runner:
    """Feeds, fetches and targets in the form that TF_SessionRun takes."""

    def __init__(
        self,
        feeds: Sequence[Feed],
        fetches: Sequence[tuple[Output, DType]],
        targets: Sequence[Node],
    ) -> None:
        self.feeds = tuple(feeds)
        self.fetch_dtypes = tuple(dtype for _, dtype in fetches)
        self.has_work = bool(fetches or targets)
        self.free = deleter(lib.TF_DeleteTensor)
        self.idle: list[_RunBuffers] = []
        self.arrays = (
            ffi.new("TF_Output[]", [feed.output for feed in feeds]),
            ffi.new("TF_Output[]", [output for output, _ in fetches]),
            ffi.new("TF_Operation*[]", targets),
        )


@with_c_implementation
def run(
    runner: Runner,
    session: CSession,
    values: Collection[object],
    options: RunOptions,
    /,
) -> list[Value]:
    """Run the session, and return the value of each fetch."""
    if len(values) != (count := len(runner.feeds)):
        raise ArgumentTypeError(f"expected {count} feeds, got {len(values)}")
    try:
        buffers = runner.idle.pop()  # A run that raises does not put them back.
    except IndexError:
        buffers = _RunBuffers(*runner.arrays)
    loaded = False
    for index, value in enumerate(values):
        view, tensor = buffers.views[index], buffers.tensors[index]
        if (
            view is not None
            and type(value) is np.ndarray
            and value.dtype is view.dtype
            and value.shape == view.shape
            and try_move(tensor) is tensor  # No variable or queue shares its buffer.
        ):
            view[...] = value
        else:
            feed = runner.feeds[index]
            buffers.load(index, feed.convert(value), feed.dtype)
            loaded = True
    status, slots, tensors = buffers.status, buffers.fetched, []
    if options.partial:
        arguments = session.pointer, options.partial, *buffers.arguments, status
        tensors = own_all(lib.TF_SessionPRun, slots, runner.free, *arguments)
    elif runner.has_work:  # TensorFlow refuses a run with nothing to do.
        arguments = session.pointer, options.proto, *buffers.arguments, options.metadata
        tensors = own_all(lib.TF_SessionRun, slots, runner.free, *arguments, status)
    if loaded:  # First, so that a result sharing a feed's buffer needs no copy.
        buffers.release_large_feeds()
    if lib.TF_GetCode(status):
        raise status_error(status)
    slots[0 : len(tensors)] = buffers.nulls
    runner.idle.append(buffers)
    return list(map(take_value, tensors, runner.fetch_dtypes))
