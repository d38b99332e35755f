"""Reading what a SavedModel says of itself, without the library."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from .. import dtypes
from .._values.shapes import Shape
from ..errors import Error, InvalidArgumentError, NotFoundError
from . import Message, new, parse, values


class TensorSpec(NamedTuple):
    """An input or an output of a signature."""

    name: str
    """The graph's tensor; empty for a sparse or composite value."""
    dtype: dtypes.DType | None
    shape: Shape | None

    def __str__(self) -> str:
        return f"{self.dtype}{'' if self.shape is None else list(self.shape)}"


def read_saved_model(folder: Path) -> Message:
    binary, text = folder / "saved_model.pb", folder / "saved_model.pbtxt"
    if not (path := next(filter(Path.is_file, (binary, text)), None)):
        raise NotFoundError(f"{folder} is not a SavedModel: it has no {binary.name}")
    try:
        data = path.read_bytes()
        model = parse("SavedModel", data) if path is binary else _parse_text(data)
    except OSError as error:
        raise NotFoundError(f"{path}: {error.strerror}") from None
    except Error as error:
        raise error.within(str(path)) from None
    if not model.meta_graphs:
        raise InvalidArgumentError(f"{path} holds no graph")
    return model


def _parse_text(data: bytes) -> Message:
    from google.protobuf import text_format

    try:
        text = data.decode("utf-8-sig")
        return text_format.Parse(text, new("SavedModel"), allow_unknown_field=True)
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise InvalidArgumentError(str(error)) from None


def signature_defs(meta_graph: Message) -> dict[str, Message]:
    """The signatures meant for callers, by key."""
    signatures = sorted(meta_graph.signature_def.items())
    return {k: v for k, v in signatures if not k.startswith("__saved_model_")}


def tensor_specs(infos: Mapping[str, Message]) -> dict[str, TensorSpec]:
    return {
        key: TensorSpec(
            info.name,
            dtypes.from_code(info.dtype) if info.dtype else None,
            values.shape(info.tensor_shape) if info.HasField("tensor_shape") else None,
        )
        for key, info in sorted(infos.items())
    }
