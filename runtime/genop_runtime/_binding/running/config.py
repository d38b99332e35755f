"""Options for sessions and eager scopes."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.errors import ArgumentTypeError, InvalidArgumentError
from ..c.process import compile_single_ops
from ..op_defs.attrs import as_list
from ..values import fields
from ..values.fields import ConfigProto, GraphOptions, OptimizerOptions
from ..values.names import device_name
from ..values.wire import integer, nested

MAX_THREADS = 4096
_XLA = integer(OptimizerOptions.global_jit_level, OptimizerOptions.ON_1)
_XLA += integer(OptimizerOptions.cpu_global_jit, True)
_DISABLE_TFG = nested(
    GraphOptions.rewrite_options,
    integer(fields.RewriterConfig.disable_tfg_optimizer, True),
)
"""Turns off Grappler's TFG pass, which removes unused inputs of If nodes. That can drop
a write from a graph that genop 0.1 saved, whose functions are not strict.
See Note [Order of stateful ops].
"""


@dataclass(frozen=True, kw_only=True)
class Config:
    """The common fields of TensorFlow's ConfigProto. For the rest, pass its bytes."""

    intra_op_threads: int = 0
    """Threads within one op; 0 is one per core. Only a process's first value counts."""
    inter_op_threads: int = 0
    """Threads for independent ops; 0 shares the process's pool."""
    run_in_caller_thread: bool = False
    """Run ops one by one in the calling thread: much faster for small graphs."""
    soft_placement: bool | None = None
    """Move an op elsewhere if its device is absent or has no kernel for it. Unless it
    is given, it is on in an EagerScope and off in a Session."""
    xla: bool = False
    """Compile clusters of ops with XLA, on the CPU too, down to single ops. XLA's
    minimum cluster size is set for the whole process, so any other session that later
    turns XLA on, as with a ConfigProto's bytes, compiles single ops too."""
    gpu_memory_growth: bool = False
    """Take GPU memory as needed, not all at once."""
    device_filters: Sequence[str] = ()
    """In a cluster, wait only for the workers that match, such as "/job:ps"."""
    place_pruned_graph: bool | None = None
    """Place only what a run needs, so that a node without a kernel or a device fails
    no other run. It rules out Grappler's optimizations, and partial runs that use
    variables. By default it is off for a SavedModel, and on for a Session, which still
    optimizes the runs that use no state."""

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

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        if type(self.soft_placement) is int and not self.soft_placement:
            vars(self)["soft_placement"] = None  # Release 1.0 stored "unset" as 0.


def checked_config(config: Config | None) -> Config:
    if not isinstance(config := config or Config(), Config):
        raise ArgumentTypeError(f"expected a Config or bytes, got {config!r}")
    return config


def encode_config(
    config: Config | bytes | None,
    *,
    place_pruned_graph: bool,
    soft_placement: bool = False,
    inlines_each_run: bool = False,
) -> bytes:
    """Return a serialized ConfigProto. The keywords give defaults for unset fields.

    Args:
        inlines_each_run: Leave `run_in_caller_thread` to the options of each run.
    """
    if isinstance(config, bytes):  # Of two values for a field, the later one counts.
        soft = integer(ConfigProto.allow_soft_placement, soft_placement)
        return soft + nested(ConfigProto.graph_options, _DISABLE_TFG) + config
    config = checked_config(config)
    if config.soft_placement is not None:
        soft_placement = config.soft_placement
    if config.place_pruned_graph is not None:
        place_pruned_graph = config.place_pruned_graph
    graph_options = integer(GraphOptions.place_pruned_graph, place_pruned_graph)
    graph_options += _DISABLE_TFG
    if config.xla:
        compile_single_ops()  # The default minimum is four ops.
        graph_options += nested(GraphOptions.optimizer_options, _XLA)
    is_inline = config.run_in_caller_thread and not inlines_each_run
    pool = -1 if is_inline else config.inter_op_threads
    growth = integer(fields.GPUOptions.allow_growth, config.gpu_memory_growth)
    filters = map(str.encode, config.device_filters)
    return b"".join(
        [
            integer(ConfigProto.intra_op_parallelism_threads, config.intra_op_threads),
            *(nested(ConfigProto.device_filters, name) for name in filters),
            integer(ConfigProto.inter_op_parallelism_threads, pool),
            nested(ConfigProto.gpu_options, growth),
            integer(ConfigProto.allow_soft_placement, soft_placement),
            integer(ConfigProto.use_per_session_threads, pool > 0),
            nested(ConfigProto.graph_options, graph_options),
        ]
    )
