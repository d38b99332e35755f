"""Loading a SavedModel. Everything but its signatures is set up on first use."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..._binding import Config
from ..._binding.base.errors import ArgumentTypeError, Error
from ..._binding.base.paths import AnyPath, as_path
from ..._binding.c.ownership import CWrapper
from ..._binding.values.host import Value
from ..formats.meta_graphs import ModelSource, select_graph, signature_specs
from ..formats.object_graph import ObjectGraph
from ..formats.object_nodes import find_object_nodes
from .loading import asset_checksums, restore
from .signatures import Signature, Signatures

if TYPE_CHECKING:
    from ..variables.mapping import Variables
    from .loaded_objects import LoadedObjects
    from .saved_functions import SavedFunction

_FOR_SERVING = ("serve",)


class SavedModel(CWrapper):
    """A loaded model, with its variables, assets and tables restored."""

    def __init__(
        self, path: Path, tags: Sequence[str] | None, config: Config | bytes | None
    ) -> None:
        source = ModelSource.read(path)
        meta_graph = select_graph(source.parse(), tags, path)
        # Messages take far more memory than their bytes, so keep only the bytes.
        folder = source.file.parent.resolve()
        self._source = source._replace(file=folder / source.file.name)
        self._tags = list(meta_graph.meta_info_def.tags)
        self._assets = asset_checksums(meta_graph, folder)
        objects = ObjectGraph(meta_graph)
        try:
            self._object_nodes = find_object_nodes(objects)
            self.session = restore(meta_graph, self._object_nodes, folder, config)
            """Holds the model's state, and runs any part of its graph."""
            self.graph = self.session.graph
            """The model's graph, to which nodes may be added."""
            if objects.nodes and not meta_graph.saver_def.restore_op_name:
                self._loaded_objects.restore_without_saver()
        except Error as error:
            raise error.within(f"cannot load {path}") from None
        calls = self._object_nodes.signature_calls
        self.signatures: Mapping[str, Signature] = Signatures(
            (key, Signature(key, spec, self.session, calls.get(key)))
            for key, spec in signature_specs(meta_graph).items()
        )
        """The entry points that take and return dicts, by key."""

    @property
    def functions(self) -> Mapping[str, "SavedFunction"]:
        """The saved `tf.function`s, by attribute path, such as "encoder.embed"."""
        return self._loaded_objects.functions

    @property
    def variables(self) -> "Variables":
        """The variables as arrays, by attribute path or, from TF1, by name."""
        return self._loaded_objects.variables

    def __call__(self, /, *args: object, **kwargs: object) -> Value:
        """Call the saved `__call__`."""
        if "__call__" not in self.functions:
            raise ArgumentTypeError(
                f"the model was saved without a __call__; it has the signatures "
                f"{[*self.signatures]} and the functions {self.functions}"
            )
        return self.functions["__call__"](*args, **kwargs)

    def save(self, path: AnyPath) -> None:
        """Write the model with its current values, and without nodes added since."""
        self._loaded_objects.save(as_path(path), self._assets)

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
    def _loaded_objects(self) -> "LoadedObjects":
        from .loaded_objects import LoadedObjects

        return LoadedObjects(self._source, self._tags, self._object_nodes, self.session)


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
