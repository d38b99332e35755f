"""Loading SavedModels and calling their signatures."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NoReturn, Self

from .._c.ownership import Handle
from .._c.sessions import load_session
from .._core.config import Config, encode_config
from .._graph.graph import Graph, backend_of
from .._graph.importing import require_ops
from .._graph.session import Session
from .._graph.steps import Step
from .._values.host import Value
from ..errors import (
    ArgumentTypeError,
    Error,
    NameNotFoundError,
    NotFoundError,
    UnimplementedError,
)
from ..protos import Message, values
from ..protos.graphs import function_bodies
from ..protos.models import TensorSpec, read_saved_model, signature_defs, tensor_specs


class Signature(Handle):
    """A model's entry point. Called with arrays by keyword, it gives a dict of them."""

    def __init__(self, key: str, definition: Message, session: Session) -> None:
        self.key = key
        self.inputs = tensor_specs(definition.inputs)
        self.outputs = tensor_specs(definition.outputs)
        self._defaults = {k: values.tensor(v) for k, v in definition.defaults.items()}
        self._session = session

    def __call__(self, /, **arrays: object) -> dict[str, Value]:
        if self._defaults:
            arrays = self._defaults | arrays
        if arrays.keys() != self.inputs.keys():
            raise ArgumentTypeError(
                f"{self.key} takes ({_describe(self.inputs)}), "
                f"but was given ({', '.join(arrays)})"
            )
        feeds = [arrays[key] for key in self.inputs]
        session = self._session.live()
        results = self._step.run(session, feeds)
        return dict(zip(self.outputs, results))

    @cached_property
    def _step(self) -> Step:
        for key, spec in (*self.inputs.items(), *self.outputs.items()):
            if not spec.name:
                raise UnimplementedError(
                    f"{self.key}: {key} is sparse or composite; feed or fetch its "
                    "component tensors through the model's session"
                )
        return Step(
            self._session.graph,
            [spec.name for spec in self.outputs.values()],
            [spec.name for spec in self.inputs.values()],
            labels=[f"{self.key}: {key}" for key in self.inputs],
        )

    def __repr__(self) -> str:
        inputs, outputs = _describe(self.inputs), _describe(self.outputs)
        return f"<Signature {self.key}({inputs}) -> ({outputs})>"


class _Signatures(dict[str, Signature]):
    def __missing__(self, key: str) -> NoReturn:
        raise NameNotFoundError(f"the model has no signature {key!r}; it has {[*self]}")


class SavedModel(Handle):
    """A loaded model, with its variables, assets and tables restored."""

    def __init__(self, session: Session, meta_graph: Message) -> None:
        self.session = session
        self.graph = session.graph
        self.signatures: Mapping[str, Signature] = _Signatures(
            (key, Signature(key, definition, session))
            for key, definition in signature_defs(meta_graph).items()
        )

    def close(self) -> None:
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<SavedModel with signatures {[*self.signatures]}>"


def load_saved_model(
    path: str | os.PathLike[str],
    tags: Sequence[str] = ("serve",),
    *,
    config: Config | bytes | None = None,
) -> SavedModel:
    """Load the graph with exactly these tags. A model is code: it must be trusted."""
    wanted = {tags} if isinstance(tags, str) else set(tags)
    meta_graph = _select(read_saved_model(Path(path)), wanted, path)
    encoded, graph = encode_config(config, place_pruned_graph=False), Graph()
    store = backend_of(graph).owner
    try:
        require_ops(meta_graph.graph_def)
        session = load_session(store, encoded, os.fsencode(path), wanted)
    except Error as error:
        raise error.within(f"cannot load {path}") from None
    store.imported.update(function_bodies(meta_graph.graph_def))
    return SavedModel(Session.around(graph, session), meta_graph)


def _select(model: Message, tags: set[str], path: object) -> Message:
    for meta_graph in model.meta_graphs:
        if set(meta_graph.meta_info_def.tags) == tags:
            return meta_graph
    choices = " or ".join(str(sorted(m.meta_info_def.tags)) for m in model.meta_graphs)
    raise NotFoundError(f"{path} has no graph tagged {sorted(tags)}; use {choices}")


def _describe(specs: Mapping[str, TensorSpec]) -> str:
    return ", ".join(f"{key}: {spec}" for key, spec in specs.items())
