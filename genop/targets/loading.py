"""Finding a target: among the built-in ones, in a file or by an entry point."""

import importlib
import runpy
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import depfile
from ..emit.blame import users_code
from ..messages import GenopError
from .interface import Target

GROUP = "genop.targets"
BUILT_IN_NAMES = "genop", "tensorflow", "markdown", "go", "templates"


def load(target: str | Path | Target) -> Target:
    if isinstance(target, Target):
        return target
    found = _from_file(target) if isinstance(target, Path) else _by_name(target)
    if not isinstance(found, Target):
        raise GenopError(f"{target} must define TARGET = genop.Target(...)")
    return found


def _by_name(name: str) -> object:
    if name in BUILT_IN_NAMES:
        return importlib.import_module(f".{name}", __package__).TARGET
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    points = {point.value: point for point in installed.select(name=name)}
    if not points:
        known = ", ".join(
            [*BUILT_IN_NAMES, *sorted(installed.names - {*BUILT_IN_NAMES})]
        )
        raise GenopError(
            f"there is no target {name!r}: it must be one of {known}, or a .py file"
        )
    if len(points) > 1:
        raise GenopError(
            f"{' and '.join(sorted(points))} both claim the target {name!r}"
        )
    [point] = points.values()
    with users_code(f"the target {name!r}, which is {point.value}"):
        found = point.load()
    package = point.module.partition(".")[0]
    depfile.record(
        *_files_of(n for n in [*sys.modules] if n.partition(".")[0] == package)
    )
    return getattr(found, "TARGET", found)


def _from_file(path: Path) -> object:
    if not path.is_file():
        raise GenopError(f"the target {path} does not exist")
    depfile.record(path)
    with users_code(path), _importing_from(path.resolve().parent):
        return runpy.run_path(str(path), run_name="genop_target").get("TARGET")


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a plug-in import its neighbours, and then forget them.

    Another plug-in's may have the same names. Bytecode would litter the user's folder.
    """
    before, writes_none = {*sys.modules}, sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes_none
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            top = folder / name.partition(".")[0]
            for file in _files_of([name]):
                if file == top.with_suffix(".py") or file.is_relative_to(top):
                    depfile.record(file)
                    del sys.modules[name]


def _files_of(modules: Iterable[str]) -> list[Path]:
    files = (getattr(sys.modules[name], "__file__", None) for name in modules)
    return [Path(file) for file in files if file]
