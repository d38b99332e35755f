"""The pipeline: source -> model -> view -> text -> folder, for each output."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from . import past_runs
from .depfile import recording, rule
from .drafting import draft
from .emit.publish import Output, Report, finish
from .failures import explained
from .files import local_path, relative_path, write_file
from .manifest import MANIFEST_FILE
from .messages import GenopError
from .options import STDOUT, AnyPath, Flags, Options, resolve_outputs
from .targets.interface import Target
from .targets.loading import loaded


def generate(
    *outputs: str,
    check: bool = False,
    depfile: AnyPath | None = None,
    **flags: Unpack[Flags],
) -> list[Report]:
    """Do what `genop generate` does, and return a report for each output.

    Args:
        outputs: Names from `[tool.genop.outputs]`; by default all that there are.
        check: Write nothing. An output is out of date if its report has `changes`.
        depfile: Where to list every file that the run read, in Make's syntax.
        flags: The other flags, such as `op_library=[...]`, which override the settings.

    Raises:
        GenopError: For anything that would end the command with status 2.
    """
    if unknown := flags.keys() - Flags.__annotations__.keys():
        raise TypeError(f"generate() has no option {min(unknown)!r}")
    with explained():
        if depfile is None:
            prepared = _prepare(flags, outputs, check=check)
            return [each.publish(check=check) for each in prepared]
        if check:
            raise GenopError("--check writes nothing, so it takes no --depfile")
        return _write_with_depfile(flags, outputs, local_path(depfile))


def _write_with_depfile(flags: Flags, names: Sequence[str], path: Path) -> list[Report]:
    with recording() as inputs:
        prepared = _prepare(flags, names, check=False)
    goals = [_goal(each.out, path, bool(flags.get("out"))) for each in prepared]
    written = (each.out / name for each in prepared for name in each.files)
    if path.resolve() in map(Path.resolve, (*inputs, *written)):
        raise GenopError(f"--depfile would replace {path}, which the run itself uses")
    text = rule(goals, inputs, path)
    reports = [each.publish(check=False) for each in prepared]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, text)
    for each in prepared:  # Make would find an unchanged output out of date for ever.
        if each.out != STDOUT:
            (each.out / MANIFEST_FILE).touch()
    return reports


def _prepare(flags: Flags, names: Sequence[str], *, check: bool) -> list[Output]:
    """Finish every output, so that an error in any leaves them all as they were."""
    outputs = [_prepare_one(each, check) for each in resolve_outputs(flags, names)]
    [(out, uses)] = Counter(each.out.resolve() for each in outputs).most_common(1)
    if uses > 1:
        raise GenopError(
            f"{uses} outputs would be written to {out}: give each an `out`"
        )
    return outputs


def _prepare_one(options: Options, check: bool) -> Output:
    with loaded(options.target) as target:
        out = options.out or Path(target.out)
        if check and out == STDOUT:
            raise GenopError("--check needs a folder to compare with, not --out -")
        if check and (recalled := past_runs.recall(target, options, out)):
            return recalled
        make = partial(_output, target, options, out)
        return past_runs.remember(target, options, out, make)


def _output(target: Target, options: Options, out: Path) -> Output:
    folder = Path() if out == STDOUT else out
    name = _name(options.target, folder)
    files, selection = draft(target, name, replace(options, out=folder))
    finished = finish(files, out, options.formatter)
    return Output(out, finished, selection.summary, selection.left_out)


def _name(target: str | Path | Target, out: Path) -> str:
    """Return what the manifest calls a target, wherever the project is."""
    if isinstance(target, Target):
        folders = [relative_path(folder, out) for folder in target.folders]
        return ", ".join(folders) or "a Target"
    return target if isinstance(target, str) else relative_path(target, out)


def _goal(out: Path, depfile: Path, is_given: bool) -> Path:
    """Return the file that stands for an output, as a Makefile would spell it."""
    if out == STDOUT:
        return depfile.with_suffix("")
    return Path(out if is_given else os.path.relpath(out), MANIFEST_FILE)
