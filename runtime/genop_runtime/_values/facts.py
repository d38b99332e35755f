"""What the runtime must know of particular ops, and their OpDefs do not say."""

from typing import NamedTuple

ANONYMOUS = b"cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""TensorFlow's name for a variable that lives only as long as its handle."""


class Facts(NamedTuple):
    graph_only: bool = False
    is_fed: bool = False
    """It stands for a value that a run supplies."""
    is_constant: bool = False
    """Its tensor attr must have the dtype in its `dtype` attr."""
    is_variable: bool = False
    """It makes a resource variable. All those without a `shared_name` would be one."""
    enters_frame: bool = False
    """It starts a loop of raw control-flow ops, which its `frame_name` identifies."""
    calls: tuple[str, str] | None = None
    """It just calls its functions; these attrs list their input and output dtypes."""
    stateful_twin: str | None = None
    """The op that does the same, but that TensorFlow will not fold or merge."""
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
_CALLS, _LOOPS = ("Tin", "Tout"), ("T", "T")
_FACTS = {
    "Case": Facts(calls=_CALLS),
    "Const": Facts(is_constant=True),
    "ControlTrigger": Facts(graph_only=True),
    "Enter": Facts(graph_only=True, enters_frame=True),
    "Exit": Facts(graph_only=True),
    "GenerateVocabRemapping": _READER,
    "HostConst": Facts(is_constant=True),
    "If": Facts(calls=_CALLS),
    "LoopCond": Facts(graph_only=True),
    "MatchingFiles": _READER,
    "Merge": Facts(graph_only=True),
    "NextIteration": Facts(graph_only=True),
    "PartitionedCall": Facts(calls=_CALLS, stateful_twin="StatefulPartitionedCall"),
    "Placeholder": Facts(graph_only=True, is_fed=True),
    "PlaceholderV2": Facts(graph_only=True, is_fed=True),
    "ReadFile": _READER,
    "RefEnter": Facts(graph_only=True, enters_frame=True),
    "RemoteCall": Facts(calls=_CALLS),
    "StatefulPartitionedCall": Facts(calls=_CALLS),
    "StatelessCase": Facts(calls=_CALLS, stateful_twin="Case"),
    "StatelessIf": Facts(calls=_CALLS, stateful_twin="If"),
    "StatelessWhile": Facts(calls=_LOOPS, stateful_twin="While"),
    "Switch": Facts(graph_only=True),
    "VarHandleOp": Facts(is_variable=True),
    "While": Facts(calls=_LOOPS),
} | dict.fromkeys(
    (
        "CheckNumerics",
        "CheckNumericsV2",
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
