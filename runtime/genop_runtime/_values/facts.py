"""What the runtime must know of particular ops, and their OpDefs do not say."""

from typing import NamedTuple

ANONYMOUS = b"cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""TensorFlow's name for a variable that lives only as long as its handle."""

CALLS = "PartitionedCall", "StatefulPartitionedCall"
BRANCHES = "Case", "If", "StatelessCase", "StatelessIf"
LOOPS = "StatelessWhile", "While"


class Facts(NamedTuple):
    graph_only: bool = False
    is_fed: bool = False
    """It stands for a value that a run supplies."""
    is_constant: bool = False
    """Its tensor attr must have the dtype in its `dtype` attr."""
    is_resource_variable: bool = False
    """It makes a resource variable. All those without a `shared_name` would be one."""
    is_ref_variable: bool = False
    """It makes a variable of TF1's older kind, which has no handle."""
    is_copy: bool = False
    """It gives back its one input."""
    enters_frame: bool = False
    """It starts a loop of raw control-flow ops, which its `frame_name` identifies."""
    calls: tuple[str, str] | None = None
    """It just calls its functions; these attrs list their input and output dtypes."""
    stateful_twin: str | None = None
    """The op that does the same, but that TensorFlow will not fold or merge."""
    named_twin: str | None = None
    """The op that makes the same table, but keeps it under a name."""
    only_checks: bool = False
    """It counts as stateful only so that it is kept."""
    only_reads: bool = False
    """It counts as stateful, but changes nothing, and gives the same if repeated."""
    reads_files: bool = False
    """Its first input names files, which can change, yet it is not marked stateful."""

    @property
    def loops(self) -> bool:
        """It passes the results of one call of a function to the next."""
        return self.calls is not None and self.calls[0] == self.calls[1]


_ORDINARY = Facts()
_READER = Facts(only_reads=True, reads_files=True)
_IN_OUT, _IN_PLACE = ("Tin", "Tout"), ("T", "T")
_CHECK = Facts(only_reads=True, only_checks=True)
_FACTS = {
    "AnonymousHashTable": Facts(named_twin="HashTableV2"),
    "AnonymousMutableDenseHashTable": Facts(named_twin="MutableDenseHashTableV2"),
    "AnonymousMutableHashTable": Facts(named_twin="MutableHashTableV2"),
    "AnonymousMutableHashTableOfTensors": Facts(
        named_twin="MutableHashTableOfTensorsV2"
    ),
    "Assert": Facts(only_checks=True),
    "Case": Facts(calls=_IN_OUT),
    "CheckNumerics": _CHECK,
    "CheckNumericsV2": _CHECK,
    "Const": Facts(is_constant=True),
    "ControlTrigger": Facts(graph_only=True),
    "Enter": Facts(graph_only=True, enters_frame=True),
    "Exit": Facts(graph_only=True),
    "GenerateVocabRemapping": _READER,
    "HostConst": Facts(is_constant=True),
    "Identity": Facts(is_copy=True),
    "If": Facts(calls=_IN_OUT),
    "LoopCond": Facts(graph_only=True, is_copy=True),
    "MatchingFiles": _READER,
    "Merge": Facts(graph_only=True),
    "NextIteration": Facts(graph_only=True),
    "PartitionedCall": Facts(calls=_IN_OUT, stateful_twin="StatefulPartitionedCall"),
    "Placeholder": Facts(graph_only=True, is_fed=True),
    "PlaceholderV2": Facts(graph_only=True, is_fed=True),
    "ReadFile": _READER,
    "RefEnter": Facts(graph_only=True, enters_frame=True),
    "RemoteCall": Facts(calls=_IN_OUT),
    "StatefulPartitionedCall": Facts(calls=_IN_OUT),
    "StatelessCase": Facts(calls=_IN_OUT, stateful_twin="Case"),
    "StatelessIf": Facts(calls=_IN_OUT, stateful_twin="If"),
    "StatelessWhile": Facts(calls=_IN_PLACE, stateful_twin="While"),
    "Switch": Facts(graph_only=True),
    "VarHandleOp": Facts(is_resource_variable=True),
    "Variable": Facts(is_ref_variable=True),
    "VariableV2": Facts(is_ref_variable=True),
    "While": Facts(calls=_IN_PLACE),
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
    Facts(only_reads=True),
)


def facts(op_type: str) -> Facts:
    return _FACTS.get(op_type, _ORDINARY)
