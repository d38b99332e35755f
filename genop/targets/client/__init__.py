"""`genop client`: a package with a typed method for each entry point of a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from genop_runtime.protos.forms import Form

from ...emit.draft import Draft
from ...emit.publish import publish
from ...emit.render import SUFFIX, Renderer
from ...messages import GenopError
from ...models.entry_points import EntryPoints
from ..python.package import HEADER, note_unless_importable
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
    *,
    check: bool,
) -> tuple[str, bool]:
    """Write or only check the package. Return a report, and whether it succeeded."""

    def prepare() -> tuple[Draft, str]:
        entry_points = EntryPoints.read(model, tags).selected(include, exclude)
        if not (entry_points.signatures or entry_points.functions):
            raise GenopError(
                f"nothing to generate: {model} gives {entry_points.summary}"
            )
        note_unless_importable(out)
        return draft(entry_points, tags), entry_points.summary

    return publish(out, prepare, check=check)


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
            key: Form.of(spec.inputs, spec.outputs)
            for key, spec in entry_points.signatures.items()
        },
        "functions": {
            path: [trace.form for trace in spec.traces]
            for path, spec in entry_points.functions.items()
        },
    }
    templates, files = Renderer(["client"], None, {"literal": repr}, context), Draft()
    for name in "__init__.py", "_interface.py":
        files.add_python(name, HEADER + templates.fill(name + SUFFIX))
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
