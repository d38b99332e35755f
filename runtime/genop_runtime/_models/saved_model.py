"""A loaded SavedModel. All but its signatures are made ready on first use."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from .._c.ownership import Handle
from .._core.config import Config
from .._values.host import Value
from ..errors import ArgumentTypeError, Error
from ..protos.files import AnyPath, as_path
from ..protos.models import ModelSource, select_graph, signature_specs
from ..protos.objects import ObjectGraph
from .links import find_links
from .restoring import restore
from .signatures import Signature, Signatures

if TYPE_CHECKING:
    from .contents import Contents
    from .functions import SavedFunction
    from .variable_maps import Variables

_FOR_SERVING = ("serve",)


class SavedModel(Handle):
    """A loaded model, with its variables, assets and tables restored."""

    def __init__(
        self, path: Path, tags: Sequence[str] | None, config: Config | bytes | None
    ) -> None:
        source = ModelSource.read(path)
        meta_graph = select_graph(source.parse(), tags, path)
        # Messages take far more memory than their bytes, so only those are kept.
        folder = source.file.parent.resolve()
        self._source = source._replace(file=folder / source.file.name)
        self._tags = list(meta_graph.meta_info_def.tags)
        objects = ObjectGraph(meta_graph)
        try:
            self._links = find_links(objects)
            self.session = restore(meta_graph, self._links, folder, config)
            """Holds the model's state, and runs any part of its graph."""
            self.graph = self.session.graph
            """The model's graph, to which nodes may be added."""
            if objects.nodes and not meta_graph.saver_def.restore_op_name:
                self._contents.restore_without_saver()
        except Error as error:
            raise error.within(f"cannot load {path}") from None
        self.signatures: Mapping[str, Signature] = Signatures(
            (key, Signature(key, spec, self.session, self._links.signatures.get(key)))
            for key, spec in signature_specs(meta_graph).items()
        )
        """The entry points that take and give dicts, by key."""

    @property
    def functions(self) -> Mapping[str, "SavedFunction"]:
        """The saved `tf.function`s, by attribute path, such as "encoder.embed"."""
        return self._contents.functions

    @property
    def variables(self) -> "Variables":
        """The variables as arrays, by attribute path or, from TF1, by name."""
        return self._contents.variables

    def __call__(self, /, *args: object, **kwargs: object) -> Value:
        """Call the saved `__call__`."""
        if "__call__" not in self.functions:
            raise ArgumentTypeError(
                f"the model was saved without a __call__; it has the signatures "
                f"{[*self.signatures]} and the functions {self.functions}"
            )
        return self.functions["__call__"](*args, **kwargs)

    def save(self, path: AnyPath) -> None:
        """Write the model with its present values, and without nodes added since."""
        self._contents.save(as_path(path))

    def close(self) -> None:
        """Cancel any calls in progress and release the model's state."""
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<SavedModel with signatures {[*self.signatures]}>"

    @cached_property
    def _contents(self) -> "Contents":
        from .contents import Contents

        return Contents(self._source, self._tags, self._links, self.session)


def load_saved_model(
    path: AnyPath,
    tags: Sequence[str] | None = _FOR_SERVING,
    *,
    config: Config | bytes | None = None,
) -> SavedModel:
    """Load a model's folder. A model is code: it must be trusted.

    Args:
        tags: Exactly those of the graph to load. A model with one graph needs none.
    """
    tags = None if tags is _FOR_SERVING else [tags] if isinstance(tags, str) else tags
    return SavedModel(as_path(path), tags, config)
