"""Running a target: from the selected ops to the unformatted text of its files."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from . import catalog, filters, variables
from .catalog import Catalog, is_named
from .emit.blame import users_code
from .emit.draft import Draft
from .emit.extras import render_extras
from .emit.render import Renderer
from .messages import GenopError, note
from .ops.model import Op
from .options import Options
from .targets.interface import Target, View

_LEAVE_OUT = "leave_out.jinja"


def draft(target: Target, name: str, options: Options) -> tuple[Draft, Catalog]:
    """Return the files and the ops of a target, which the manifest calls `name`."""
    if not (target.folders or target.files or options.templates):
        raise GenopError(f"--target {name} needs --templates DIR")
    renderer = Renderer(
        target.folders, options.templates, {**filters.STANDARD, **target.filters}
    )
    for copied in (folder / "extra" for folder in renderer.folders):
        if options.out and options.out.resolve().is_relative_to(copied.resolve()):
            raise GenopError(f"the output is in {copied}, whose files are copied")
    selection = _select(target, options, renderer)
    groups = _groups(target, selection)
    view: View = _call(target.view, Mapping, selection) if target.view else {}
    renderer.share(variables.standard(selection, options.var))
    renderer.share({"groups": groups, **view} if groups else view)
    libraries = {op.library for op in selection.ops if op.library and target.is_python}
    result = Draft(name, target.is_python, selection.tensorflow, sorted(libraries))
    if target.files:
        with users_code(_place(target.files)):
            for path, content in target.files(selection, view, renderer.fill):
                if not (isinstance(path, str) and isinstance(content, str | bytes)):
                    raise TypeError(f"{path!r} must be a str, with a str or bytes")
                result.add(path, content, is_laid_out=renderer.is_built_in)
    for path, content in render_extras(renderer, selection.ops, groups):
        result.add(path, content)
    if not result.files:
        extra = renderer.folders[0] / "extra" if renderer.folders else "extra/"
        raise GenopError(f"nothing to render: {extra} holds no .jinja file")
    renderer.note_unused(options.var)
    return result, selection


def _select(target: Target, options: Options, renderer: Renderer) -> Catalog:
    """Return the ops that the flags choose, less those that the target leaves out."""
    selection = catalog.build(options)
    if rule := target.leave_out:
        selection = selection.without(lambda op: _call(rule, str | None, op))
    if renderer.has(_LEAVE_OUT):
        renderer.share(variables.standard(selection, options.var))
        selection = selection.without(
            lambda op: " ".join(renderer.fill(_LEAVE_OUT, op=op).split())
        )
    if target.skip:
        selection = _without_skipped(selection, target.skip, options)
    if not selection.ops:
        raise GenopError(f"nothing to generate: {selection.summary}")
    return selection


def _without_skipped(
    selection: Catalog, skip: Callable[[Op], str | None], options: Options
) -> Catalog:
    """Drop the ops that the target could express, and say which they are."""
    skipped: dict[str, list[str]] = defaultdict(list)

    def rule(op: Op) -> str | None:
        if is_named(op.name, options.include):
            return None
        reason: str | None = _call(skip, str | None, op)
        if reason:
            skipped[reason].append(op.name)
        return reason

    rest = selection.without(rule)
    for reason, names in skipped.items():
        note(f"Left out unless --include names them, as {reason}: {', '.join(names)}.")
    return rest


def _groups(target: Target, selection: Catalog) -> dict[Hashable, list[Op]]:
    groups: dict[Hashable, list[Op]] = {}
    if target.group:
        for op in selection.ops:
            groups.setdefault(_call(target.group, Hashable, op), []).append(op)
    return groups


def _call(function: Callable[..., object], returns: Any, argument: object) -> Any:
    """Call one of a target's functions, and check the type of its result."""
    with users_code(_place(function)):
        result = function(argument)
    if not isinstance(result, returns):
        expected = getattr(returns, "__name__", returns)
        where = f" (in the op {argument.name})" if isinstance(argument, Op) else ""
        raise GenopError(
            f"{_place(function)}: it returned a {type(result).__name__}, "
            f"not a {expected}{where}"
        )
    return result


def _place(function: Callable[..., object]) -> str:
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)
