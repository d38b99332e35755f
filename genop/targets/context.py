"""What the templates of every target can use."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps

from ..catalog import Catalog
from ..emit.render import Renderer
from ..ops.data import plain
from ..ops.model import NO_DEFAULT
from ..ops.spelling import camel_case, pascal_case, snake_case


def _to_json(value: object, indent: int | None = None) -> str:
    """Jinja's own filter, taught the model."""
    return htmlsafe_json_dumps(plain(value), indent=indent, sort_keys=True)


FILTERS: Mapping[str, Callable[..., object]] = {
    "literal": repr,
    "snake": snake_case,
    "camel": camel_case,
    "pascal": pascal_case,
    "tojson": _to_json,
}


def model(catalog: Catalog) -> dict[str, object]:
    return {"tensorflow": catalog.source.tensorflow, "ops": catalog.ops}


def renderer(
    catalog: Catalog,
    built_in: Sequence[str],
    own: Path | None,
    views: Mapping[str, object],
    filters: Mapping[str, Callable[..., object]] | None = None,
) -> Renderer:
    """`views` and `filters` are the target's own."""
    shared = {**model(catalog), "NO_DEFAULT": NO_DEFAULT, **views}
    return Renderer(built_in, own, {**FILTERS, **(filters or {})}, shared)
