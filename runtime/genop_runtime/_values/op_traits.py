"""Properties of particular ops that the runtime needs and their OpDefs lack."""

from typing import NamedTuple

ANONYMOUS = b"cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""TensorFlow's `shared_name` for a variable that lives only as long as its handle."""

MUST_COMPILE = "_XlaMustCompile"
"""The attr that `jit_compile` sets, on a function and on its calls."""
OVERRIDE = "_gradient_op_type"
"""The attr with which TensorFlow's Python overrides a node's gradient rule."""
UNTRAINABLE = "_genop_untrainable"
"""The attr that marks a loaded model's variable as one that training leaves alone."""
SAVED_GRADIENT = "_genop_gradient"
"""The attr that names a node's saved gradient function."""
SAVED_CAPTURES = "_genop_gradient_captures"
"""For each capture of that function, the index of an input or a tensor's name."""
SAVED_RESULTS = "_genop_gradient_results"
"""For each of the node's inputs, whether that function returns a gradient for it."""

STATEFUL_CALL = "StatefulPartitionedCall"
CALLS = "PartitionedCall", STATEFUL_CALL
BRANCHES = "Case", "If", "StatelessCase", "StatelessIf"
LOOPS = "StatelessWhile", "While"


class OpTraits(NamedTuple):
    graph_only: bool = False
    is_placeholder: bool = False
    """Its value is fed by each run."""
    is_constant: bool = False
    """Its tensor attr must have the dtype in its `dtype` attr."""
    is_resource_variable: bool = False
    """It creates a resource variable. All without a `shared_name` share one value."""
    is_ref_variable: bool = False
    """It creates a TF1 ref variable, which has no handle."""
    is_identity: bool = False
    """It returns its inputs."""
    enters_frame: bool = False
    """It enters a TF1 loop, which its `frame_name` identifies."""
    call_dtype_attrs: tuple[str, str] | None = None
    """If it only calls functions, the attrs with their input and output dtypes."""
    stateful_variant: str | None = None
    """The equivalent op that TensorFlow does not constant-fold or deduplicate."""
    named_variant: str | None = None
    """For an anonymous table, the op that creates one with a `shared_name`."""
    is_assertion: bool = False
    """It is marked stateful only so that it is not pruned."""
    is_read_only: bool = False
    """It is marked stateful, but changes nothing and can safely be repeated."""
    reads_files: bool = False
    """Its first input names files, which can change, yet it is not marked stateful."""

    @property
    def is_loop(self) -> bool:
        """Whether it passes the results of each call of its function to the next."""
        return self.call_dtype_attrs is _LOOP_VARS


_DEFAULT = OpTraits()
_FILE_READER = OpTraits(is_read_only=True, reads_files=True)
_IN_OUT, _LOOP_VARS = ("Tin", "Tout"), ("T", "T")
_NUMERICS_CHECK = OpTraits(is_read_only=True, is_assertion=True)
_TRAITS = {
    "AnonymousHashTable": OpTraits(named_variant="HashTableV2"),
    "AnonymousMutableDenseHashTable": OpTraits(named_variant="MutableDenseHashTableV2"),
    "AnonymousMutableHashTable": OpTraits(named_variant="MutableHashTableV2"),
    "AnonymousMutableHashTableOfTensors": OpTraits(
        named_variant="MutableHashTableOfTensorsV2"
    ),
    "Assert": OpTraits(is_assertion=True),
    "Case": OpTraits(call_dtype_attrs=_IN_OUT),
    "CheckNumerics": _NUMERICS_CHECK,
    "CheckNumericsV2": _NUMERICS_CHECK,
    "Const": OpTraits(is_constant=True),
    "ControlTrigger": OpTraits(graph_only=True),
    "Enter": OpTraits(graph_only=True, enters_frame=True),
    "Exit": OpTraits(graph_only=True),
    "GenerateVocabRemapping": _FILE_READER,
    "HostConst": OpTraits(is_constant=True),
    "Identity": OpTraits(is_identity=True),
    "IdentityN": OpTraits(is_identity=True),
    "If": OpTraits(call_dtype_attrs=_IN_OUT),
    "LoopCond": OpTraits(graph_only=True, is_identity=True),
    "MatchingFiles": _FILE_READER,
    "Merge": OpTraits(graph_only=True),
    "NextIteration": OpTraits(graph_only=True),
    "PartitionedCall": OpTraits(
        call_dtype_attrs=_IN_OUT, stateful_variant="StatefulPartitionedCall"
    ),
    "Placeholder": OpTraits(graph_only=True, is_placeholder=True),
    "PlaceholderV2": OpTraits(graph_only=True, is_placeholder=True),
    "ReadFile": _FILE_READER,
    "RefEnter": OpTraits(graph_only=True, enters_frame=True),
    "RemoteCall": OpTraits(call_dtype_attrs=_IN_OUT),
    "StatefulPartitionedCall": OpTraits(call_dtype_attrs=_IN_OUT),
    "StatelessCase": OpTraits(call_dtype_attrs=_IN_OUT, stateful_variant="Case"),
    "StatelessIf": OpTraits(call_dtype_attrs=_IN_OUT, stateful_variant="If"),
    "StatelessWhile": OpTraits(call_dtype_attrs=_LOOP_VARS, stateful_variant="While"),
    "Switch": OpTraits(graph_only=True),
    "VarHandleOp": OpTraits(is_resource_variable=True),
    "Variable": OpTraits(is_ref_variable=True),
    "VariableV2": OpTraits(is_ref_variable=True),
    "While": OpTraits(call_dtype_attrs=_LOOP_VARS),
} | dict.fromkeys(
    (
        "DisableCopyOnRead",
        "GuaranteeConst",
        "LookupTableFindV2",
        "LookupTableSizeV2",
        "ReadVariableOp",
        "ResourceGather",
        "ResourceGatherNd",
        "VarIsInitializedOp",
        "VariableShape",
    ),
    OpTraits(is_read_only=True),
)


def traits(op_type: str) -> OpTraits:
    return _TRAITS.get(op_type, _DEFAULT)
