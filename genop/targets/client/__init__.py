"""`genop client`: a package with a typed method for each way into a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from genop_runtime.protos.forms import Form

from ...emit.draft import Draft
from ...emit.publish import publish
from ...emit.render import SUFFIX, Renderer
from ...messages import GenopError
from ...models.entries import Entries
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
    """Write or only check the package. Returns a report and whether all is well."""

    def prepare() -> tuple[Draft, str]:
        entries = Entries.read(model, tags).selected(include, exclude)
        if not (entries.signatures or entries.functions):
            raise GenopError(f"nothing to generate: {model} gives {entries.summary}")
        note_unless_importable(out)
        return draft(entries, tags), entries.summary

    return publish(out, prepare, check=check)


def draft(entries: Entries, tags: Sequence[str] | None) -> Draft:
    signatures = python_names(entries.signatures, "signature", _INHERITED)
    functions = _function_names([*entries.functions], [*signatures.values()])
    # Inside a class, a method's or a field's name hides the global of that name.
    members = {*signatures.values(), *functions.values(), *_output_names(entries)}
    names = ClientNamespace(members)
    annotator = Annotator(names, members)
    methods = [
        signature_method(name, key, entries.signatures[key], annotator)
        for key, name in signatures.items()
    ] + [
        function_method(name, path, entries.functions[path], annotator)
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
            for key, spec in entries.signatures.items()
        },
        "functions": {
            path: [trace.form for trace in spec.traces]
            for path, spec in entries.functions.items()
        },
    }
    templates, files = Renderer(["client"], None, {"literal": repr}, context), Draft()
    for name in "__init__.py", "_interface.py":
        files.add_python(name, HEADER + templates.fill(name + SUFFIX))
    files.add("py.typed", b"")
    return files


def _function_names(paths: Sequence[str], signatures: Sequence[str]) -> dict[str, str]:
    """A callable attribute goes by its own name, and a signature wins a clash."""

    def spell(path: str) -> str:
        name = identifier(path.removesuffix(".__call__"), "function")
        return f"{name}_function" if name in signatures else name

    names = distinct({path: spell(path) for path in paths}, [*_INHERITED, *signatures])
    return {path: path if path == "__call__" else names[path] for path in paths}


def _output_names(entries: Entries) -> Iterator[str]:
    results = [dict(spec.outputs) for spec in entries.signatures.values()]
    results += (t.result for spec in entries.functions.values() for t in spec.traces)
    for result in results:
        for _, record in records_in(result, ""):
            yield from field_names(record).values()
