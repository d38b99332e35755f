"""One combination of feeds, fetches and targets, resolved once and run many times."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import dtypes
from ._buffers import new_tensor, take_value
from ._capi import NULL, CData, checked, ffi, lib
from ._graph import Graph, Operation, Tensor
from ._host import Array, to_array
from ._shapes import admits
from .errors import ArgumentTypeError, Error, InvalidArgumentError


def leaves(structure: Any) -> list[Any]:
    """The items of nested lists, tuples and mappings, in order."""
    if isinstance(structure, Tensor | Operation | str):
        return [structure]
    if isinstance(structure, Mapping):
        structure = list(structure.values())
    if not isinstance(structure, list | tuple):
        raise ArgumentTypeError(
            f"cannot fetch {structure!r}: expected a Tensor, an Operation, a name, "
            "or a list, tuple or dict of them"
        )
    return [leaf for item in structure for leaf in leaves(item)]


def rebuild(structure: Any, values: Iterator[Any]) -> Any:
    """`structure` with each leaf replaced by the next value."""
    if isinstance(structure, Tensor | Operation | str):
        return next(values)
    if isinstance(structure, Mapping):
        return {key: rebuild(item, values) for key, item in structure.items()}
    items = [rebuild(item, values) for item in structure]
    if isinstance(structure, list):
        return items
    return getattr(structure, "_make", tuple)(items)


class _Feed:
    def __init__(self, tensor: Tensor, label: str) -> None:
        self.dtype = tensor.dtype
        self._label = label
        self._shape = tensor.shape
        # Arrays of this dtype and shape need no conversion and no further check.
        self._ready = None if self.dtype is dtypes.string else self.dtype.numpy
        self._admitted: tuple[int, ...] | None = None

    def array(self, value: Any) -> Array:
        if type(value) is not np.ndarray or value.dtype is not self._ready:
            try:
                value = to_array(value, self.dtype)
            except Error as error:
                raise error.within(self._label) from None
        if value.shape != self._admitted:
            # TensorFlow checks a feed's dtype, but not its shape.
            if not admits(self._shape, value.shape):
                raise InvalidArgumentError(
                    f"{self._label}: expected shape {self._shape}, got {value.shape}"
                )
            self._admitted = value.shape
        array: Array = value
        return array


class Step:
    """Feeds, fetches and targets in the form that TF_SessionRun takes.

    Args:
        labels: What errors call each feed, if not by its tensor's name.
    """

    def __init__(
        self,
        graph: Graph,
        fetches: Iterable[Any],
        feeds: Iterable[Any],
        targets: Iterable[Any] = (),
        labels: Sequence[str] = (),
    ) -> None:
        self._graph = graph  # The C arrays below point into it.
        fed = [self._tensor(feed) for feed in feeds]
        fetched = [self._fetch(fetch) for fetch in fetches]
        tensors = [item for item in fetched if isinstance(item, Tensor)]
        operations = [item for item in fetched if isinstance(item, Operation)]
        operations += [self._target(target) for target in targets]
        labels = labels or [f"feed {tensor.name!r}" for tensor in fed]
        self._feeds = [_Feed(*pair) for pair in zip(fed, labels, strict=True)]
        self._dtypes = [tensor.dtype for tensor in tensors]
        self._gaps = [i for i, item in enumerate(fetched) if isinstance(item, Operation)]
        self.inputs = ffi.new("TF_Output[]", [tensor._c for tensor in fed])
        self.outputs = ffi.new("TF_Output[]", [tensor._c for tensor in tensors])
        self.targets = ffi.new("TF_Operation*[]", [op._c for op in operations])

    def _tensor(self, item: Any) -> Tensor:
        graph = self._graph
        tensor = graph.tensor(item) if isinstance(item, str) else graph._own_tensor(item)
        if tensor.dtype.is_opaque:
            raise ArgumentTypeError(
                f"{tensor.name!r} is a {tensor.dtype}, which cannot be fed or fetched"
            )
        return tensor

    def _fetch(self, item: Any) -> Tensor | Operation:
        if isinstance(item, str) and ":" not in item and not self._graph[item].outputs:
            return self._graph[item]
        return self._target(item) if isinstance(item, Operation) else self._tensor(item)

    def _target(self, item: Any) -> Operation:
        graph = self._graph
        if isinstance(item, str):
            return graph.tensor(item).op if ":" in item else graph[item]
        return graph._own_operation(item)

    def run(
        self,
        call: Callable[..., None],
        session: CData,
        option: CData,
        values: Sequence[Any],
        *rest: CData,
    ) -> list[Any]:
        """One value for each fetch, None for an operation.

        `call` is TF_SessionRun or TF_SessionPRun. They differ only in `option`, the
        run options or the partial run's handle, and in `rest`, the metadata.
        """
        feeds, dtypes = self._feeds, self._dtypes
        if len(values) != len(feeds):
            raise ArgumentTypeError(f"expected {len(feeds)} feeds, got {len(values)}")
        fed = []
        fetched = ffi.new("TF_Tensor*[]", len(dtypes))
        try:
            for feed, value in zip(feeds, values):  # noqa: B905 - checked above.
                fed.append(new_tensor(feed.array(value), feed.dtype))
            checked(
                call,
                session,
                option,
                self.inputs,
                fed,
                len(fed),
                self.outputs,
                fetched,
                len(dtypes),
                self.targets,
                len(self.targets),
                *rest,
            )
            while fed:  # First, so that a result which shares a feed's buffer can move.
                lib.TF_DeleteTensor(fed.pop())
            results = []
            for index, dtype in enumerate(dtypes):
                tensor, fetched[index] = fetched[index], NULL
                results.append(take_value(tensor, dtype))
        except BaseException:
            for tensor in filter(None, (*fed, *fetched)):
                lib.TF_DeleteTensor(tensor)
            raise
        for index in self._gaps:
            results.insert(index, None)
        return results
