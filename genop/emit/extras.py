"""The `extra/` folders, whose tree is the tree of the output."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from stat import S_IXUSR

from .. import files
from ..messages import GenopError
from ..ops.model import Endpoint, Op
from .folder import Executable
from .render import SUFFIX, Renderer

_LITTER = {"__pycache__", ".DS_Store"}


def render_extras(
    renderer: Renderer, ops: Sequence[Op], groups: Mapping[Hashable, Sequence[Op]]
) -> Iterator[tuple[str, str | bytes]]:
    """Yield the path of each file, with a template's text or a plain file's bytes."""
    for name, source in _sources(renderer):
        pattern = name.removeprefix("extra/").removesuffix(SUFFIX)
        mentioned, fill_path = renderer.path_template(name, pattern)
        if "group" in mentioned and not groups:
            raise GenopError(f"{source} mentions `group`, and the target has no groups")
        for context in _contexts(mentioned, ops, groups):
            if name.endswith(SUFFIX):
                yield fill_path(**context), renderer.fill(name, **context)
            else:
                kind = Executable if source.stat().st_mode & S_IXUSR else bytes
                yield fill_path(**context), kind(files.read_bytes(source))


def _sources(renderer: Renderer) -> Iterator[tuple[str, Path]]:
    """Yield the name and place of each file in `extra/`, less the included ones."""
    found = {
        name.as_posix(): path
        for folder in reversed(renderer.folders)
        if os.path.lexists(folder / "extra")
        for path in files.walk(folder / "extra", hidden=True)
        if not _LITTER & {*(name := path.relative_to(folder)).parts}
    }
    templates = sorted(name for name in found if name.endswith(SUFFIX))
    top = [name for name in templates if name.count("/") == 1]
    yield from ((name, found[name]) for name in top)
    nested = [name for name in templates if name.count("/") > 1]
    parts = renderer.parts(nested)  # By now, it knows what `top` included.
    rest = *nested, *sorted(found.keys() - {*templates})
    yield from ((name, found[name]) for name in rest if name not in parts)


def _contexts(
    mentioned: Set[str], ops: Sequence[Op], groups: Mapping[Hashable, Sequence[Op]]
) -> Iterator[Mapping[str, object]]:
    """Yield the variables of each file that a path asks for."""
    if "group" in mentioned:
        for group, members in groups.items():
            for context in _contexts(mentioned - {"group"}, members, groups):
                yield {"group": group, "ops": members, **context}
    elif "endpoint" in mentioned:
        for op in ops:  # As in TensorFlow, an op's name is its endpoint by default.
            for endpoint in op.endpoints or [Endpoint(op.name)]:
                yield {"op": op, "endpoint": endpoint}
    elif "op" in mentioned:
        yield from ({"op": op} for op in ops)
    else:
        yield {}
