"""Reading and setting all of a lookup table's entries."""

from collections.abc import Iterable
from typing import TypeAlias

from ..._binding import DType, Operation, Scope, Tensor
from ..._binding.base import dtypes
from .. import ops

Table: TypeAlias = tuple[str, DType, DType]
"""The name of the node with a table's handle, and the dtypes of its keys and values."""


def table_entries(scope: Scope, tables: Iterable[Table]) -> dict[str, Tensor]:
    """Return the tables' keys and values, by their checkpoint keys."""
    entries: dict[str, Tensor] = {}
    for name, key, value in tables:
        if (handle := scope.graph.tensor(name)).dtype is dtypes.string:
            keys, values = ops.lookup_table_export(scope, handle, key, value)
        else:
            keys, values = ops.lookup_table_export_v2(scope, handle, key, value)
        entries |= {f"{name}-keys": keys, f"{name}-values": values}
    return entries


def import_table(scope: Scope, table: Tensor, keys: Tensor, items: Tensor) -> Operation:
    if table.dtype is dtypes.string:
        return ops.lookup_table_import(scope, table, keys, items)
    return ops.lookup_table_import_v2(scope, table, keys, items)
