"""From a view to unformatted text, through Jinja."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import jinja2
from jinja2.meta import find_referenced_templates, find_undeclared_variables

from .. import files
from ..messages import GenopError, note

Filters: TypeAlias = Mapping[str, Callable[..., object]]

SUFFIX = ".jinja"
_BUILT_IN = Path(__file__).parent.with_name("templates")


class _Loader(jinja2.BaseLoader):
    """The user's templates, then the built-in ones, which are also under `genop/`."""

    def __init__(self, own: Path | None, built_in: Sequence[str]) -> None:
        self._own = [own] if own else []
        self._built_in = [_BUILT_IN / name for name in built_in]
        self.loaded: dict[Path, str] = {}

    def get_source(self, environment: object, template: str) -> tuple[str, str, None]:
        source, path = self.read(template)
        self.loaded[path] = template
        return source, str(path), None

    def read(self, template: str) -> tuple[str, Path]:
        paths = [folder / template for folder in self._own]
        paths += (each / template.removeprefix("genop/") for each in self._built_in)
        if not (path := next(filter(Path.is_file, paths), None)):
            raise jinja2.TemplateNotFound(
                template, f"there is no template {template!r}"
            )
        return files.read_text(path), path


class Renderer:
    """Fills templates, and reports their faults by file and line.

    Args:
        built_in: The folders of genop/templates to look in.
        own: The user's folder, which comes before them.
        filters: Further filters, by name.
        shared: What every template sees.
    """

    def __init__(
        self,
        built_in: Sequence[str],
        own: Path | None,
        filters: Filters,
        shared: Mapping[str, object],
    ) -> None:
        if own and not own.is_dir():
            raise GenopError(f"the templates folder {own} does not exist")
        self._own = own
        self._loader = _Loader(own, built_in)
        self._jinja = jinja2.Environment(
            loader=self._loader,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            auto_reload=False,
        )
        self._jinja.filters.update(filters)
        self._jinja.globals.update(shared)

    def extended(
        self,
        built_in: Sequence[str],
        shared: Mapping[str, object],
        filters: Filters | None = None,
    ) -> "Renderer":
        """Return a renderer with a target's own templates, globals and filters too."""
        all_filters = {**self._jinja.filters, **(filters or {})}
        all_shared = {**self._jinja.globals, **shared}
        other = Renderer(built_in, self._own, all_filters, all_shared)
        other._loader.loaded = self._loader.loaded
        return other

    def has_own(self, template: str) -> bool:
        return bool(self._own and (self._own / template).is_file())

    def fill(self, template: str, **context: object) -> str:
        with self._locating_errors(template):
            return _encodable(self._jinja.get_template(template).render(context))

    def extras(self, each: str, items: Sequence[object]) -> Iterator[tuple[str, str]]:
        """Yield the path and text of each file that the `extra/` folder asks for.

        A path is a template too. One that mentions the variable named by `each` gives
        a file for each of `items`.
        """
        for template in self._extra_templates():
            pattern = template.removeprefix("extra/").removesuffix(SUFFIX)
            with self._locating_errors(template):
                tree = self._jinja.parse(pattern)
                repeats = each in find_undeclared_variables(tree)
                contexts = [{each: item} for item in items] if repeats else [{}]
                paths = list(map(self._jinja.from_string(tree).render, contexts))
            for path, context in zip(paths, contexts, strict=True):
                yield path, self.fill(template, **context)

    def note_unused(self, variables: Iterable[str]) -> None:
        """Report the templates and variables that nothing used, as likely typos."""
        for template in self._own_templates():
            if self._own and (path := self._own / template) not in self._loader.loaded:
                note(
                    f"{path} was not used: it overrides no template "
                    "and none includes it."
                )
        for name in variables:
            if not any(name in files.read_text(path) for path in self._loader.loaded):
                note(f"No template uses the variable {name!r}.")

    def _extra_templates(self) -> Iterator[str]:
        """Yield the templates in `extra/`, less the included ones in subfolders."""
        templates = self._own_templates("extra")
        yield from (name for name in templates if name.count("/") == 1)
        nested = [name for name in templates if name.count("/") > 1]
        parts: set[str | None] = set(self._loader.loaded.values())
        for name in nested:
            with self._locating_errors(name):
                source, filename = self._loader.read(name)
                tree = self._jinja.parse(source, name, str(filename))
            parts.update(find_referenced_templates(tree))
        yield from (name for name in nested if name not in parts)

    def _own_templates(self, below: str = "") -> list[str]:
        if not self._own:
            return []
        paths = filter(Path.is_file, (self._own / below).rglob(f"*{SUFFIX}"))
        return sorted(path.relative_to(self._own).as_posix() for path in paths)

    @contextmanager
    def _locating_errors(self, template: str) -> Iterator[None]:
        try:
            yield
        except GenopError:
            raise
        except jinja2.TemplateSyntaxError as error:
            place = f"{error.filename}:{error.lineno}" if error.filename else template
            raise GenopError(f"{place}: {error.message}") from None
        except Exception as error:  # A template is the user's code.
            # Jinja rewrites tracebacks so that frames point into the templates.
            places = [
                f"{frame.filename}:{frame.lineno}"
                for frame in traceback.extract_tb(error.__traceback__)
                if Path(frame.filename) in self._loader.loaded
            ]
            raise GenopError(f"{[template, *places][-1]}: {error}") from None


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the text rendered holds {text[error.start]!a}, a lone surrogate, "
            "which UTF-8 cannot store"
        ) from None
    return text
