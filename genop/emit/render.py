"""From a view to unformatted text, through Jinja."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import jinja2
from jinja2.meta import find_referenced_templates, find_undeclared_variables

from .. import depfile, files
from ..messages import GenopError, note
from .blame import users_code

SUFFIX = ".jinja"
BUILT_IN = Path(__file__).parent.with_name("templates")
"""It has a folder of templates for each built-in target."""


class Undefined(jinja2.StrictUndefined):
    """An undefined name, which is an error in a list and to `literal` too."""

    def __repr__(self) -> str:
        return str(self)  # Raises, as any other use does.


class _Loader(jinja2.BaseLoader):
    """The user's templates, then the target's, which are also under `genop/`."""

    def __init__(self, own: Path | None, folders: Sequence[Path]) -> None:
        self._own = [own] if own else []
        self._folders = folders
        self.loaded: dict[Path, str] = {}

    def find(self, template: str) -> Path | None:
        places = [(folder, template) for folder in self._own]
        places += ((x, template.removeprefix("genop/")) for x in self._folders)
        for folder, name in places:
            if (path := folder / name).is_file():
                return path
            # A new file in one of these would override what is found next.
            depfile.record(
                *filter(Path.is_dir, (folder / x for x in Path(name).parents))
            )
        return None

    def get_source(self, environment: object, template: str) -> tuple[str, str, None]:
        if not (path := self.find(template)):
            raise jinja2.TemplateNotFound(
                template, f"there is no template {template!r}"
            )
        self.loaded[path] = template
        return files.read_text(path), str(path), None


class Renderer:
    """Fills templates, and reports their faults by file and line.

    Args:
        folders: Where the target's templates are.
        own: The user's folder, which comes before them.
        filters: Further filters, by name.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        own: Path | None,
        filters: Mapping[str, Callable[..., object]],
    ) -> None:
        self.folders = [own, *folders] if own else folders
        for folder in self.folders:
            if not folder.is_dir():
                raise GenopError(f"the templates folder {folder} does not exist")
        depfile.record(*self.folders)  # A new file there may be a template.
        self._own = own
        self._loader = _Loader(own, folders)
        self._jinja = jinja2.Environment(
            loader=self._loader,
            undefined=Undefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            auto_reload=False,
        )
        self._jinja.filters.update(filters)

    def share(self, variables: Mapping[str, object]) -> None:
        """Let every template see these variables from now on."""
        self._jinja.globals.update(variables)
        if self._jinja.cache:  # An imported template keeps what it saw first.
            self._jinja.cache.clear()

    def has(self, template: str) -> bool:
        return self._loader.find(template) is not None

    @property
    def is_built_in(self) -> bool:
        """Whether all that it has filled so far came from genop's own templates."""
        loaded = self._loader.loaded
        return bool(loaded) and all(path.is_relative_to(BUILT_IN) for path in loaded)

    def fill(self, template: str, /, **context: object) -> str:
        with users_code(template):
            return _encodable(self._jinja.get_template(template).render(context))

    def path_template(
        self, name: str, text: str
    ) -> tuple[set[str], Callable[..., str]]:
        """Return the variables that a path mentions, and a function that fills it."""
        with users_code(name):
            tree = self._jinja.parse(text)
            mentioned = find_undeclared_variables(tree)
            template = self._jinja.from_string(tree)

        def fill(**context: object) -> str:
            with users_code(name):
                return template.render(context)

        return mentioned, fill

    def parts(self, templates: Iterable[str]) -> set[str | None]:
        """Return what has been loaded so far, and what `templates` include."""
        found: set[str | None] = set(self._loader.loaded.values())
        for name in templates:
            if path := self._loader.find(name):
                with users_code(name):
                    tree = self._jinja.parse(files.read_text(path), name, str(path))
                found.update(find_referenced_templates(tree))
        return found

    def note_unused(self, variables: Iterable[str]) -> None:
        """Report the templates and variables that nothing used, as likely typos."""
        for path in sorted(self._own.rglob(f"*{SUFFIX}")) if self._own else ():
            if path.is_file() and path not in self._loader.loaded:
                note(
                    f"{path} was not used: it overrides no template "
                    "and none includes it."
                )
        for name in variables:
            if not any(name in files.read_text(path) for path in self._loader.loaded):
                note(f"No template uses the variable {name!r}.")


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the text rendered holds {text[error.start]!a}, a lone surrogate, "
            "which UTF-8 cannot store"
        ) from None
    return text
