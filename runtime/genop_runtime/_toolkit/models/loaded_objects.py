"""A loaded model's variables and saved functions, and saving it again."""

import shutil
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache, partial
from pathlib import Path

from ..._binding import protos
from ..._binding.base.errors import NotFoundError, UnimplementedError
from ..._binding.protos.graph_defs import source_node
from ..._binding.values.host import Value
from ..checkpoints.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from ..checkpoints.staging import EXTRAS, staged_model
from ..formats import meta_graphs as models
from ..formats.file_kinds import CHECKPOINT, MODEL_FILES, checkpoint_at
from ..formats.meta_graphs import ModelSource, select_graph, variable_defs
from ..formats.object_graph import ObjectGraph
from ..formats.object_nodes import ObjectNodes
from ..sessions.session import Session
from ..support.lazy_mapping import LazyMapping
from ..variables.mapping import Variables
from .captures import Captures
from .loading import asset_checksums, restore
from .resources import require_saved_state, table_contents, unsaved_tables
from .saved_functions import SavedFunction


class LoadedObjects:
    """The part of a `SavedModel` that is set up on first use."""

    def __init__(
        self,
        source: ModelSource,
        tags: Sequence[str],
        object_nodes: ObjectNodes,
        session: Session,
    ) -> None:
        self._source = source
        self._session, self._object_nodes = session, object_nodes
        self._model = source.parse()
        self._meta_graph = select_graph(self._model, tags, source.file)
        self._objects = objects = ObjectGraph(self._meta_graph)
        self._captures = captures = Captures(
            objects, object_nodes, source.file.parent, session
        )
        self._other_entries: dict[str, Value] = {}
        self._variable_keys: dict[str, str] = {}
        self.functions: Mapping[str, SavedFunction] = LazyMapping(
            "function",
            objects.functions.keys,
            cache(objects.find_function),
            cache(partial(SavedFunction, objects, captures)),
        )
        keys, find, graph = objects.variables.keys, objects.find_variable, session.graph
        handles = LazyMapping("variable", keys, find, captures.tensor)
        trainable = [k for k, n in objects.variables.items() if objects.is_trainable(n)]
        if not objects.nodes:
            nodes = {x: x for x in models.node_variables(self._meta_graph.graph_def)}
            handles = LazyMapping("variable", nodes.keys, nodes.get, graph.tensor)
            trainable = [*variable_defs(self._meta_graph, "trainable_variables")]
        self.variables = Variables(session, handles)
        self.variables.trainable = trainable

    def restore_without_saver(self) -> None:
        """Restore the variables of a model exported with `experimental_skip_saver`."""
        objects = self._objects
        checkpoint = read_checkpoint(self._source.file)
        for key in checkpoint:
            if (node_id := objects.find_by_checkpoint_key(key)) is None:
                self._other_entries[key] = checkpoint[key]
            elif objects.kind(node_id) == "variable":
                self._variable_keys[key] = objects.paths[node_id]
            else:
                raise UnimplementedError(
                    f"{objects.paths[node_id]} has state, but the model has no saver "
                    "to restore it: export it without experimental_skip_saver"
                )
        self._captures.create_variables(objects.variables.values())
        arrays = {path: checkpoint[key] for key, path in self._variable_keys.items()}
        self.variables.update(arrays)

    def save(self, path: Path, assets: Mapping[Path, int]) -> None:
        """Write the model, if its assets still have the checksums that it loaded."""
        self._session.connection.live()
        if not self._objects.nodes:  # For TF2, see `_require_same_tables`.
            require_saved_state(self._session, self._meta_graph)
        with staged_model(path) as folder:
            file = path / self._source.file.name
            is_same_model = file.is_file() and file.read_bytes() == self._source.data
            self._write_graph(folder, is_same_model)
            self._require_same_assets(assets)
            self._copy_extras(folder, path.resolve())
            self._write_state(folder / CHECKPOINT)
            self._require_same_tables(folder)
            if is_same_model:
                _keep_other_entries(path / CHECKPOINT, folder / CHECKPOINT)

    def _require_same_tables(self, draft: Path) -> None:
        """Raise unless loading the draft would give each table its present entries."""
        if not (tables := unsaved_tables(self._session.graph, self._meta_graph)):
            return
        meta_graph, assets = deepcopy(self._meta_graph), self._source.file.parent
        with restore(meta_graph, self._object_nodes, draft, None, assets) as new:
            for table in tables:
                if table_contents(new, table) != table_contents(self._session, table):
                    raise UnimplementedError(
                        f"the model's saver leaves out the changes to {table.name!r}"
                    )

    def _write_graph(self, folder: Path, keeps_other_graphs: bool) -> None:
        if keeps_other_graphs or len(self._model.meta_graphs) == 1:
            (folder / self._source.file.name).write_bytes(self._source.data)
        else:  # The other graphs may need variables that this one did not load.
            single = protos.new("SavedModel", saved_model_schema_version=1)
            single.meta_graphs.append(self._meta_graph)
            (folder / MODEL_FILES[0]).write_bytes(single.SerializeToString())

    def _require_same_assets(self, assets: Mapping[Path, int]) -> None:
        origin, problem = self._source.file.parent, "cannot save the model: its asset"
        for asset in models.asset_defs(self._meta_graph):
            if not (file := origin / "assets" / asset.filename).exists():
                raise NotFoundError(f"{problem} {file} is gone")
        present = asset_checksums(self._meta_graph, origin)
        if changed := dict(assets.items() ^ present.items()):
            raise NotFoundError(
                f"{problem} {min(changed)} is not the one that was loaded"
            )

    def _copy_extras(self, folder: Path, target: Path) -> None:
        origin = self._source.file.parent
        for extra in filter(Path.exists, map(origin.joinpath, EXTRAS)):
            if origin == target and extra.is_dir():
                continue  # It stays as it is, like any folder that was there.
            copy = shutil.copytree if extra.is_dir() else shutil.copyfile
            copy(extra, folder / extra.name)

    def _write_state(self, prefix: Path) -> None:
        saver = self._meta_graph.saver_def
        if source_node(saver.save_tensor_name) in self._session.graph:
            feeds = {saver.filename_tensor_name: bytes(prefix)}
            self._session.run(saver.save_tensor_name, feeds)
        elif self._other_entries:
            state = {k: self.variables[p] for k, p in self._variable_keys.items()}
            write_checkpoint(prefix, self._other_entries | state)
        elif variables := variable_defs(self._meta_graph, "variables"):
            if any(x.HasField("save_slice_info_def") for x in variables.values()):
                raise UnimplementedError("cannot save partitions without a saver")
            write_checkpoint(prefix, {name: self.variables[name] for name in variables})


def _keep_other_entries(old: Path, new: Path) -> None:
    """Add to a new checkpoint what only the old one has, such as another graph's."""
    before, after = (
        Checkpoint(found.path) if (found := checkpoint_at(x)) else {}
        for x in (old, new)
    )
    if missing := [key for key in before if key not in after]:
        write_checkpoint(new, {**after, **{key: before[key] for key in missing}})
