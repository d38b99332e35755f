"""Properties of particular ops that the binding needs and their OpDefs lack."""

import re

ANONYMOUS = b"cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""TensorFlow's `shared_name` for a variable that lives only as long as its handle."""

STATEFUL_CALL = "StatefulPartitionedCall"
CALLS = "PartitionedCall", STATEFUL_CALL
BRANCHES = "Case", "If", "StatelessCase", "StatelessIf"
LOOPS = "StatelessWhile", "While"
_LOWER, _INLINE = "_lower_using_switch_merge", "_lower_as_multi_device_function"
LOWERING_ATTRS = dict.fromkeys(BRANCHES + LOOPS, _LOWER) | dict.fromkeys(CALLS, _INLINE)
"""By op type, the attr that asks for a node to be lowered."""

may_wait = re.compile(
    r"Queue(De|En)queue|Take(Many|Gradient)|Stage$|Unstage|Peek|MutexLock|ReaderRead"
    r"|GetNext|Dataset(To|From)|ReduceDataset|Recv|Collective|Batch$|Unbatch$"
    r"|While|^For$|LoopCond"
).search
"""Whether an op may never end: it waits for other ops, or is a loop."""
needs_graph_pass = re.compile(r"Quantized.*(Conv|MatMul)").match
"""Whether an op may have a kernel that does nothing, for a oneDNN pass to replace."""

PLACEHOLDERS = "Placeholder", "PlaceholderV2"
CONSTANTS = "Const", "HostConst"
FRAME_ENTRIES = "Enter", "RefEnter"
"""Each enters a TF1 loop, which its `frame_name` identifies."""
GRAPH_ONLY = (
    *PLACEHOLDERS,
    *FRAME_ENTRIES,
    "ControlTrigger",
    "Exit",
    "LoopCond",
    "Merge",
    "NextIteration",
    "Switch",
)
FILE_READERS = "GenerateVocabRemapping", "MatchingFiles", "ReadFile"
"""The first input names files, which can change, yet the op is not marked stateful."""
RESOURCE_VARIABLE = "VarHandleOp"
"""All of these that lack a `shared_name` share one value."""
