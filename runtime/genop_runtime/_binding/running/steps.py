"""A step: one combination of feeds, fetches and targets, which can run many times."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from ..base.dtypes import DType
from ..base.errors import ArgumentTypeError, Error, InvalidArgumentError
from ..c.tf_graph import Node
from ..c.tf_run import Feed, Runner, RunOptions, run
from ..c.tf_session import CSession
from ..core.graph import Graph, backend_of
from ..core.operation import Operation
from ..core.tensor import Tensor
from ..values.host import Array, Value, to_array
from ..values.nests import flatten
from ..values.shapes import Shape, is_compatible

Fetch: TypeAlias = Tensor | Operation | str
# A mapping's keys are invariant, so no narrower type would take a user's dict.
Fetches: TypeAlias = Fetch | Sequence["Fetches"] | Mapping[Any, "Fetches"]
Feeds: TypeAlias = Mapping[Any, object]
Run: TypeAlias = Callable[[CSession, Collection[object], RunOptions], list[Value]]


def checked_feeds(feeds: Feeds | None) -> Feeds:
    if not isinstance(feeds, Mapping | None):
        raise ArgumentTypeError(f"feeds must be a dict, not {type(feeds).__name__}")
    return feeds or {}


def fetch_leaves(fetches: object) -> list[object]:
    """Flatten nested fetches, and check that each is a tensor, operation or name."""
    for leaf in (found := flatten(fetches)):
        if not isinstance(leaf, Fetch):
            raise ArgumentTypeError(
                f"cannot fetch {leaf!r}: expected a Tensor, an Operation, a name, "
                "or a list, tuple or dict of them"
            )
    return found


class Step:
    """Resolves and validates feeds, fetches and targets, given as objects or names.

    Args:
        labels: A name for each feed in errors; by default, its tensor's name.
    """

    def __init__(
        self,
        graph: Graph,
        fetches: Iterable[object],
        feeds: Iterable[object],
        targets: Iterable[object] = (),
        labels: Sequence[str] = (),
    ) -> None:
        self.graph = graph  # A runner's arrays point into it.
        self._backend = backend_of(graph)
        self.fed = [self._tensor(feed) for feed in feeds]
        self.fetches = [self._fetch(fetch) for fetch in fetches]
        indices: dict[object, int] = {x: index for index, x in enumerate(self.fed)}
        # TensorFlow cannot fetch a fed tensor, so those are "local" fetches.
        self.computed = [
            x for x in self.fetches if isinstance(x, Tensor) and x not in indices
        ]
        self.operations = [x for x in self.fetches if isinstance(x, Operation)]
        self.operations += map(self._target, targets)
        self._local = [
            (position, indices.get(item))
            for position, item in enumerate(self.fetches)
            if isinstance(item, Operation) or item in indices
        ]
        labels = labels or [f"feed {tensor.name!r}" for tensor in self.fed]
        self._feeds = [
            Feed(x.output, x.dtype, converter(label, x.dtype, x.shape))
            for label, x in zip(labels, self.fed)
        ]

    def runner(self, *targets: Node) -> "Run":
        """Return a function that runs it and `targets`, and returns each fetch."""
        outputs = [(tensor.output, tensor.dtype) for tensor in self.computed]
        nodes = [*(operation.node for operation in self.operations), *targets]
        runner = Runner(self._feeds, outputs, nodes)
        if self._local:
            return partial(_run_with_local_fetches, runner, self._local)
        return partial(run, runner)

    def _tensor(self, item: object) -> Tensor:
        if isinstance(item, str):
            item = self._backend.graph.tensor(item)
        if (tensor := self._backend.checked_tensor(item)).dtype.is_opaque:
            raise ArgumentTypeError(
                f"{tensor.name!r} is a {tensor.dtype}, which cannot be fed or fetched"
            )
        return tensor

    def _fetch(self, item: object) -> Tensor | Operation:
        if isinstance(item, str) and ":" not in item:
            if not (operation := self._target(item)).outputs:
                return operation
        return self._target(item) if isinstance(item, Operation) else self._tensor(item)

    def _target(self, item: object) -> Operation:
        if isinstance(item, str):
            graph = self._backend.graph
            item = graph.tensor(item) if ":" in item else graph[item]
        return self._backend.checked_operation(item)


def _run_with_local_fetches(
    runner: Runner,
    local: Sequence[tuple[int, int | None]],
    session: CSession,
    values: Collection[object],
    options: RunOptions,
) -> list[Value]:
    """Add the results that TensorFlow does not return: operations and fed tensors.

    `local` has the position of each such fetch, and the index of its feed if any.
    """
    results = run(runner, session, values, options)
    for position, feed in local:
        results.insert(position, None)
        if feed is not None:
            array = runner.feeds[feed].convert([*values][feed])
            results[position] = array.copy()[()]
    return results


def converter(
    label: str, dtype: DType, shape: Shape | None
) -> Callable[[object], Array]:
    """Return a function that converts a feed's value and checks its shape."""
    checked_shape = None

    def convert(value: object) -> Array:
        nonlocal checked_shape
        try:
            array = to_array(value, dtype)
        except Error as error:
            raise error.within(label) from None
        if array.shape != checked_shape:  # TensorFlow checks only the dtype.
            if not is_compatible(shape, array.shape):
                raise InvalidArgumentError(
                    f"{label}: expected shape {shape}, got {array.shape}"
                )
            checked_shape = array.shape
        return array

    return convert
