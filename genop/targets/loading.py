"""Finding a target: among the built-in ones, in a file or by an entry point."""

import importlib
import runpy
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import product
from pathlib import Path

from .. import depfile
from ..emit.blame import users_code
from ..messages import GenopError
from .interface import Target

GROUP = "genop.targets"
BUILT_IN_NAMES = "genop", "tensorflow", "markdown", "go", "templates"


@contextmanager
def loaded(target: str | Path | Target) -> Iterator[Target]:
    """Yield a target. Within the block, its functions can import their neighbours."""
    source: AbstractContextManager[object]
    if isinstance(target, Target):
        source = nullcontext(target)
    elif isinstance(target, Path):
        source = _from_file(target)
    elif target in BUILT_IN_NAMES:
        source = nullcontext(importlib.import_module(f".{target}", __package__).TARGET)
    else:
        source = _from_entry_point(target)
    with source as found:
        if not isinstance(found, Target):
            raise GenopError(f"{target} must define TARGET = genop.Target(...)")
        yield found


@contextmanager
def _from_entry_point(name: str) -> Iterator[object]:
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
    yield getattr(found, "TARGET", found)
    package = point.module.partition(".")[0]
    for module in [*sys.modules]:
        if module.partition(".")[0] == package:
            depfile.record(*filter(Path.is_file, _sources(module)))


@contextmanager
def _from_file(path: Path) -> Iterator[object]:
    if not path.is_file():
        raise GenopError(f"the target {path} does not exist")
    depfile.record(path)
    with _importing_from(folder := path.resolve().parent):
        with users_code(path):
            found = runpy.run_path(str(path), run_name="genop_target").get("TARGET")
        # Last from now on, so that no neighbour hides a module that genop imports.
        sys.path.remove(str(folder))
        sys.path.append(str(folder))
        yield found


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a plug-in import its neighbours, and then forget them.

    Another plug-in's may have the same names. Bytecode would litter the user's folder.
    """
    modules, path, writes_none = {*sys.modules}, [*sys.path], sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        imported = {name: _sources(name) for name in sys.modules.keys() - modules}
        roots = {folder, *(Path(each) for each in sys.path if each not in path)}
        sys.path[:], sys.dont_write_bytecode = path, writes_none
        for name, sources in imported.items():
            tops = (root / name.partition(".")[0] for root in roots)
            for source, top in product(sources, tops):
                if source == top.with_suffix(".py") or source.is_relative_to(top):
                    depfile.record(*filter(Path.is_file, [source]))
                    sys.modules.pop(name, None)


def _sources(module: str) -> list[Path]:
    """Return a module's file, or the folders of a package without an `__init__.py`."""
    attributes = getattr(sys.modules[module], "__dict__", {})
    file = attributes.get("__file__")
    return [Path(each) for each in ([file] if file else attributes.get("__path__", ()))]
