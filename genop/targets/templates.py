"""`--target templates`: what the user's `extra/` templates render, and nothing else."""

from ..catalog import Catalog
from ..emit.draft import Draft
from ..messages import GenopError
from ..options import Options
from .context import renderer
from .genop import LazyView


def draft(catalog: Catalog, options: Options) -> Draft:
    if not options.templates:
        raise GenopError("--target templates needs --templates DIR")
    templates = renderer(catalog, [], options.templates, {"package": LazyView(catalog)})
    if not (files := list(templates.extras("op", catalog.ops))):
        raise GenopError(f"{options.templates / 'extra'} holds no .jinja file")
    templates.note_unused()
    result = Draft(catalog.source.tensorflow)
    for path, text in files:
        result.add(path, text.encode())
    return result
