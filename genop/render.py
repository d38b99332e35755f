"""From the package's view to unformatted text, through Jinja."""

import traceback
from collections.abc import Collection
from pathlib import Path
from typing import Any

import jinja2

from . import files
from .manifest import HEADER, MANIFEST_FILE, REGISTRY_FILE, TYPED_MARKER
from .messages import GenopError, note
from .python.view import Package

_BUILT_IN = Path(__file__).with_name("templates")
_SUFFIX = ".jinja"
_CREDIT = (
    "# Docstrings include text from the TensorFlow wheel, by the TensorFlow Authors,\n"
    "# under the Apache License 2.0.\n"
)


class _Loader(jinja2.BaseLoader):
    """The user's templates, then the built-in ones, which are also under `genop/`."""

    def __init__(self, folder: Path | None) -> None:
        self._folders = [folder, _BUILT_IN] if folder else [_BUILT_IN]
        self.loaded: set[Path] = set()

    def get_source(self, environment: Any, template: str) -> tuple[str, str, None]:
        paths = [folder / template for folder in self._folders]
        paths.append(_BUILT_IN / template.removeprefix("genop/"))
        if not (path := next(filter(Path.is_file, paths), None)):
            raise jinja2.TemplateNotFound(
                template, f"there is no template {template!r}"
            )
        self.loaded.add(path)
        return files.read_text(path), str(path), None


def render(
    package: Package, templates: Path | None, from_wheel: Collection[str]
) -> dict[str, str]:
    """Each file's text, by name. `from_wheel` are the ops whose prose needs credit."""
    if templates and not templates.is_dir():
        raise GenopError(f"the templates folder {templates} does not exist")
    loader = _Loader(templates)
    environment = jinja2.Environment(
        loader=loader,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = repr

    def fill(template: str, header: str = HEADER, **context: object) -> str:
        try:
            text = environment.get_template(template).render(package=package, **context)
        except Exception as error:  # A template is the user's code.
            raise _template_error(error, loader.loaded) from None
        return header + text if template.endswith(f".py{_SUFFIX}") else text

    drafts = {
        name: fill(name + _SUFFIX)
        for name in ("__init__.py", "_package.py", "_types.py")
    }
    for module in package.modules:
        credited = any(function.op.name in from_wheel for function in module.functions)
        header = HEADER + (_CREDIT if credited else "")
        drafts[f"{module.name}.py"] = fill("module.py.jinja", header, module=module)
    if templates:
        for path in sorted(templates.glob(f"extra/*{_SUFFIX}")):
            if path.stem in (*drafts, MANIFEST_FILE, REGISTRY_FILE, TYPED_MARKER):
                raise GenopError(f"{path} would replace the package's own {path.stem}")
            drafts[path.stem] = fill(f"extra/{path.name}")
        for path in sorted(set(templates.rglob(f"*{_SUFFIX}")) - loader.loaded):
            note(f"{path} was not used: it overrides no template and none includes it.")
    return drafts


def _template_error(error: Exception, templates: set[Path]) -> Exception:
    if isinstance(error, GenopError):
        return error
    if isinstance(error, jinja2.TemplateSyntaxError):
        return GenopError(f"{error.filename}:{error.lineno}: {error.message}")
    # Jinja rewrites tracebacks so that frames point into the templates.
    frames = traceback.extract_tb(error.__traceback__)
    for frame in reversed(frames):
        if Path(frame.filename) in templates:
            return GenopError(f"{frame.filename}:{frame.lineno}: {error}")
    return error
