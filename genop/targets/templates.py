"""`--target templates`: what the user's `extra/` templates render, and nothing else."""

from ..catalog import Catalog
from ..emit.draft import Draft
from ..emit.render import Renderer
from ..messages import GenopError
from ..options import Options
from .genop import LazyView


def draft(catalog: Catalog, options: Options, renderer: Renderer) -> Draft:
    if not options.templates:
        raise GenopError("--target templates needs --templates DIR")
    templates = renderer.extended([], {"package": LazyView(catalog)})
    if not (files := list(templates.extras("op", catalog.ops))):
        raise GenopError(f"{options.templates / 'extra'} holds no .jinja file")
    result = Draft(catalog.source.tensorflow)
    for path, text in files:
        result.add(path, text.encode())
    return result
