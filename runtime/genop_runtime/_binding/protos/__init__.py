"""TensorFlow's protobuf messages, such as `protos.GraphDef`, from genop.proto.

protobuf is imported when a class is first used, so modules that name one in an
annotation need `from __future__ import annotations`. Checkers read `__init__.pyi`.
"""

from contextlib import suppress
from typing import Any

from .messages import graph_message as graph_message
from .messages import message_class
from .messages import new as new
from .messages import parse as parse

Message = Any


def __getattr__(name: str) -> type:
    if name[0].isupper():  # `from . import submodule` asks here first.
        with suppress(KeyError):
            return message_class(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
