"""What the templates of every target can use."""

import json
from collections.abc import Mapping
from typing import NoReturn

from jinja2 import StrictUndefined
from jinja2.utils import htmlsafe_json_dumps

from ..catalog import Catalog
from ..emit.render import Filters, Renderer
from ..ops.data import plain
from ..ops.model import NO_DEFAULT
from ..ops.spelling import camel_case, pascal_case, snake_case
from ..options import Options
from ..prose.blocks import blocks


class _Unset(StrictUndefined):
    def __repr__(self) -> str:
        return str(self)  # Raises, as any other use does.


class _Variables:
    """The user's values as attributes. A dict would hide one called `items`."""

    def __init__(self, values: Mapping[str, object]) -> None:
        vars(self).update(values)

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Unset(f"vars.{name} is not set: pass --var {name}=VALUE")


def _fail(message: object) -> NoReturn:
    """Stop the run. The renderer adds the template's name and line."""
    raise ValueError(message)


def _to_json(value: object, indent: int | None = None) -> str:
    """Do as Jinja's own filter does, for the model's classes too."""
    if isinstance(value, StrictUndefined):
        str(value)  # Raises an error that names it.
    return htmlsafe_json_dumps(plain(value), indent=indent, sort_keys=True)


def quote(text: str) -> str:
    """Return `text` in double quotes, with JSON's escapes."""
    return json.dumps(str(text), ensure_ascii=False)


def printable(text: str) -> str:
    """Return `text` with each control character but tab and newline as an escape."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in "\t\n" else ascii(c)[1:-1] for c in text
    )


def comment(text: str, mark: str = "//") -> str:
    """Return `text` as line comments, each with its line end."""
    lines = map(str.rstrip, printable(text).strip("\n").split("\n"))
    return "".join(
        [
            f"{mark}{line}\n" if line[:1] in "\t" else f"{mark} {line}\n"
            for line in lines
        ]
    )


FILTERS: Filters = {
    "literal": repr,
    "quote": quote,
    "snake": snake_case,
    "camel": camel_case,
    "pascal": pascal_case,
    "tojson": _to_json,
    "blocks": blocks,
    "comment": comment,
}


def model(catalog: Catalog) -> dict[str, object]:
    return {"tensorflow": catalog.source.tensorflow, "ops": catalog.ops}


def renderer(options: Options) -> Renderer:
    """Return a renderer of the user's templates, for a target to extend."""
    shared = {"NO_DEFAULT": NO_DEFAULT, "vars": _Variables(options.var), "fail": _fail}
    return Renderer([], options.templates, FILTERS, shared)
