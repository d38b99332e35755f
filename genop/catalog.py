"""The ops to generate: parsed, selected and documented, with a count of the rest."""

import os
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from genop_runtime.library import wheel_folder

from .messages import count, note
from .models import graphs
from .ops import sources
from .ops.model import Op
from .ops.overlays import Overlays
from .ops.parse import UnknownDTypeError
from .ops.sources import Source
from .ops.spelling import function_name
from .options import Options
from .prose.reference import Reference, read_reference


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

    def without(self, reasons: Mapping[str, str]) -> "Catalog":
        """Return the catalog less some ops, given the reason for each by its name."""
        ops = [op for op in self.ops if op.name not in reasons]
        left_out = self.left_out + Counter(reasons.values())
        return replace(self, ops=ops, left_out=left_out)


def build(options: Options) -> Catalog:
    wants_wheel = options.wheel_docs and not options.op_library
    wheel = wheel_folder() if wants_wheel else None
    source, reference = _read(options, wheel)
    overlays = Overlays(options.api_def)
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
        if not op.summary and op.name in reference.from_wheel:
            from_wheel.add(op.name)
        if library := source.libraries.get(op.name):
            op = replace(op, library=_relative(library, options.out))
        op = reference.document(op, overlays, is_tensorflows=source.is_tensorflows)
        if op.visibility == "SKIP":
            left_out["skipped by an ApiDef"] += 1
        else:
            ops.append(op)
    _note_unmatched(options, overlays, source)
    if wants_wheel and not reference.from_wheel:
        _note_missing_prose(ops, wheel)
    return Catalog(source, ops, left_out, frozenset(from_wheel))


def _read(options: Options, wheel: Path | None) -> tuple[Source, Reference]:
    """Return the ops and their prose. Uncached, both are slow, so they overlap."""
    if options.op_library:
        return sources.choose(options.ops, options.op_library), Reference()
    with ThreadPoolExecutor(1) as pool:
        reference = pool.submit(read_reference, wheel)
        return sources.choose(options.ops, ()), reference.result()


def matches(op_type: str, globs: Sequence[str]) -> bool:
    """Return whether a glob fits the op in either spelling, `MatMul` or `mat_mul`."""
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


def _note_unmatched(options: Options, overlays: Overlays, source: Source) -> None:
    """Report the globs and ApiDefs that apply to no op, as likely typos."""
    names = {op_def.name for op_def in source.op_defs}
    for glob in *options.include, *options.exclude:
        if not any(matches(name, [glob]) for name in names):
            note(f"{glob!r} matches no op of {source.label}.")
    if unmatched := sorted(overlays.op_names - names):
        ops = count(len(unmatched), "op")
        shown = textwrap.shorten(", ".join(unmatched), 120)
        note(f"{source.label} lacks {ops} of the ApiDefs: {shown}")


def _note_missing_prose(ops: Sequence[Op], wheel: Path | None) -> None:
    if bare := sum(not op.summary for op in ops):
        cause = "no TensorFlow wheel is installed"
        if wheel:
            cause = f"the wheel at {wheel} has none that genop can read"
        note(
            f"There is no documentation for {count(bare, 'op')}, since {cause}: "
            "install genop's [cpu] extra, or pass --api-def."
        )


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
