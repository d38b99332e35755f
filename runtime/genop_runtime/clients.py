"""What generated clients import. Within a package format, none of this changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._core.config import Config
from ._models.saved_model import SavedModel
from ._values.host import Value
from .errors import FailedPreconditionError
from .protos.files import AnyPath, as_path
from .protos.forms import Form
from .protos.specs import as_dict, is_nest

__all__ = [
    "DEFAULT",
    "Bools",
    "Client",
    "Complexes",
    "Floats",
    "Form",
    "Integers",
    "Interface",
    "Only",
    "Strings",
]

_Item = TypeVar("_Item", covariant=True)
_Result = TypeVar("_Result")
_Scalar = TypeVar("_Scalar", bound=np.generic)


class _Rows(Protocol[_Item]):
    """Lists and tuples at any depth. Unlike a recursive Sequence, it fits no `str`."""

    def __iter__(self) -> "Iterator[_Item | _Rows[_Item]]": ...
    def __contains__(self, item: object, /) -> bool: ...
    @property
    def index(self) -> object: ...  # Which arrays, dicts and sets lack.


_Nested: TypeAlias = _Item | _Rows[_Item]
Only: TypeAlias = _Nested[_Scalar | NDArray[_Scalar] | _Item]
"""Arrays of one scalar type and Python values of one class, in any lists."""
Bools: TypeAlias = Only[np.bool_, bool]
Integers: TypeAlias = Only[np.integer[Any], int]
Floats: TypeAlias = Only[np.floating[Any], float]
Complexes: TypeAlias = Only[np.complexfloating[Any, Any], complex]
Strings: TypeAlias = Only[np.character | np.object_, str | bytes]

_Classes: TypeAlias = Mapping[tuple[str, ...], Callable[..., object]]
"""The named tuple that stands for a dict with these keys."""


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT: Any = _Default()
"""Stands for the default that was saved with the model, of whatever type."""


class Interface(NamedTuple):
    """What a client needs of its model."""

    tags: Sequence[str] | None
    signatures: Mapping[str, Form]
    functions: Mapping[str, Sequence[Form]]


class Client:
    """Loads a model's folder, and checks that it still fits the generated methods."""

    _interface: ClassVar[Interface]

    def __init__(self, path: AnyPath, *, config: Config | bytes | None = None) -> None:
        self.saved_model = model = SavedModel(
            as_path(path), self._interface.tags, config
        )
        """The model itself, with its variables and its untyped calls."""
        if misfits := "".join(f"\n  {why}" for why in _misfits(self._interface, model)):
            model.close()
            raise FailedPreconditionError(
                f"{path} does not fit the client {type(self).__module__}; if it is the "
                f"right model, run `genop client` again.{misfits}"
            )

    def close(self) -> None:
        """Cancel any calls in progress and release the model's state."""
        self.saved_model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, key: str, inputs: Mapping[str, object]) -> dict[str, Value]:
        return self.saved_model.signatures[key].run(_given(inputs))

    def _call(  # type: ignore[type-var]  # The generated method states the result.
        self,
        path: str,
        args: Sequence[object],
        kwargs: Mapping[str, object],
        classes: _Classes,
    ) -> _Result:
        function = self.saved_model.functions[path]
        saved = [*function.__signature__.parameters.values()]
        args = [saved[n].default if x is DEFAULT else x for n, x in enumerate(args)]
        result: _Result = _named(function(*args, **_given(kwargs)), classes)
        return result


def _given(arguments: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in arguments.items() if value is not DEFAULT}


def _named(result: Value, classes: _Classes) -> Value:
    """A function's result, with named tuples for its dicts and tuples for its lists."""
    if not is_nest(result):
        return result
    if not isinstance(fields := as_dict(result), dict):
        return tuple(_named(item, classes) for item in result)
    if tuple(fields) not in classes:  # From a trace that is newer than the client.
        return result
    return classes[tuple(fields)](*(_named(x, classes) for x in fields.values()))


def _misfits(interface: Interface, model: SavedModel) -> Iterator[str]:
    for key, form in interface.signatures.items():
        if not (signature := model.signatures.get(key)):
            yield f"signature {key} is gone; the model has {[*model.signatures]}"
            continue
        used = {k: spec for k, spec in signature.outputs.items() if k in form.outputs}
        for why in form.unmet_by(Form.of(signature.inputs, used), signature.defaults):
            yield f"signature {key}: {why}"
    for path, forms in interface.functions.items():
        if not (function := model.functions.get(path)) or not function.traces:
            yield f"function {path} is gone"
            continue
        parameters = function.__signature__.parameters.values()
        optional = [each.name for each in parameters if each.default is not each.empty]
        present = [trace.form for trace in function.traces]
        nearest = (
            min(([*form.unmet_by(other, optional)] for other in present), key=len)
            for form in forms
        )
        for why in dict.fromkeys(why for reasons in nearest for why in reasons):
            yield f"function {path}: {why}"
