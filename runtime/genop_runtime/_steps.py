"""One combination of feeds, fetches and targets, resolved once and run many times."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import dtypes
from ._buffers import SMALL_BYTES, new_tensor, take_value, view_of
from ._capi import NULL, CData, ffi, lib, new_status, owned, status_error
from ._graph import Graph, Operation, Tensor
from ._host import Array, to_array
from ._shapes import Shape, admits
from ._traversal import closure
from .dtypes import DType
from .errors import (
    ArgumentTypeError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
)
from .registry import op_def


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


class _Feed(NamedTuple):
    label: str
    dtype: DType
    shape: Shape | None

    def check(self, value: Any) -> Array:
        try:
            array = to_array(value, self.dtype)
        except Error as error:
            raise error.within(self.label) from None
        if not admits(self.shape, array.shape):  # TensorFlow checks only the dtype.
            raise InvalidArgumentError(
                f"{self.label}: expected shape {self.shape}, got {array.shape}"
            )
        return array


class _Frame:
    """The C memory of one run. It is kept for the next, small feed tensors included."""

    def __init__(self, step: "Step", feeds: int, fetches: int) -> None:
        self.status = new_status()
        self.fed = ffi.new("TF_Tensor*[]", feeds)
        self.fetched = ffi.new("TF_Tensor*[]", fetches)
        self.tensors: list[CData] = [None] * feeds
        self.views: list[Array | None] = [None] * feeds
        self.arguments = (
            *(step.inputs, self.fed, feeds),
            *(step.outputs, self.fetched, fetches),
            *(step.targets, len(step.targets)),
        )

    def load(self, index: int, array: Array, dtype: DType) -> None:
        tensor = owned(new_tensor(array, dtype), lib.TF_DeleteTensor)
        self.fed[index] = self.tensors[index] = tensor
        reusable = 0 < array.nbytes < SMALL_BYTES and dtype is not dtypes.string
        self.views[index] = view_of(tensor, array) if reusable else None

    def release_large_feeds(self) -> None:
        for index, view in enumerate(self.views):
            if view is None:
                self.tensors[index] = None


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
        self._fed = {tensor: index for index, tensor in enumerate(fed)}
        # TensorFlow refuses to fetch a fed tensor, so those are answered here.
        tensors = [x for x in fetched if isinstance(x, Tensor) and x not in self._fed]
        operations = [item for item in fetched if isinstance(item, Operation)]
        operations += [self._target(target) for target in targets]
        labels = labels or [f"feed {tensor.name!r}" for tensor in fed]
        self._feeds = [_Feed(n, t.dtype, t.shape) for n, t in zip(labels, fed)]
        self._roots = [*operations, *(tensor.op for tensor in tensors)]
        self._idle: list[_Frame] = []
        self._outputs = [(index, tensor.dtype) for index, tensor in enumerate(tensors)]
        self._gaps = [
            (position, self._fed.get(item) if isinstance(item, Tensor) else None)
            for position, item in enumerate(fetched)
            if isinstance(item, Operation) or item in self._fed
        ]
        self.inputs = ffi.new("TF_Output[]", [tensor._c for tensor in fed])
        self.outputs = ffi.new("TF_Output[]", [tensor._c for tensor in tensors])
        self.targets = ffi.new("TF_Operation*[]", [op._c for op in operations])

    def _tensor(self, item: Any) -> Tensor:
        graph = self._graph
        tensor = (
            graph.tensor(item) if isinstance(item, str) else graph._own_tensor(item)
        )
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

    def require_stateless(self) -> None:
        """Refuse a step that needs the session's state, which a twin session lacks."""

        def sources(op: Operation) -> list[Operation]:
            return [t.op for t in op.inputs if t not in self._fed] + op.control_inputs

        for op in closure(self._roots, sources):
            definition = op_def(op.type)
            if definition.is_stateful and (
                any(tensor.dtype.is_opaque for tensor in op.outputs)
                or any(arg.is_ref for arg in definition.output_arg)
                or any("func" in attr.type for attr in definition.attr)
            ):
                raise FailedPreconditionError(
                    f"{op.name!r} uses the session's state, so a partial run needs a "
                    "session made with rt.Config(place_pruned_graph=False)"
                )

    def run(
        self,
        session: CData,
        values: Collection[Any],
        options: CData = NULL,
        metadata: CData = NULL,
        partial: CData = None,
    ) -> list[Any]:
        """One value for each fetch, None for an operation.

        Args:
            partial: The handle of the partial run that this is a piece of.
        """
        feeds = self._feeds
        if len(values) != len(feeds):
            raise ArgumentTypeError(f"expected {len(feeds)} feeds, got {len(values)}")
        try:
            frame = self._idle.pop()
        except IndexError:
            frame = _Frame(self, len(feeds), len(self._outputs))
        loaded = False
        for index, value in enumerate(values):
            view = frame.views[index]
            if (
                view is not None
                and type(value) is np.ndarray
                and value.dtype is view.dtype
                and value.shape == view.shape
                # No variable or queue has kept the last run's buffer.
                and lib.TF_TensorMaybeMove(frame.tensors[index])
            ):
                view[...] = value
            else:
                frame.load(index, feeds[index].check(value), feeds[index].dtype)
                loaded = True
        status = frame.status
        if partial:
            lib.TF_SessionPRun(session, partial, *frame.arguments, status)
        elif self._roots:  # TensorFlow refuses a run with nothing to do.
            lib.TF_SessionRun(session, options, *frame.arguments, metadata, status)
        if loaded:  # First, so that a result that shares a feed's buffer can move.
            frame.release_large_feeds()
        if lib.TF_GetCode(status):
            raise status_error(status)
        results = []
        try:
            for index, dtype in self._outputs:
                results.append(take_value(frame.fetched[index], dtype))
        except Exception:
            for tensor in list(frame.fetched)[len(results) + 1 :]:
                lib.TF_DeleteTensor(tensor)
            raise
        self._idle.append(frame)
        for position, feed in self._gaps:
            results.insert(position, None if feed is None else self._echo(feed, values))
        return results

    def _echo(self, feed: int, values: Collection[Any]) -> Any:
        return self._feeds[feed].check(list(values)[feed]).copy()[()]
