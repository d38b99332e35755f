"""Linking a generated package to this runtime and to the loaded library."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.errors import AlreadyExistsError, Error, NotFoundError
from ..base.imports import import_on_first_use
from ..c import process
from .registry import library_of, load_op_library, tensorflow_version

FORMAT = 2
"""The newest format of generated packages. All earlier ones are supported too."""

_imported: set[Path] = set()


class Package:
    """A generated package's folder, format and TensorFlow version.

    Args:
        file: A file of the package; op libraries are found relative to it.
        format: The version of the generated code's contract with the runtime.
        tensorflow: The version that the ops came from, if known.
    """

    def __init__(self, file: str, *, format: int, tensorflow: str | None) -> None:
        self._folder = Path(file).absolute().parent
        self._tensorflow = tensorflow
        if not 1 <= format <= FORMAT:
            raise ImportError(
                f"{self._folder} has package format {format}, and this genop_runtime "
                f"supports formats up to {FORMAT}: upgrade genop or generate it again"
            )
        _imported.add(self._folder)

    def link(self, op_type: str, library: str | None) -> bytes:
        """Load an op's library, if it has one, and return the serialized OpDef."""
        if library and (own := load_op_library(self._folder / library)):
            if (first := library_of(op_type) or own) is not own:
                raise AlreadyExistsError(f"{first.path} took this op's name first")
        try:
            return process.op_def(op_type)
        except NotFoundError:
            raise NotFoundError(self.missing_message("this op")) from None

    def missing_message(self, what: str) -> str:
        origin = f"TensorFlow {self._tensorflow}" if self._tensorflow else "a file"
        return (
            f"the loaded TensorFlow {tensorflow_version()} does not have {what}; "
            f"{self._folder.name} was generated from {origin}"
        )


def load_imported_libraries() -> list[Error]:
    """Load the op libraries of each package imported so far; list the failures."""
    import json

    failures = []
    for folder in sorted(_imported):
        if (manifest := folder / "_manifest.json").is_file():
            for library in json.loads(manifest.read_bytes())["libraries"]:
                try:
                    load_op_library(folder / library)
                except Error as error:
                    failures.append(error)
    return failures


def export_lazily(
    package: str, modules: Mapping[str, Sequence[str]], hidden: Sequence[str] = ()
) -> None:
    """Give `package` the names in `modules`, importing each module on first use."""
    listed = sorted({*import_on_first_use(package, package, modules)} - {*hidden})
    vars(sys.modules[package]).update(__dir__=listed.copy, __all__=listed)
