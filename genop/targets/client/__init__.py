"""`genop client`: a package with a typed method for each entry point of a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from genop_runtime._toolkit.formats.call_types import CallTypes

from ...emit.draft import Draft
from ...emit.publish import Output, Report, finish
from ...emit.render import BUILT_IN, SUFFIX, Renderer
from ...messages import GenopError
from ...models.entry_points import EntryPoints
from ...options import Formatter
from .annotations import Annotator, field_names, records_in
from .methods import function_method, signature_method
from .names import ClientNamespace, distinct, identifier, python_names

_INHERITED = "close", "saved_model", "mro"


def generate_client(
    model: Path,
    out: Path,
    tags: Sequence[str] | None,
    include: Sequence[str],
    exclude: Sequence[str],
    formatters: Sequence[Formatter],
    *,
    check: bool,
) -> Report:
    """Write or only check the package."""
    entry_points = EntryPoints.read(model, tags).selected(include, exclude)
    if not (entry_points.signatures or entry_points.functions):
        raise GenopError(f"nothing to generate: {model} gives {entry_points.summary}")
    files = finish(draft(entry_points, tags), out, formatters)
    return Output(out, files, entry_points.summary, {}).publish(check=check)


def draft(entry_points: EntryPoints, tags: Sequence[str] | None) -> Draft:
    signatures = python_names(entry_points.signatures, "signature", _INHERITED)
    functions = _function_names([*entry_points.functions], [*signatures.values()])
    # Inside a class, a method's or a field's name hides the global of that name.
    members = {*signatures.values(), *functions.values(), *_output_names(entry_points)}
    names = ClientNamespace(members)
    annotator = Annotator(names, members)
    methods = [
        signature_method(name, key, entry_points.signatures[key], annotator)
        for key, name in signatures.items()
    ] + [
        function_method(name, path, entry_points.functions[path], annotator)
        for path, name in functions.items()
    ]
    context = {
        "base": names["Client"],
        "interface": names["INTERFACE"],
        "imports": names.imports(),
        "numpy": names.runtime_alias,
        "typed_dicts": annotator.typed_dicts,
        "named_tuples": annotator.named_tuples,
        "methods": methods,
        "tags": tags and sorted(tags),
        "signatures": {
            key: CallTypes.of(spec.inputs, spec.outputs)
            for key, spec in entry_points.signatures.items()
        },
        "functions": {
            path: [trace.call_types for trace in spec.traces]
            for path, spec in entry_points.functions.items()
        },
    }
    templates = Renderer([BUILT_IN / "client"], None, {"literal": repr})
    files = Draft("client", is_python=True)
    for name in "__init__.py", "_interface.py":
        files.add(name, templates.fill(name + SUFFIX, **context))
    files.add("py.typed", b"")
    return files


def _function_names(paths: Sequence[str], signatures: Sequence[str]) -> dict[str, str]:
    """Name each function's method. `a.__call__` is `a`; a signature wins a clash."""

    def method_name(path: str) -> str:
        name = identifier(path.removesuffix(".__call__"), "function")
        return f"{name}_function" if name in signatures else name

    names = distinct(
        {path: method_name(path) for path in paths}, [*_INHERITED, *signatures]
    )
    return {path: path if path == "__call__" else names[path] for path in paths}


def _output_names(entry_points: EntryPoints) -> Iterator[str]:
    results = [dict(spec.outputs) for spec in entry_points.signatures.values()]
    results += (
        t.result for spec in entry_points.functions.values() for t in spec.traces
    )
    for result in results:
        for _, record in records_in(result, ""):
            yield from field_names(record).values()
