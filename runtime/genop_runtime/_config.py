"""Options for sessions and eager scopes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._attrs import as_list
from ._capi import lib
from ._names import device_name
from ._wire import integer, nested
from .errors import ArgumentTypeError, InvalidArgumentError

MAX_THREADS = 4096


@dataclass(frozen=True, kw_only=True)
class Config:
    """The common fields of TensorFlow's ConfigProto. For the rest, pass its bytes."""

    intra_op_threads: int = 0
    """Threads within one op; 0 is one per core. The process's first choice holds."""
    inter_op_threads: int = 0
    """Threads for independent ops; 0 shares the process's pool."""
    run_in_caller_thread: bool = False
    """Run ops one by one in the calling thread: much faster for small graphs."""
    soft_placement: bool = False
    """Move an op elsewhere if its device is absent or has no kernel for it."""
    xla: bool = False
    """Compile clusters of ops with XLA, on the CPU too."""
    gpu_memory_growth: bool = False
    """Take GPU memory as needed, not all at once."""
    device_filters: Sequence[str] = ()
    """In a cluster, wait only for the workers that match, such as "/job:ps"."""
    place_pruned_graph: bool | None = None
    """Place only what a run needs, so that a node without a kernel or a device fails
    no other run. It rules out Grappler's optimizations, and partial runs that use
    variables. By default it is on for a Session and off for a SavedModel."""

    def __post_init__(self) -> None:
        for threads in self.intra_op_threads, self.inter_op_threads:
            if not (isinstance(threads, int) and 0 <= threads <= MAX_THREADS):
                raise InvalidArgumentError(
                    f"a thread count must be 0 to {MAX_THREADS}, not {threads!r}"
                )
        if self.run_in_caller_thread and self.inter_op_threads:
            raise InvalidArgumentError("run_in_caller_thread excludes inter_op_threads")
        filters = tuple(map(device_name, as_list(self.device_filters)))
        object.__setattr__(self, "device_filters", filters)


def encode_config(config: Config | bytes | None, *, place_pruned_graph: bool) -> bytes:
    """A serialized ConfigProto. Bytes pass through untouched."""
    if isinstance(config, bytes):
        return config
    if not isinstance(config := config or Config(), Config):
        raise ArgumentTypeError(f"expected a Config or bytes, got {config!r}")
    if config.place_pruned_graph is not None:
        place_pruned_graph = config.place_pruned_graph
    if config.xla:  # By default, fewer than four connected ops stay uncompiled.
        lib.TF_SetXlaMinClusterSize(1)
    # OptimizerOptions: global_jit_level, and cpu_global_jit.
    optimizer = integer(5, 1) + integer(7, True) if config.xla else b""
    return b"".join(
        [
            integer(2, config.intra_op_threads),
            *(nested(4, name.encode()) for name in config.device_filters),
            integer(5, -1 if config.run_in_caller_thread else config.inter_op_threads),
            nested(6, integer(4, config.gpu_memory_growth)),
            integer(7, config.soft_placement),
            integer(9, config.inter_op_threads > 0),  # use_per_session_threads
            nested(10, nested(3, optimizer) + integer(6, place_pruned_graph)),
        ]
    )
