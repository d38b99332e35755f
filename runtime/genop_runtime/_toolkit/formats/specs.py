"""Specs of a model's inputs and outputs: tensors, composite tensors, and nests."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Self, TypeAlias

from ..._binding import protos
from ..._binding.base import dtypes
from ..._binding.base.dtype import from_code
from ..._binding.base.dtypes import DType
from ..._binding.protos import decoding as values
from ..._binding.values.host import Value
from ..._binding.values.nests import flatten, map_structure
from ..._binding.values.shapes import Shape

Structure: TypeAlias = Value
"""Nested lists, tuples, named tuples and dicts, with specs or Python values as leaves.

A dict's keys are sorted, which is the order in which TensorFlow flattens it.
"""


class TensorSpec(NamedTuple):
    """An input or an output of a signature or of a saved function."""

    name: str
    """The tensor's name in the graph; empty for a composite, or in a function."""
    dtype: DType | None
    """The type of its elements; None for a composite of an unknown kind."""
    shape: Shape | None
    """With None for an unknown size; None if even the rank is unknown."""

    @property
    def kind(self) -> str:
        """One of dense, ragged and sparse, or the class of another composite."""
        return "dense"

    @property
    def components(self) -> tuple[TensorSpec, ...]:
        """The dense tensors that make up the value, in TensorFlow's order."""
        return (self,)

    def __str__(self) -> str:
        return f"{self.dtype}{'' if self.shape is None else list(self.shape)}"


class CompositeSpec(TensorSpec):
    """The spec of a composite tensor, which is made of several dense ones.

    A ragged one has its flat values, then each level's row splits from the outermost.
    A sparse one has its indices, values and dense shape.
    """

    _kind: str
    _components: tuple[TensorSpec, ...]

    def __new__(
        cls,
        kind: str,
        dtype: DType | None,
        shape: Shape | None,
        components: Iterable[TensorSpec],
    ) -> Self:
        self = tuple.__new__(cls, ("", dtype, shape))
        self._kind, self._components = kind, tuple(components)
        return self

    @property
    def kind(self) -> str:
        return self._kind

    @property
    def components(self) -> tuple[TensorSpec, ...]:
        return self._components

    def __getnewargs__(self) -> tuple[object, ...]:
        return self.kind, self.dtype, self.shape, self.components

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CompositeSpec):
            return False
        return self.__getnewargs__() == other.__getnewargs__()

    __ne__ = object.__ne__
    __hash__ = tuple.__hash__

    def __str__(self) -> str:
        if self.dtype:
            return f"{self.kind} {super().__str__()}"
        return f"{self.kind}({', '.join(map(str, self.components))})"

    def __repr__(self) -> str:
        return f"CompositeSpec{self.__getnewargs__()}"


TensorSpec.__module__ = CompositeSpec.__module__ = "genop_runtime"  # For pickles.


def tensor_spec(info: protos.TensorInfo) -> TensorSpec:
    """Convert a signature's TensorInfo to a spec."""
    if info.HasField("composite_tensor"):
        spec = _composite(info.composite_tensor.type_spec)
        parts = [*map(tensor_spec, info.composite_tensor.components)]
        return CompositeSpec(spec.kind, spec.dtype, spec.shape, components_in(parts))
    dtype = from_code(info.dtype) if info.dtype else None
    shape = values.shape(info.tensor_shape) if info.HasField("tensor_shape") else None
    if not info.HasField("coo_sparse"):
        return TensorSpec(info.name, dtype, shape)
    fields = "indices", "values", "dense_shape"
    names = (getattr(info.coo_sparse, f"{field}_tensor_name") for field in fields)
    return _sparse(shape, dtype, *names)


def structure(proto: protos.StructuredValue) -> Structure:
    """Decode a StructuredValue. A dict's keys are sorted."""
    content = (kind := proto.WhichOneof("kind")) and getattr(proto, kind)
    match kind:
        case "none_value":
            return None
        case "list_value":
            return list(map(structure, content.values))
        case "tuple_value":
            return tuple(map(structure, content.values))
        case "dict_value":
            return {k: structure(content.fields[k]) for k in sorted(content.fields)}
        case "named_tuple_value":
            fields = {pair.key: structure(pair.value) for pair in content.values}
            return _named_tuple(content.name, *fields)(*fields.values())
        case "tensor_spec_value" | "bounded_tensor_spec_value":
            dtype = from_code(content.dtype)
            return TensorSpec("", dtype, values.shape(content.shape))
        case "type_spec_value":
            return _composite(content)
        case "tensor_shape_value":
            return values.shape(content)
        case "tensor_dtype_value":
            return from_code(content)
        case "tensor_value" | "numpy_value":
            return values.tensor(content)
    return content


LEAF_TYPES = TensorSpec, Shape
"""The tuples that are leaves of a structure."""


class Unquoted(str):
    """Text that `repr` writes as it is."""

    __repr__ = str.__str__


def is_nest(item: Structure) -> bool:
    return isinstance(item, list | tuple | dict) and not isinstance(item, LEAF_TYPES)


def as_dict(item: Structure) -> Structure:
    """Return a named tuple as a dict, and anything else unchanged."""
    return item._asdict() if hasattr(item, "_fields") and is_nest(item) else item


def specs_in(nest: Structure) -> list[TensorSpec]:
    """Return a structure's specs, in the order in which a function takes them."""
    return [leaf for leaf in flatten(nest, LEAF_TYPES) if isinstance(leaf, TensorSpec)]


def components_in(nest: Structure) -> list[TensorSpec]:
    """Return the spec of each dense tensor in a structure, in the same order."""
    return [component for spec in specs_in(nest) for component in spec.components]


def show(nest: Structure) -> str:
    """Return a structure's repr, with each spec in its short form."""

    def shorten(leaf: object) -> object:
        return Unquoted(leaf) if isinstance(leaf, TensorSpec) else leaf

    return repr(map_structure(shorten, nest, LEAF_TYPES))


@cache
def _named_tuple(name: str, *fields: str) -> type:
    return namedtuple(name, fields, rename=True)


def _composite(proto: protos.TypeSpecProto) -> TensorSpec:
    state = structure(proto.type_state)
    if proto.type_spec_class == proto.SPARSE_TENSOR_SPEC:
        return _sparse(*state)
    if proto.type_spec_class == proto.RAGGED_TENSOR_SPEC:
        return _ragged(*state[:4])
    components = components_in(state)
    if len(components) != proto.num_flat_components:  # The state omits components.
        components = [TensorSpec("", None, None)] * proto.num_flat_components
    kind = proto.type_spec_class_name.removesuffix("Spec").removesuffix(".")
    return CompositeSpec(kind, None, None, components)


def _sparse(
    shape: Shape | None,
    dtype: DType | None,
    indices: str = "",
    elements: str = "",
    dense_shape: str = "",
) -> TensorSpec:
    rank = None if shape is None else len(shape)
    components = (
        TensorSpec(indices, dtypes.int64, Shape([None, rank])),
        TensorSpec(elements, dtype, Shape([None])),
        TensorSpec(dense_shape, dtypes.int64, Shape([rank])),
    )
    return CompositeSpec("sparse", dtype, shape, components)


def _ragged(
    shape: Shape | None, dtype: DType, levels: int, splits: DType
) -> TensorSpec:
    if not levels:
        return TensorSpec("", dtype, shape)
    inner = None if shape is None else Shape([None, *shape[levels + 1 :]])
    row_splits = [TensorSpec("", splits, Shape([None]))] * levels
    components = TensorSpec("", dtype, inner), *row_splits
    return CompositeSpec("ragged", dtype, shape, components)
