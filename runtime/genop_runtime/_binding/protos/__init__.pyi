# Generated from genop.proto by `make bindings`. Do not edit.
from typing import Any, ClassVar, Literal, TypeAlias, overload

from google.protobuf import any_pb2, message
from google.protobuf.internal import containers

from .messages import graph_message as graph_message

Message: TypeAlias = Any

class TensorShapeProto(message.Message):
    class Dim(message.Message):
        size: int
        name: str

    dim: containers.RepeatedCompositeFieldContainer[TensorShapeProto.Dim]
    unknown_rank: bool

class TensorProto(message.Message):
    dtype: int
    tensor_shape: TensorShapeProto
    version_number: int
    tensor_content: bytes
    float_val: containers.RepeatedScalarFieldContainer[float]
    double_val: containers.RepeatedScalarFieldContainer[float]
    int_val: containers.RepeatedScalarFieldContainer[int]
    string_val: containers.RepeatedScalarFieldContainer[bytes]
    scomplex_val: containers.RepeatedScalarFieldContainer[float]
    int64_val: containers.RepeatedScalarFieldContainer[int]
    bool_val: containers.RepeatedScalarFieldContainer[bool]
    dcomplex_val: containers.RepeatedScalarFieldContainer[float]
    half_val: containers.RepeatedScalarFieldContainer[int]
    variant_val: containers.RepeatedCompositeFieldContainer[VariantTensorDataProto]
    uint32_val: containers.RepeatedScalarFieldContainer[int]
    uint64_val: containers.RepeatedScalarFieldContainer[int]
    float8_val: bytes

class VariantTensorDataProto(message.Message):
    type_name: str
    metadata: bytes
    tensors: containers.RepeatedCompositeFieldContainer[TensorProto]

class AttrValue(message.Message):
    class ListValue(message.Message):
        s: containers.RepeatedScalarFieldContainer[bytes]
        i: containers.RepeatedScalarFieldContainer[int]
        f: containers.RepeatedScalarFieldContainer[float]
        b: containers.RepeatedScalarFieldContainer[bool]
        type: containers.RepeatedScalarFieldContainer[int]
        shape: containers.RepeatedCompositeFieldContainer[TensorShapeProto]
        tensor: containers.RepeatedCompositeFieldContainer[TensorProto]
        func: containers.RepeatedCompositeFieldContainer[NameAttrList]

    list: AttrValue.ListValue
    s: bytes
    i: int
    f: float
    b: bool
    type: int
    shape: TensorShapeProto
    tensor: TensorProto
    placeholder: str
    func: NameAttrList

class NameAttrList(message.Message):
    name: str
    attr: containers.MessageMap[str, AttrValue]

class OpList(message.Message):
    op: containers.RepeatedCompositeFieldContainer[OpDef]

class OpDef(message.Message):
    class ArgDef(message.Message):
        name: str
        description: str
        type: int
        type_attr: str
        number_attr: str
        type_list_attr: str
        handle_data: containers.RepeatedCompositeFieldContainer[DtypeAndShape]
        is_ref: bool
        experimental_full_type: FullTypeDef

    class AttrDef(message.Message):
        name: str
        type: str
        default_value: AttrValue
        description: str
        has_minimum: bool
        minimum: int
        allowed_values: AttrValue

    name: str
    input_arg: containers.RepeatedCompositeFieldContainer[OpDef.ArgDef]
    output_arg: containers.RepeatedCompositeFieldContainer[OpDef.ArgDef]
    attr: containers.RepeatedCompositeFieldContainer[OpDef.AttrDef]
    summary: str
    description: str
    deprecation: OpDeprecation
    is_aggregate: bool
    is_stateful: bool
    is_commutative: bool
    allows_uninitialized_input: bool
    control_output: containers.RepeatedScalarFieldContainer[str]
    is_distributed_communication: bool

class OpDeprecation(message.Message):
    version: int
    explanation: str

class DtypeAndShape(message.Message):
    dtype: int
    shape: TensorShapeProto

class FullTypeDef(message.Message):
    type_id: int
    args: containers.RepeatedCompositeFieldContainer[FullTypeDef]
    s: str
    i: int

class KernelList(message.Message):
    kernel: containers.RepeatedCompositeFieldContainer[KernelDef]

class KernelDef(message.Message):
    class AttrConstraint(message.Message):
        name: str
        allowed_values: AttrValue

    op: str
    device_type: str
    constraint: containers.RepeatedCompositeFieldContainer[KernelDef.AttrConstraint]
    label: str

class ApiDefs(message.Message):
    op: containers.RepeatedCompositeFieldContainer[ApiDef]

class ApiDef(message.Message):
    class Endpoint(message.Message):
        name: str
        deprecated: bool
        deprecation_version: int

    class Arg(message.Message):
        name: str
        rename_to: str
        description: str

    class Attr(message.Message):
        name: str
        rename_to: str
        default_value: AttrValue
        description: str

    DEFAULT_VISIBILITY: ClassVar[int]
    VISIBLE: ClassVar[int]
    SKIP: ClassVar[int]
    HIDDEN: ClassVar[int]
    graph_op_name: str
    visibility: int
    endpoint: containers.RepeatedCompositeFieldContainer[ApiDef.Endpoint]
    in_arg: containers.RepeatedCompositeFieldContainer[ApiDef.Arg]
    out_arg: containers.RepeatedCompositeFieldContainer[ApiDef.Arg]
    attr: containers.RepeatedCompositeFieldContainer[ApiDef.Attr]
    summary: str
    description: str
    description_prefix: str
    description_suffix: str
    arg_order: containers.RepeatedScalarFieldContainer[str]
    deprecation_message: str
    deprecation_version: int

class GraphDef(message.Message):
    node: containers.RepeatedCompositeFieldContainer[NodeDef]
    library: FunctionDefLibrary
    version: int
    versions: VersionDef
    debug_info: GraphDebugInfo

class VersionDef(message.Message):
    producer: int
    min_consumer: int
    bad_consumers: containers.RepeatedScalarFieldContainer[int]

class NodeDef(message.Message):
    class ExperimentalDebugInfo(message.Message):
        original_node_names: containers.RepeatedScalarFieldContainer[str]
        original_func_names: containers.RepeatedScalarFieldContainer[str]

    name: str
    op: str
    input: containers.RepeatedScalarFieldContainer[str]
    device: str
    attr: containers.MessageMap[str, AttrValue]
    experimental_debug_info: NodeDef.ExperimentalDebugInfo
    experimental_type: FullTypeDef

class FunctionDefLibrary(message.Message):
    class GradientDef(message.Message):
        function_name: str
        gradient_func: str

    class RegisteredGradient(message.Message):
        gradient_func: str
        registered_op_type: str

    function: containers.RepeatedCompositeFieldContainer[FunctionDef]
    gradient: containers.RepeatedCompositeFieldContainer[FunctionDefLibrary.GradientDef]
    registered_gradients: containers.RepeatedCompositeFieldContainer[
        FunctionDefLibrary.RegisteredGradient
    ]

class FunctionDef(message.Message):
    class ArgAttrs(message.Message):
        attr: containers.MessageMap[str, AttrValue]

    signature: OpDef
    node_def: containers.RepeatedCompositeFieldContainer[NodeDef]
    ret: containers.ScalarMap[str, str]
    attr: containers.MessageMap[str, AttrValue]
    control_ret: containers.ScalarMap[str, str]
    arg_attr: containers.MessageMap[int, FunctionDef.ArgAttrs]
    resource_arg_unique_id: containers.ScalarMap[int, int]

class GraphDebugInfo(message.Message):
    class FileLineCol(message.Message):
        file_index: int
        line: int
        col: int
        func: str
        code: str

    class StackTrace(message.Message):
        file_line_cols: containers.RepeatedCompositeFieldContainer[
            GraphDebugInfo.FileLineCol
        ]
        frame_id: containers.RepeatedScalarFieldContainer[int]

    files: containers.RepeatedScalarFieldContainer[str]
    traces: containers.MessageMap[str, GraphDebugInfo.StackTrace]
    frames_by_id: containers.MessageMap[int, GraphDebugInfo.FileLineCol]
    name_to_trace_id: containers.ScalarMap[str, int]
    traces_by_id: containers.MessageMap[int, GraphDebugInfo.StackTrace]

class SavedModel(message.Message):
    saved_model_schema_version: int
    meta_graphs: containers.RepeatedCompositeFieldContainer[MetaGraphDef]

class MetaGraphDef(message.Message):
    class MetaInfoDef(message.Message):
        tags: containers.RepeatedScalarFieldContainer[str]
        tensorflow_version: str

    meta_info_def: MetaGraphDef.MetaInfoDef
    graph_def: GraphDef
    saver_def: SaverDef
    collection_def: containers.MessageMap[str, CollectionDef]
    signature_def: containers.MessageMap[str, SignatureDef]
    asset_file_def: containers.RepeatedCompositeFieldContainer[AssetFileDef]
    object_graph_def: SavedObjectGraph

class SaverDef(message.Message):
    LEGACY: ClassVar[int]
    V1: ClassVar[int]
    V2: ClassVar[int]
    filename_tensor_name: str
    save_tensor_name: str
    restore_op_name: str
    version: int

class CollectionDef(message.Message):
    class NodeList(message.Message):
        value: containers.RepeatedScalarFieldContainer[str]

    class BytesList(message.Message):
        value: containers.RepeatedScalarFieldContainer[bytes]

    class AnyList(message.Message):
        value: containers.RepeatedCompositeFieldContainer[any_pb2.Any]

    node_list: CollectionDef.NodeList
    bytes_list: CollectionDef.BytesList
    any_list: CollectionDef.AnyList

class AssetFileDef(message.Message):
    tensor_info: TensorInfo
    filename: str

class VariableDef(message.Message):
    class SaveSliceInfoDef(message.Message): ...
    variable_name: str
    initializer_name: str
    snapshot_name: str
    save_slice_info_def: VariableDef.SaveSliceInfoDef
    is_resource: bool
    trainable: bool

class SignatureDef(message.Message):
    inputs: containers.MessageMap[str, TensorInfo]
    outputs: containers.MessageMap[str, TensorInfo]
    method_name: str
    defaults: containers.MessageMap[str, TensorProto]

class TensorInfo(message.Message):
    class CooSparse(message.Message):
        values_tensor_name: str
        indices_tensor_name: str
        dense_shape_tensor_name: str

    class CompositeTensor(message.Message):
        type_spec: TypeSpecProto
        components: containers.RepeatedCompositeFieldContainer[TensorInfo]

    name: str
    dtype: int
    tensor_shape: TensorShapeProto
    coo_sparse: TensorInfo.CooSparse
    composite_tensor: TensorInfo.CompositeTensor

class CheckpointState(message.Message):
    model_checkpoint_path: bytes
    all_model_checkpoint_paths: containers.RepeatedScalarFieldContainer[bytes]
    all_model_checkpoint_timestamps: containers.RepeatedScalarFieldContainer[float]
    last_preserved_timestamp: float

class Example(message.Message):
    class Features(message.Message):
        feature: containers.MessageMap[str, Example.Feature]

    class Feature(message.Message):
        class BytesList(message.Message):
            value: containers.RepeatedScalarFieldContainer[bytes]

        class FloatList(message.Message):
            value: containers.RepeatedScalarFieldContainer[float]

        class Int64List(message.Message):
            value: containers.RepeatedScalarFieldContainer[int]

        bytes_list: Example.Feature.BytesList
        float_list: Example.Feature.FloatList
        int64_list: Example.Feature.Int64List

    features: Example.Features

class SavedObjectGraph(message.Message):
    nodes: containers.RepeatedCompositeFieldContainer[SavedObject]
    concrete_functions: containers.MessageMap[str, SavedConcreteFunction]

class SavedObject(message.Message):
    class Child(message.Message):
        node_id: int
        local_name: str

    class Slot(message.Message):
        original_variable_node_id: int
        slot_name: str
        slot_variable_node_id: int

    class Asset(message.Message):
        asset_file_def_index: int

    class Function(message.Message):
        concrete_functions: containers.RepeatedScalarFieldContainer[str]
        function_spec: FunctionSpec

    class Variable(message.Message):
        dtype: int
        shape: TensorShapeProto
        trainable: bool
        name: str

    class BareConcreteFunction(message.Message):
        concrete_function_name: str
        argument_keywords: containers.RepeatedScalarFieldContainer[str]
        function_spec: FunctionSpec

    class Constant(message.Message):
        operation: str

    class CapturedTensor(message.Message):
        name: str
        concrete_function: str

    class Unread(message.Message): ...
    children: containers.RepeatedCompositeFieldContainer[SavedObject.Child]
    slot_variables: containers.RepeatedCompositeFieldContainer[SavedObject.Slot]
    user_object: SavedObject.Unread
    asset: SavedObject.Asset
    function: SavedObject.Function
    variable: SavedObject.Variable
    bare_concrete_function: SavedObject.BareConcreteFunction
    constant: SavedObject.Constant
    resource: SavedObject.Unread
    captured_tensor: SavedObject.CapturedTensor
    saveable_objects: containers.MessageMap[str, SavedObject.Unread]

class SavedConcreteFunction(message.Message):
    bound_inputs: containers.RepeatedScalarFieldContainer[int]
    canonicalized_input_signature: StructuredValue
    output_signature: StructuredValue

class FunctionSpec(message.Message):
    fullargspec: StructuredValue
    is_method: bool
    input_signature: StructuredValue

class StructuredValue(message.Message):
    class NoneValue(message.Message): ...

    class Items(message.Message):
        values: containers.RepeatedCompositeFieldContainer[StructuredValue]

    class Dict(message.Message):
        fields: containers.MessageMap[str, StructuredValue]

    class Pair(message.Message):
        key: str
        value: StructuredValue

    class NamedTuple(message.Message):
        name: str
        values: containers.RepeatedCompositeFieldContainer[StructuredValue.Pair]

    class TensorSpec(message.Message):
        name: str
        shape: TensorShapeProto
        dtype: int

    none_value: StructuredValue.NoneValue
    float64_value: float
    int64_value: int
    string_value: str
    bool_value: bool
    tensor_shape_value: TensorShapeProto
    tensor_dtype_value: int
    tensor_spec_value: StructuredValue.TensorSpec
    type_spec_value: TypeSpecProto
    bounded_tensor_spec_value: StructuredValue.TensorSpec
    list_value: StructuredValue.Items
    tuple_value: StructuredValue.Items
    dict_value: StructuredValue.Dict
    named_tuple_value: StructuredValue.NamedTuple
    tensor_value: TensorProto
    numpy_value: TensorProto

class TypeSpecProto(message.Message):
    UNKNOWN: ClassVar[int]
    SPARSE_TENSOR_SPEC: ClassVar[int]
    INDEXED_SLICES_SPEC: ClassVar[int]
    RAGGED_TENSOR_SPEC: ClassVar[int]
    TENSOR_ARRAY_SPEC: ClassVar[int]
    DATA_DATASET_SPEC: ClassVar[int]
    DATA_ITERATOR_SPEC: ClassVar[int]
    OPTIONAL_SPEC: ClassVar[int]
    PER_REPLICA_SPEC: ClassVar[int]
    VARIABLE_SPEC: ClassVar[int]
    ROW_PARTITION_SPEC: ClassVar[int]
    REGISTERED_TYPE_SPEC: ClassVar[int]
    EXTENSION_TYPE_SPEC: ClassVar[int]
    type_spec_class: int
    type_state: StructuredValue
    type_spec_class_name: str
    num_flat_components: int

class RunMetadata(message.Message):
    step_stats: StepStats
    partition_graphs: containers.RepeatedCompositeFieldContainer[GraphDef]

class StepStats(message.Message):
    dev_stats: containers.RepeatedCompositeFieldContainer[DeviceStepStats]

class DeviceStepStats(message.Message):
    device: str
    node_stats: containers.RepeatedCompositeFieldContainer[NodeExecStats]

class NodeExecStats(message.Message):
    node_name: str
    all_start_micros: int
    all_end_rel_micros: int

class ServerDef(message.Message):
    cluster: ClusterDef
    job_name: str
    task_index: int
    protocol: str

class ClusterDef(message.Message):
    job: containers.RepeatedCompositeFieldContainer[JobDef]

class JobDef(message.Message):
    name: str
    tasks: containers.ScalarMap[int, str]

@overload
def new(kind: Literal["TensorShapeProto"], /, **fields: object) -> TensorShapeProto: ...
@overload
def new(kind: Literal["TensorProto"], /, **fields: object) -> TensorProto: ...
@overload
def new(
    kind: Literal["VariantTensorDataProto"], /, **fields: object
) -> VariantTensorDataProto: ...
@overload
def new(kind: Literal["AttrValue"], /, **fields: object) -> AttrValue: ...
@overload
def new(kind: Literal["NameAttrList"], /, **fields: object) -> NameAttrList: ...
@overload
def new(kind: Literal["OpList"], /, **fields: object) -> OpList: ...
@overload
def new(kind: Literal["OpDef"], /, **fields: object) -> OpDef: ...
@overload
def new(kind: Literal["OpDeprecation"], /, **fields: object) -> OpDeprecation: ...
@overload
def new(kind: Literal["DtypeAndShape"], /, **fields: object) -> DtypeAndShape: ...
@overload
def new(kind: Literal["FullTypeDef"], /, **fields: object) -> FullTypeDef: ...
@overload
def new(kind: Literal["KernelList"], /, **fields: object) -> KernelList: ...
@overload
def new(kind: Literal["KernelDef"], /, **fields: object) -> KernelDef: ...
@overload
def new(kind: Literal["ApiDefs"], /, **fields: object) -> ApiDefs: ...
@overload
def new(kind: Literal["ApiDef"], /, **fields: object) -> ApiDef: ...
@overload
def new(kind: Literal["GraphDef"], /, **fields: object) -> GraphDef: ...
@overload
def new(kind: Literal["VersionDef"], /, **fields: object) -> VersionDef: ...
@overload
def new(kind: Literal["NodeDef"], /, **fields: object) -> NodeDef: ...
@overload
def new(
    kind: Literal["FunctionDefLibrary"], /, **fields: object
) -> FunctionDefLibrary: ...
@overload
def new(kind: Literal["FunctionDef"], /, **fields: object) -> FunctionDef: ...
@overload
def new(kind: Literal["GraphDebugInfo"], /, **fields: object) -> GraphDebugInfo: ...
@overload
def new(kind: Literal["SavedModel"], /, **fields: object) -> SavedModel: ...
@overload
def new(kind: Literal["MetaGraphDef"], /, **fields: object) -> MetaGraphDef: ...
@overload
def new(kind: Literal["SaverDef"], /, **fields: object) -> SaverDef: ...
@overload
def new(kind: Literal["CollectionDef"], /, **fields: object) -> CollectionDef: ...
@overload
def new(kind: Literal["AssetFileDef"], /, **fields: object) -> AssetFileDef: ...
@overload
def new(kind: Literal["VariableDef"], /, **fields: object) -> VariableDef: ...
@overload
def new(kind: Literal["SignatureDef"], /, **fields: object) -> SignatureDef: ...
@overload
def new(kind: Literal["TensorInfo"], /, **fields: object) -> TensorInfo: ...
@overload
def new(kind: Literal["CheckpointState"], /, **fields: object) -> CheckpointState: ...
@overload
def new(kind: Literal["Example"], /, **fields: object) -> Example: ...
@overload
def new(kind: Literal["SavedObjectGraph"], /, **fields: object) -> SavedObjectGraph: ...
@overload
def new(kind: Literal["SavedObject"], /, **fields: object) -> SavedObject: ...
@overload
def new(
    kind: Literal["SavedConcreteFunction"], /, **fields: object
) -> SavedConcreteFunction: ...
@overload
def new(kind: Literal["FunctionSpec"], /, **fields: object) -> FunctionSpec: ...
@overload
def new(kind: Literal["StructuredValue"], /, **fields: object) -> StructuredValue: ...
@overload
def new(kind: Literal["TypeSpecProto"], /, **fields: object) -> TypeSpecProto: ...
@overload
def new(kind: Literal["RunMetadata"], /, **fields: object) -> RunMetadata: ...
@overload
def new(kind: Literal["StepStats"], /, **fields: object) -> StepStats: ...
@overload
def new(kind: Literal["DeviceStepStats"], /, **fields: object) -> DeviceStepStats: ...
@overload
def new(kind: Literal["NodeExecStats"], /, **fields: object) -> NodeExecStats: ...
@overload
def new(kind: Literal["ServerDef"], /, **fields: object) -> ServerDef: ...
@overload
def new(kind: Literal["ClusterDef"], /, **fields: object) -> ClusterDef: ...
@overload
def new(kind: Literal["JobDef"], /, **fields: object) -> JobDef: ...
@overload
def new(kind: str, /, **fields: object) -> Message: ...
@overload
def parse(kind: Literal["TensorShapeProto"], data: bytes) -> TensorShapeProto: ...
@overload
def parse(kind: Literal["TensorProto"], data: bytes) -> TensorProto: ...
@overload
def parse(
    kind: Literal["VariantTensorDataProto"], data: bytes
) -> VariantTensorDataProto: ...
@overload
def parse(kind: Literal["AttrValue"], data: bytes) -> AttrValue: ...
@overload
def parse(kind: Literal["NameAttrList"], data: bytes) -> NameAttrList: ...
@overload
def parse(kind: Literal["OpList"], data: bytes) -> OpList: ...
@overload
def parse(kind: Literal["OpDef"], data: bytes) -> OpDef: ...
@overload
def parse(kind: Literal["OpDeprecation"], data: bytes) -> OpDeprecation: ...
@overload
def parse(kind: Literal["DtypeAndShape"], data: bytes) -> DtypeAndShape: ...
@overload
def parse(kind: Literal["FullTypeDef"], data: bytes) -> FullTypeDef: ...
@overload
def parse(kind: Literal["KernelList"], data: bytes) -> KernelList: ...
@overload
def parse(kind: Literal["KernelDef"], data: bytes) -> KernelDef: ...
@overload
def parse(kind: Literal["ApiDefs"], data: bytes) -> ApiDefs: ...
@overload
def parse(kind: Literal["ApiDef"], data: bytes) -> ApiDef: ...
@overload
def parse(kind: Literal["GraphDef"], data: bytes) -> GraphDef: ...
@overload
def parse(kind: Literal["VersionDef"], data: bytes) -> VersionDef: ...
@overload
def parse(kind: Literal["NodeDef"], data: bytes) -> NodeDef: ...
@overload
def parse(kind: Literal["FunctionDefLibrary"], data: bytes) -> FunctionDefLibrary: ...
@overload
def parse(kind: Literal["FunctionDef"], data: bytes) -> FunctionDef: ...
@overload
def parse(kind: Literal["GraphDebugInfo"], data: bytes) -> GraphDebugInfo: ...
@overload
def parse(kind: Literal["SavedModel"], data: bytes) -> SavedModel: ...
@overload
def parse(kind: Literal["MetaGraphDef"], data: bytes) -> MetaGraphDef: ...
@overload
def parse(kind: Literal["SaverDef"], data: bytes) -> SaverDef: ...
@overload
def parse(kind: Literal["CollectionDef"], data: bytes) -> CollectionDef: ...
@overload
def parse(kind: Literal["AssetFileDef"], data: bytes) -> AssetFileDef: ...
@overload
def parse(kind: Literal["VariableDef"], data: bytes) -> VariableDef: ...
@overload
def parse(kind: Literal["SignatureDef"], data: bytes) -> SignatureDef: ...
@overload
def parse(kind: Literal["TensorInfo"], data: bytes) -> TensorInfo: ...
@overload
def parse(kind: Literal["CheckpointState"], data: bytes) -> CheckpointState: ...
@overload
def parse(kind: Literal["Example"], data: bytes) -> Example: ...
@overload
def parse(kind: Literal["SavedObjectGraph"], data: bytes) -> SavedObjectGraph: ...
@overload
def parse(kind: Literal["SavedObject"], data: bytes) -> SavedObject: ...
@overload
def parse(
    kind: Literal["SavedConcreteFunction"], data: bytes
) -> SavedConcreteFunction: ...
@overload
def parse(kind: Literal["FunctionSpec"], data: bytes) -> FunctionSpec: ...
@overload
def parse(kind: Literal["StructuredValue"], data: bytes) -> StructuredValue: ...
@overload
def parse(kind: Literal["TypeSpecProto"], data: bytes) -> TypeSpecProto: ...
@overload
def parse(kind: Literal["RunMetadata"], data: bytes) -> RunMetadata: ...
@overload
def parse(kind: Literal["StepStats"], data: bytes) -> StepStats: ...
@overload
def parse(kind: Literal["DeviceStepStats"], data: bytes) -> DeviceStepStats: ...
@overload
def parse(kind: Literal["NodeExecStats"], data: bytes) -> NodeExecStats: ...
@overload
def parse(kind: Literal["ServerDef"], data: bytes) -> ServerDef: ...
@overload
def parse(kind: Literal["ClusterDef"], data: bytes) -> ClusterDef: ...
@overload
def parse(kind: Literal["JobDef"], data: bytes) -> JobDef: ...
@overload
def parse(kind: str, data: bytes) -> Message: ...
