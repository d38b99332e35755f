"""A SavedModel's entry points: its signatures and its saved functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

from genop_runtime._toolkit.formats.meta_graphs import (
    SignatureSpec,
    select_graph,
    signature_specs,
)
from genop_runtime._toolkit.formats.traces import FunctionSpec

from ..messages import GenopError, count
from .model_files import function_specs, read_saved_model


@dataclass(frozen=True)
class EntryPoints:
    signatures: Mapping[str, SignatureSpec]
    functions: Mapping[str, FunctionSpec]

    @classmethod
    def read(cls, path: Path, tags: Sequence[str] | None) -> Self:
        meta_graph = select_graph(read_saved_model(path), tags, path)
        functions = sorted(function_specs(meta_graph).items())
        return cls(signature_specs(meta_graph), dict(functions))

    def selected(self, include: Sequence[str], exclude: Sequence[str]) -> Self:
        """Return the entry points whose keys or paths pass these globs."""
        keys = [*self.signatures, *self.functions]
        for glob in include:
            if not any(fnmatchcase(key, glob) for key in keys):
                raise GenopError(f"--include {glob} matches no signature or function")

        def passes(key: str) -> bool:
            is_included = not include or any(fnmatchcase(key, x) for x in include)
            return is_included and not any(fnmatchcase(key, x) for x in exclude)

        return replace(
            self,
            signatures={k: x for k, x in self.signatures.items() if passes(k)},
            functions={k: x for k, x in self.functions.items() if passes(k)},
        )

    @property
    def summary(self) -> str:
        signatures = count(len(self.signatures), "signature")
        return f"{signatures} and {count(len(self.functions), 'function')}"
