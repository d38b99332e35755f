"""The numbers of the protobuf fields that `wire` writes, under TensorFlow's names."""


class AttrValue:
    list, s, i, f, b, type, shape, tensor, func = 1, 2, 3, 4, 5, 6, 7, 8, 10


class ListValue:
    func = 9  # Its other fields are numbered as AttrValue's are.


class AttrDef:
    name, type, default_value = 1, 2, 3


class NameAttrList:
    name = 1


class TensorProto:
    dtype, tensor_shape, tensor_content = 1, 2, 4


class TensorShapeProto:
    dim, unknown_rank = 2, 3


class Dim:
    size = 1


class ConfigProto:
    intra_op_parallelism_threads = 2
    device_filters = 4
    inter_op_parallelism_threads = 5
    gpu_options = 6
    allow_soft_placement = 7
    use_per_session_threads = 9
    graph_options = 10


class GPUOptions:
    allow_growth = 4


class GraphOptions:
    optimizer_options, place_pruned_graph, rewrite_options = 3, 6, 10


class RewriterConfig:
    disable_tfg_optimizer = 32


class OptimizerOptions:
    global_jit_level, cpu_global_jit = 5, 7
    ON_1 = 1


class RunOptions:
    trace_level, timeout_in_ms, inter_op_thread_pool = 1, 2, 3
    output_partition_graphs = 5
    FULL_TRACE = 3


class ServerDef:
    default_session_config = 4
