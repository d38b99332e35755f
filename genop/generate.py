"""The pipeline: source -> model -> view -> text -> folder."""

from collections.abc import Callable, Mapping

from . import catalog
from .catalog import Catalog
from .emit.draft import Draft
from .emit.publish import publish
from .emit.render import Renderer
from .messages import GenopError
from .options import Options
from .targets import context, genop, markdown, templates, tensorflow

_TARGETS: Mapping[str, Callable[[Catalog, Options, Renderer], Draft]] = {
    "genop": genop.draft,
    "tensorflow": tensorflow.draft,
    "markdown": markdown.draft,
    "templates": templates.draft,
}
_LEAVE_OUT = "leave_out.jinja"


def generate(options: Options, *, check: bool = False) -> tuple[str, bool]:
    """Write or only check the output. Return a report and whether all is well."""

    def prepare() -> tuple[Draft, str]:
        renderer = context.renderer(options)
        selection = _apply_leave_out(catalog.build(options), renderer)
        if not selection.ops:
            raise GenopError(f"nothing to generate: {selection.summary}")
        renderer = renderer.extended([], context.model(selection))
        draft = _TARGETS[options.target](selection, options, renderer)
        renderer.note_unused(options.var)
        return draft, selection.summary

    return publish(options.out, prepare, options.formatter, check=check)


def _apply_leave_out(selection: Catalog, renderer: Renderer) -> Catalog:
    """Drop each op for which the user's `leave_out.jinja` prints a reason."""
    if not renderer.has_own(_LEAVE_OUT):
        return selection
    renderer = renderer.extended([], context.model(selection))
    printed = {op.name: renderer.fill(_LEAVE_OUT, op=op) for op in selection.ops}
    return selection.without(
        {name: " ".join(text.split()) for name, text in printed.items() if text.strip()}
    )
