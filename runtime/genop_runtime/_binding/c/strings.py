"""Reading a string tensor with NumPy, without a Python loop over short strings."""

import numpy as np

from ..values.host import Array
from .api import CData, ffi

_CELL_BYTES = 24
_LONG = 1 << 10
"""From this size on, copying a string costs more than a Python call for it."""


def read_strings(data: CData, strings: Array) -> None:
    """Fill `strings` from TF_TString cells.

    A cell starts with `size << 2 | kind`. Kinds 0 to 3 keep their bytes inline, on the
    heap, at an offset from the cell, and in memory that the cell does not own.
    """
    cells = ffi.buffer(data, len(strings) * _CELL_BYTES)
    head, second, third = np.frombuffer(cells, "<i8").reshape(-1, 3).T
    kind = head.astype(np.uint8) & 3
    cell = int(ffi.cast("intptr_t", data)) + _CELL_BYTES * np.arange(len(strings))
    sizes = np.where(kind & 1, head, head & np.where(kind, 0xFFFFFFFF, 0xFF)) >> 2
    nearby = cell + np.where(kind, head >> 32, 1)
    starts = np.where(kind & 1, np.where(kind & 2, second, third), nearby)
    classes = np.minimum(sizes, _LONG).astype(np.uint16)
    order = np.argsort(classes, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(classes[order])) + 1):
        if (size := int(classes[group[0]])) < _LONG:
            strings[group] = _gather(starts[group], size) if size else b""
            continue
        for index in group:
            start = ffi.cast("char*", int(starts[index]))
            strings[index] = ffi.unpack(start, int(sizes[index]))


def _gather(addresses: Array, size: int) -> Array:
    """Return the `size` bytes at each address. No memory between them is read."""
    first = int(addresses.min())
    span = int(addresses.max()) - first + 1
    memory = ffi.buffer(ffi.cast("char*", first), span + size)
    records: Array = np.ndarray(span, f"V{size}", memory, strides=(1,))
    chosen: Array = records[addresses - first]
    return chosen.astype(object)
