"""The base class and the annotations of generated clients."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._binding.base.errors import FailedPreconditionError
from ..._binding.base.paths import AnyPath, as_path
from ..._binding.running.config import Config
from ..._binding.values.host import Text, Value
from ..formats.call_types import CallTypes
from ..formats.specs import as_dict, is_nest
from .saved_model import SavedModel

__all__ = [
    "DEFAULT",
    "Bools",
    "CallTypes",
    "Client",
    "Complexes",
    "Floats",
    "Form",
    "Integers",
    "Interface",
    "Only",
    "Strings",
]

Form = CallTypes
"""The name by which clients from release 1.0 import it."""

_Item = TypeVar("_Item", covariant=True)
_Result = TypeVar("_Result")
_Scalar = TypeVar("_Scalar", bound=np.generic)


class _NestedList(Protocol[_Item]):
    """Nested lists and tuples. Unlike a recursive Sequence, it excludes `str`."""

    def __iter__(self) -> "Iterator[_Item | _NestedList[_Item]]": ...
    def __contains__(self, item: object, /) -> bool: ...
    @property
    def index(self) -> object: ...  # Excludes arrays, dicts and sets.


_Nested: TypeAlias = _Item | _NestedList[_Item]
Only: TypeAlias = _Nested[_Scalar | NDArray[_Scalar] | _Item]
"""Arrays of one scalar type and Python values of one class, in nested lists."""
Bools: TypeAlias = Only[np.bool_, bool]
Integers: TypeAlias = Only[np.integer[Any], int]
Floats: TypeAlias = Only[np.floating[Any], float]
Complexes: TypeAlias = Only[np.complexfloating[Any, Any], complex]
Strings: TypeAlias = Only[np.character | np.object_, Text]

_ResultClasses: TypeAlias = Mapping[tuple[str, ...], Callable[..., object]]
"""For each tuple of dict keys, the named tuple to return in that dict's place."""


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT: Any = _Default()
"""Passed for an argument to use the default that was saved with the model."""


class Interface(NamedTuple):
    """The signatures and functions that a client requires its model to have."""

    tags: Sequence[str] | None
    signatures: Mapping[str, CallTypes]
    functions: Mapping[str, Sequence[CallTypes]]


class Client:
    """Base class of generated clients. Loads a model and checks its interface."""

    _interface: ClassVar[Interface]

    def __init__(self, path: AnyPath, *, config: Config | bytes | None = None) -> None:
        tags = self._interface.tags
        self.saved_model = model = SavedModel(as_path(path), tags, config)
        """The model itself, with its variables and its untyped calls."""
        if problems := [*_mismatches(self._interface, model)]:
            model.close()
            advice = "if it is the right model, run `genop client` again."
            title = f"{path} does not fit the client {type(self).__module__}; {advice}"
            raise FailedPreconditionError("\n  ".join([title, *problems]))

    def close(self) -> None:
        """Cancel any calls in progress and release the model's state."""
        self.saved_model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, key: str, inputs: Mapping[str, object]) -> dict[str, Value]:
        return self.saved_model.signatures[key].run(_without_defaults(inputs))

    def _call(  # type: ignore[type-var]  # The generated method states the result.
        self,
        path: str,
        args: Sequence[object],
        kwargs: Mapping[str, object],
        classes: _ResultClasses,
    ) -> _Result:
        function = self.saved_model.functions[path]
        saved = [*function.__signature__.parameters.values()]
        args = [saved[n].default if x is DEFAULT else x for n, x in enumerate(args)]
        returned = function(*args, **_without_defaults(kwargs))
        result: _Result = _to_named_tuples(returned, classes)
        return result


def _without_defaults(arguments: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in arguments.items() if value is not DEFAULT}


def _to_named_tuples(result: Value, classes: _ResultClasses) -> Value:
    """Convert a result's dicts to named tuples, and its lists to tuples."""
    if not is_nest(result):
        return result
    if not isinstance(fields := as_dict(result), dict):
        return tuple(_to_named_tuples(item, classes) for item in result)
    if tuple(fields) not in classes:  # From a trace that is newer than the client.
        return result
    items = (_to_named_tuples(item, classes) for item in fields.values())
    return classes[tuple(fields)](*items)


def _mismatches(interface: Interface, model: SavedModel) -> Iterator[str]:
    """Yield a line for each way in which `model` does not match `interface`."""
    for key, wanted in interface.signatures.items():
        if not (signature := model.signatures.get(key)):
            yield f"signature {key} is gone; the model has {[*model.signatures]}"
            continue
        used = {k: spec for k, spec in signature.outputs.items() if k in wanted.outputs}
        found = CallTypes.of(signature.inputs, used)
        for why in wanted.unmet_by(found, signature.defaults):
            yield f"signature {key}: {why}"
    for path, traces in interface.functions.items():
        if not (function := model.functions.get(path)) or not function.traces:
            yield f"function {path} is gone"
            continue
        parameters = function.__signature__.parameters.values()
        optional = [each.name for each in parameters if each.default is not each.empty]
        present = [trace.call_types for trace in function.traces]
        nearest = (
            min(([*wanted.unmet_by(other, optional)] for other in present), key=len)
            for wanted in traces
        )
        for why in dict.fromkeys(why for reasons in nearest for why in reasons):
            yield f"function {path}: {why}"
