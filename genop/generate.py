"""The pipeline: source -> model -> render -> format -> write."""

from collections.abc import Mapping
from pathlib import Path

from . import catalog, formatting, output, sources
from .catalog import Catalog
from .manifest import MANIFEST_FILE, REGISTRY_FILE, TYPED_MARKER, Manifest, digest
from .messages import GenopError, count
from .options import Options
from .python.package import build_package
from .render import render


def generate(options: Options, *, check: bool = False) -> tuple[str, bool]:
    """Write or only check the package. Returns a report and whether all is well."""
    folder = options.out
    try:
        output.check_target(folder)
        selection = catalog.build(options)
        if not selection.ops:
            raise GenopError(f"nothing to generate: {_summary(selection)}")
        files = _build_files(selection, options)
        if not check:
            verb = "Wrote" if output.write(folder, files) else "Up to date:"
        elif changes := output.differences(folder, files):
            lines = [f"{change}: {folder / name}" for name, change in changes.items()]
            lines.append(f"Out of date: {folder}, in {count(len(changes), 'file')}.")
            return "\n".join(lines), False
        else:
            verb = "Up to date:"
    except OSError as error:
        raise GenopError(f"cannot write {folder}: {error.strerror or error}") from None
    return f"{verb} {folder}, {_summary(selection)}.", True


def _build_files(selection: Catalog, options: Options) -> dict[str, bytes]:
    source = selection.source
    package = build_package(selection.ops, source.tensorflow)
    texts = render(package, options.templates, selection.from_wheel)
    drafts = {name: text for name, text in texts.items() if name.endswith(".py")}
    keys = {n: digest((formatting.style() + t).encode()) for n, t in drafts.items()}
    reused = _already_formatted(options.out, keys)
    texts |= formatting.format_all({n: t for n, t in drafts.items() if n not in reused})
    files = {name: text.encode() for name, text in texts.items()} | reused
    generated = {op.name for op in selection.ops}
    files[REGISTRY_FILE] = sources.serialize(
        d for d in source.op_defs if d.name in generated
    )
    files[TYPED_MARKER] = b""
    digests = {name: digest(data) for name, data in files.items()}
    libraries = sorted({op.library for op in selection.ops if op.library})
    manifest = Manifest(package.format, source.tensorflow, digests, keys, libraries)
    return files | {MANIFEST_FILE: manifest.to_bytes()}


def _already_formatted(folder: Path, keys: Mapping[str, str]) -> dict[str, bytes]:
    """The folder's untouched files that were formatted from the same drafts."""
    old = Manifest.read(folder)
    same = (name for name, key in keys.items() if old.drafts.get(name) == key)
    return {
        name: data
        for name in same
        if (data := output.content(folder / name))
        and digest(data) == old.files.get(name)
    }


def _summary(selection: Catalog) -> str:
    summary = f"{count(len(selection.ops), 'op')} from {selection.source.label}"
    reasons = [f"{n:,} {reason}" for reason, n in sorted(selection.left_out.items())]
    return f"{summary}; left out {', '.join(reasons) or 'none'}"
