"""Families of ops that the toolkit treats alike."""

import re

from ..._binding.values.op_traits import (
    BRANCHES,
    CALLS,
    FILE_READERS,
    LOOPS,
    RESOURCE_VARIABLE,
)

CALL_DTYPE_ATTRS = dict.fromkeys((*CALLS, *BRANCHES, "RemoteCall"), ("Tin", "Tout"))
CALL_DTYPE_ATTRS |= dict.fromkeys(LOOPS, ("T", "T"))
"""For each op that only calls functions, the attrs with their dtypes, in and out."""
STATEFUL_VARIANTS = {
    "PartitionedCall": "StatefulPartitionedCall",
    "StatelessCase": "Case",
    "StatelessIf": "If",
    "StatelessWhile": "While",
}
"""The equivalent op that TensorFlow does not constant-fold or deduplicate."""

REF_VARIABLES = "Variable", "VariableV2"
"""TF1's variables, which have no handle."""
VARIABLES = RESOURCE_VARIABLE, *REF_VARIABLES
IDENTITIES = "Identity", "IdentityN", "LoopCond"
ASSERTIONS = "Assert", "CheckNumerics", "CheckNumericsV2"
"""These are marked stateful only so that they are not pruned."""
READ_ONLY = frozenset(
    {
        *FILE_READERS,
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
    }
)
"""These count as stateful, but change nothing and can safely be repeated."""

uses_variables = re.compile(r"Var|Table").search
"""Whether an op is, or may use, a variable or a table."""
may_write = re.compile(r"Assign|Apply|Scatter|Table(Insert|Import|Remove)").search
"""Whether an op may change one."""
