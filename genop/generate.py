"""The pipeline: source -> model -> view -> text -> folder."""

from collections.abc import Callable, Mapping

from . import catalog
from .emit.draft import Draft
from .emit.publish import publish
from .messages import GenopError
from .options import Options
from .targets import genop, markdown, templates, tensorflow

_TARGETS: Mapping[str, Callable[[catalog.Catalog, Options], Draft]] = {
    "genop": genop.draft,
    "tensorflow": tensorflow.draft,
    "markdown": markdown.draft,
    "templates": templates.draft,
}


def generate(options: Options, *, check: bool = False) -> tuple[str, bool]:
    """Write or only check the output. Returns a report and whether all is well."""

    def prepare() -> tuple[Draft, str]:
        selection = catalog.build(options)
        if not selection.ops:
            raise GenopError(f"nothing to generate: {selection.summary}")
        return _TARGETS[options.target](selection, options), selection.summary

    return publish(options.out, prepare, check=check)
