"""Encoding the `tf.train.Example` records that many models take."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from mmap import mmap

import numpy as np

from ..._binding import protos
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError, Error
from ..._binding.values.host import infer_dtype, nested_objects, to_array, to_bytes


def encode_example(features: Mapping[str, object]) -> bytes:
    """Return a serialized `tf.train.Example`.

    Text and bytes go in a bytes list, integers and bools in an int64 list, and other
    numbers in a float list. Arrays are flattened. An empty list suits any feature.
    """
    if not isinstance(features, Mapping):
        kind = type(features).__name__
        raise ArgumentTypeError(f"features must be a dict, not {kind}")
    encoded = {}
    for key, value in features.items():
        try:
            if not isinstance(key, str):
                raise ArgumentTypeError("a feature's name must be a str")
            encoded[to_bytes(key).decode()] = _feature(value)
        except Error as error:
            raise error.within(f"feature {key!r}") from None
    example = protos.new("Example", features={"feature": encoded})
    return bytes(example.SerializeToString(deterministic=True))


def _feature(value: object) -> protos.Example.Feature:
    if isinstance(value, list | tuple) and not value:
        return protos.Example.Feature()
    dtype = infer_dtype([value := _with_bytes(value)])
    if dtype is dtypes.string:
        field = "bytes_list"
    elif dtype is dtypes.bool or dtype in dtypes.INTEGER:
        field, dtype = "int64_list", dtypes.int64
    else:
        field, dtype = "float_list", dtypes.float32
    items = to_array(value, dtype).ravel().tolist()
    return protos.Example.Feature(**{field: {"value": items}})


def _with_bytes(value: object) -> object:
    """Convert bytes-like objects to `bytes`, since NumPy takes them for integers."""
    if isinstance(value, bytearray | memoryview | mmap):
        return bytes(value) if memoryview(value).format[-1] in "Bc" else value
    if isinstance(value, np.ndarray) and value.dtype == object and value.size:
        return _with_bytes(value.tolist())
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [*map(_with_bytes, value)] if [*nested_objects(value)] else value
    return value
