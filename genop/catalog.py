"""The ops to generate: parsed, selected and documented, and why the rest are not."""

import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from genop_runtime._binding.c.library import wheel_folder

from .files import relative_path
from .messages import count, note
from .models.model_files import ops_used, read_meta_graphs
from .ops import dumps, sources
from .ops.model import Op
from .ops.overlays import Overlays
from .ops.parse import UnknownDTypeError
from .ops.sources import Source
from .ops.spelling import function_name
from .options import Options
from .prose.dumped import from_records
from .prose.reference import Reference, read_reference


@dataclass(frozen=True)
class Catalog:
    """The ops of one run, as a target's functions see them."""

    ops: Sequence[Op]
    """Sorted by name."""
    left_out: Mapping[str, str]
    """The reason for each op that is not among them, by its name."""
    from_wheel: frozenset[str]
    """The ops whose prose came from the TensorFlow wheel."""
    model_written: frozenset[str]
    """The ops with some of genop's own prose."""
    source: Source

    @property
    def tensorflow(self) -> str | None:
        """The version that the ops came from, if it is known."""
        return self.source.tensorflow

    @property
    def op_list(self) -> bytes:
        """The ops' own OpDefs, as a serialized OpList."""
        names = {op.name for op in self.ops}
        return dumps.serialize(op for op in self.source.op_defs if op.name in names)

    @property
    def summary(self) -> str:
        counts = sorted(Counter(self.left_out.values()).items())
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in counts)
        kept = f"{count(len(self.ops), 'op')} from {self.source.label}"
        return f"{kept}; left out {reasons or 'none'}"

    def without(self, rule: Callable[[Op], str | None]) -> "Catalog":
        """Return the catalog less the ops for which `rule` gives a reason."""
        reasons = {op.name: why for op in self.ops if (why := rule(op))}
        ops = [op for op in self.ops if op.name not in reasons]
        left_out = dict(sorted({**self.left_out, **reasons}.items()))
        return replace(self, ops=ops, left_out=left_out)


def build(options: Options, named: Sequence[str] = ()) -> Catalog:
    """Return the selected ops. An ApiDef cannot skip those in `named` or `include`."""
    source, reference = read(options)
    overlays = Overlays(options.api_def)
    used = _used_by_models(options.for_model, source)
    ops, left_out, from_wheel, model_written = [], {}, set(), set()
    for op_def in source.op_defs:
        if reason := _reason_to_leave_out(op_def.name, options, used):
            left_out[op_def.name] = reason
            continue
        try:
            op = source.parse(op_def)
        except UnknownDTypeError:
            note(f"{op_def.name} needs a dtype that genop does not know.")
            left_out[op_def.name] = "with an unknown dtype"
            continue
        if not op.summary and op.name in reference.from_wheel:
            from_wheel.add(op.name)
        if source.is_tensorflows and reference.has_model_written(op):
            model_written.add(op.name)
        if library := source.libraries.get(op.name):
            op = replace(op, library=relative_path(library, options.out or Path()))
        op = reference.document(op, overlays, is_tensorflows=source.is_tensorflows)
        if op.visibility != "SKIP":
            ops.append(op)
        elif is_named(op.name, [*options.include, *named]):
            ops.append(replace(op, visibility="VISIBLE"))
        else:
            left_out[op.name] = "skipped by an ApiDef"
    _note_unmatched(options, overlays, source)
    if options.wheel_docs and not (source.libraries or reference.from_wheel):
        _note_missing_prose(ops, wheel_folder())
    return Catalog(
        ops, left_out, frozenset(from_wheel), frozenset(model_written), source
    )


def read(options: Options) -> tuple[Source, Reference]:
    """Return the OpDefs and their prose."""
    wheel = wheel_folder() if options.wheel_docs else None
    if not (options.ops or options.op_library):
        with ThreadPoolExecutor(1) as pool:  # Uncached, both are slow.
            reference = pool.submit(copy_context().run, read_reference, wheel)
            return sources.choose(None, ()), reference.result()
    source = sources.choose(options.ops, options.op_library)
    if source.libraries:
        return source, Reference()
    if source.prose and options.wheel_docs:
        return source, from_records(source.prose)
    return source, read_reference(wheel)


def is_named(op_type: str, globs: Sequence[str]) -> bool:
    """Return whether one of the globs is exactly the op's name, in either spelling."""
    return bool(globs) and (op_type in globs or function_name(op_type) in globs)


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
    used = {op for m in models for op in ops_used(read_meta_graphs(m))}
    lacking = sorted(used - {op_def.name for op_def in source.op_defs})
    if lacking and not source.libraries:
        note(f"The model uses ops that {source.label} lacks: {', '.join(lacking)}.")
    return used
