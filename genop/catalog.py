"""The ops to generate: parsed, selected and documented, with a count of the rest."""

import os
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from genop_runtime.library import wheel_folder

from .messages import count, note
from .models import graphs
from .ops import prose, sources
from .ops.model import Op
from .ops.overlays import Overlays
from .ops.parse import UnknownDTypeError
from .ops.sources import Source
from .ops.spelling import function_name
from .options import Options


@dataclass(frozen=True)
class Catalog:
    source: Source
    ops: Sequence[Op]
    left_out: Counter[str]
    """How many ops were left out, by reason."""
    from_wheel: frozenset[str]
    """The ops whose prose came from the TensorFlow wheel."""

    @property
    def summary(self) -> str:
        reasons = [f"{n:,} {reason}" for reason, n in sorted(self.left_out.items())]
        kept = f"{count(len(self.ops), 'op')} from {self.source.label}"
        return f"{kept}; left out {', '.join(reasons) or 'none'}"


def build(options: Options) -> Catalog:
    source = sources.choose(options.ops, options.op_library)
    overlays, renames = Overlays(options.api_def), Overlays()
    wheel = options.wheel_docs and not source.libraries and wheel_folder()
    docstrings = prose.read_docstrings(wheel) if wheel else {}
    used = _used_by_models(options.for_model, source)
    ops, from_wheel = [], set()
    left_out: Counter[str] = Counter()
    for op_def in source.op_defs:
        if reason := _reason_to_leave_out(op_def.name, options, used):
            left_out[reason] += 1
            continue
        try:
            op = source.parse(op_def)
        except UnknownDTypeError:
            note(f"{op_def.name} needs a dtype that genop does not know.")
            left_out["with an unknown dtype"] += 1
            continue
        if not op.summary and op.name in docstrings:
            op = prose.document(op, docstrings[op.name], renames)
            from_wheel.update([op.name] if op.summary else [])
        if library := source.libraries.get(op.name):
            op = replace(op, library=_relative(library, options.out))
        if (op := overlays.apply(op)).visibility == "SKIP":
            left_out["skipped by an ApiDef"] += 1
        else:
            ops.append(op)
    _note_idle_inputs(options, overlays, source)
    return Catalog(source, ops, left_out, frozenset(from_wheel))


def matches(op_type: str, globs: Sequence[str]) -> bool:
    """Whether a glob fits the op in either spelling, `MatMul` or `mat_mul`."""
    return any(
        fnmatchcase(op_type, glob) or fnmatchcase(function_name(op_type), glob)
        for glob in globs
    )


def _reason_to_leave_out(name: str, options: Options, used: set[str] | None) -> str:
    if name.startswith("_"):
        return "internal"
    if used is not None and name not in used:
        return "not in the model"
    if options.include and not matches(name, options.include):
        return "not included"
    return "excluded" if matches(name, options.exclude) else ""


def _note_idle_inputs(options: Options, overlays: Overlays, source: Source) -> None:
    """Globs and overlays that apply to no op are likely to be typos."""
    names = {op_def.name for op_def in source.op_defs}
    for glob in *options.include, *options.exclude:
        if not any(matches(name, [glob]) for name in names):
            note(f"{glob!r} matches no op of {source.label}.")
    if idle := sorted(overlays.op_names - names):
        shown = textwrap.shorten(", ".join(idle), 120)
        note(f"{source.label} lacks {count(len(idle), 'op')} of the ApiDefs: {shown}")


def _used_by_models(models: Sequence[Path], source: Source) -> set[str] | None:
    if not models:
        return None
    used = {op for m in models for op in graphs.ops_used(graphs.read_meta_graphs(m))}
    lacking = sorted(used - {op_def.name for op_def in source.op_defs})
    if lacking and not source.libraries:
        note(f"The model uses ops that {source.label} lacks: {', '.join(lacking)}.")
    return used


def _relative(library: Path, package: Path) -> str:
    return os.path.relpath(library.parent.resolve() / library.name, package.resolve())
