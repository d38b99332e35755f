"""The kernels and the definition of a registered op."""

from __future__ import annotations

from functools import cache

from ..._binding import op_def, protos
from ..._binding.c.api import c_string, lib
from ..._binding.c.calls import buffer_bytes, checked, own_buffer

cached_op_def = cache(op_def)
"""Its callers share each OpDef, and must not change it."""


def kernels(op_type: str) -> list[protos.KernelDef]:
    """Return the KernelDef messages registered for an op."""
    buffer = checked(own_buffer, lib.TF_GetRegisteredKernelsForOp, c_string(op_type))
    return list(protos.parse("KernelList", buffer_bytes(buffer)).kernel)
