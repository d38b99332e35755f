"""A method for each signature and each saved function."""

import inspect
import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from genop_runtime import TensorSpec
from genop_runtime._toolkit.formats.meta_graphs import SignatureSpec
from genop_runtime._toolkit.formats.specs import Structure
from genop_runtime._toolkit.formats.traces import FunctionSpec

from ..python.literals import docstring
from ..python.view import Parameter
from .annotations import Annotator, field_names
from .names import python_names
from .view import Method

Key = TypeVar("Key")

_SavedParameter = inspect.Parameter
_VARARGS = _SavedParameter.VAR_POSITIONAL


def signature_method(
    name: str, key: str, spec: SignatureSpec, annotator: Annotator
) -> Method:
    returns, _ = annotator.result([dict(spec.outputs)], name)
    inputs = python_names(spec.inputs, "input", ["self", returns])
    outputs = field_names(spec.outputs)
    parameters = [
        Parameter(
            inputs[k],
            annotator.argument([x], k, casts=True),
            annotator.names["DEFAULT"] if k in spec.defaults else None,
        )
        for k, x in spec.inputs.items()
    ]
    sections = [
        f"The signature `{key}`.",
        *_section("Args", _spec_lines(inputs, spec.inputs)),
        *_section(
            "Defaults",
            _default_lines(
                {inputs[k]: x for k, x in spec.defaults.items() if k in inputs}
            ),
        ),
        *_section("Returns", _spec_lines(outputs, spec.outputs)),
    ]
    return Method(
        name,
        [*["*"] * (len(parameters) > 1), *map(str, parameters)],
        returns,
        docstring("\n\n".join(sections)),
        [repr(key), _dict(inputs)],
        [f"{field}=_outputs[{k!r}]" for k, field in outputs.items()],
    )


def function_method(
    name: str, path: str, spec: FunctionSpec, annotator: Annotator
) -> Method:
    label = name.strip("_")
    returns, classes = annotator.result([each.result for each in spec.traces], label)
    saved = _parameters(spec)
    identifiers = python_names(saved, "input", ["self", *classes.values()])
    parameters = {
        key: Parameter(
            "*" * (each.kind is _VARARGS) + identifiers[key],
            annotator.argument(nests, f"{label}_{key}", spec.converts),
            _default(each, nests, annotator),
        )
        for key, (each, nests) in saved.items()
    }
    kinds = [each.kind for each, _ in saved.values()]
    # Only a function with *args needs anything passed by position.
    passed = kinds.index(_VARARGS) + 1 if _VARARGS in kinds else 0
    names = [(key, each.name) for key, each in parameters.items()]
    hidden_defaults = {
        identifiers[key]: each.default
        for key, (each, nests) in saved.items()
        if parameters[key].default and not _is_shown(each.default, nests)
    }
    sections = [
        f"The saved function `{path}`.",
        *_section("Traces", map(str, spec.traces)),
        *_section("Defaults", _default_lines(hidden_defaults)),
    ]
    return Method(
        name,
        _with_keyword_marker([*parameters.values()], kinds),
        returns,
        docstring("\n\n".join(sections)),
        [
            repr(path),
            f"[{', '.join(name for _, name in names[:passed])}]",
            _dict(dict(names[passed:])),
            _dict(classes),
        ],
    )


def _with_keyword_marker(
    parameters: Sequence[Parameter], kinds: Sequence[object]
) -> list[str]:
    """Format parameters, with a `*` before the first keyword-only one."""
    listed = [*map(str, parameters)]
    for index, each in enumerate(parameters if _VARARGS not in kinds else ()):
        # A concrete function can fix an argument that comes before a required one.
        follows_default = not each.default and any(
            p.default for p in parameters[:index]
        )
        if kinds[index] is _SavedParameter.KEYWORD_ONLY or follows_default:
            return [*listed[:index], "*", *listed[index:]]
    return listed


def _parameters(
    spec: FunctionSpec,
) -> dict[str, tuple[_SavedParameter, list[Structure]]]:
    """Return each parameter with its value in each trace. `**kwargs` is expanded."""
    found = {}
    for name, each in spec.signature.parameters.items():
        given = [t.arguments[name] for t in spec.traces if name in t.arguments]
        if each.kind is _VARARGS:
            found[name] = each, [item for items in given for item in items]
        elif each.kind is each.VAR_KEYWORD:
            for key in sorted({key for keywords in given for key in keywords}):
                nests = [keywords[key] for keywords in given if key in keywords]
                default = each.empty if len(nests) == len(spec.traces) else ...
                found[key] = (
                    _SavedParameter("_", each.KEYWORD_ONLY, default=default),
                    nests,
                )
        else:
            untraced = len(given) < len(spec.traces) and _is_literal(each.default)
            found[name] = each, [*given, *[each.default] * untraced]
    return found


def _default(
    parameter: _SavedParameter, nests: Sequence[Structure], annotator: Annotator
) -> str | None:
    if parameter.default is parameter.empty:
        return None
    if _is_shown(parameter.default, nests):
        return repr(parameter.default)
    return annotator.names["DEFAULT"]


def _is_shown(default: object, nests: Sequence[Structure]) -> bool:
    """Whether the method shows a default: only a literal that selects a trace."""
    return _is_literal(default) and repr(default) in map(repr, nests)


def _is_literal(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | str | None)


def _spec_lines(
    names: Mapping[str, str], specs: Mapping[str, TensorSpec]
) -> Iterator[str]:
    for key, name in names.items():
        is_unranked = specs[key].dtype and specs[key].shape is None
        origin = f", saved as {key!r}" if key != name else ""
        yield f"{name}: {specs[key]}{' of any shape' if is_unranked else ''}{origin}"


def _default_lines(values: Mapping[str, object]) -> Iterator[str]:
    for name, value in values.items():
        if value is not ...:
            plain = value.tolist() if isinstance(value, np.ndarray) else value
            yield f"{name}: {reprlib.repr(plain)}"


def _section(title: str, entries: Iterable[str]) -> list[str]:
    body = "".join(f"\n    {entry}" for entry in entries)
    return [f"{title}:{body}"] if body else []


def _dict(sources: Mapping[Key, str]) -> str:
    return f"{{{', '.join(f'{key!r}: {source}' for key, source in sources.items())}}}"
