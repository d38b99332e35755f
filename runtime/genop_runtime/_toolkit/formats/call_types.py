"""The inputs and outputs of a signature or trace, as text stored in a client."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from .specs import Structure, as_dict, is_nest, show

_TENSOR = re.compile(r"((?:ragged |sparse )?\w+)(?:\[([\w, ]*)\])?")


class CallTypes(NamedTuple):
    """The type of each leaf by its path: `{"x[0]": "float32[None]", "b": "True"}`."""

    inputs: Mapping[str, str]
    outputs: Mapping[str, str]

    @staticmethod
    def of(
        inputs: Mapping[str, Structure], outputs: Mapping[str, Structure]
    ) -> "CallTypes":
        return CallTypes(dict(_leaves_by_path(inputs)), dict(_leaves_by_path(outputs)))

    def unmet_by(self, other: "CallTypes", optional: Collection[str]) -> Iterator[str]:
        """Yield each reason why a caller written for these types cannot use `other`.

        Args:
            optional: The inputs of `other` that have defaults.
        """
        for side, before, after in zip(("input", "output"), self, other, strict=True):
            for key, old in before.items():
                if (new := after.get(key)) is None:
                    yield f"{side} {key} ({old}) is gone"
                elif not _is_supertype(
                    *((new, old) if side == "input" else (old, new))
                ):
                    yield f"{side} {key} was {old} and is now {new}"
            for key, new in after.items():
                if key not in before and (side == "output" or key not in optional):
                    yield f"{side} {key} ({new}) is new"


def _leaves_by_path(nests: Mapping[str, Structure]) -> Iterator[tuple[str, str]]:
    for path, nest in nests.items():
        if not (is_nest(nest) and nest):
            yield path, show(nest)
        elif isinstance(fields := as_dict(nest), dict):
            step = "[{!r}]" if fields is nest else ".{}"
            items = {path + step.format(key): x for key, x in fields.items()}
            yield from _leaves_by_path(items)
        else:
            yield from _leaves_by_path({f"{path}[{n}]": x for n, x in enumerate(nest)})


def _is_supertype(wide: str, narrow: str) -> bool:
    """Whether every value that `narrow` describes is one that `wide` does."""
    outer, inner = _TENSOR.fullmatch(wide), _TENSOR.fullmatch(narrow)
    if not (outer and inner and outer[1] == inner[1]):
        return wide == narrow
    if outer[2] is None or inner[2] is None:  # An unknown rank.
        return outer[2] is None
    return bool(re.fullmatch(outer[2].replace("None", r"\w+"), inner[2]))
