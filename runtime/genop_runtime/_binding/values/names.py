"""The syntax of node, tensor and device names.

TensorFlow accepts a malformed name when a node is built, then fails every later run.
"""

import re

from ..base.errors import ArgumentTypeError, InvalidArgumentError

_NODE = re.compile(r"[A-Za-z0-9.][\w./-]*(>[A-Za-z0-9.][\w./-]*)*", re.ASCII)
_TENSOR = re.compile(r"([^:\0]*)(?::([0-9]{1,9}))?")
_NUMBER = r"(?:\*|[0-9]{1,9})"
_DEVICE = re.compile(
    rf"(?:/job:(?:\*|[A-Za-z]\w*)|/(?:replica|task|cpu|CPU|gpu|GPU):{_NUMBER}"
    rf"|/device:(?:\*|[A-Za-z]\w*)(?::{_NUMBER})?)*",
    re.ASCII,
)
_SHORT_DEVICE = re.compile(rf"[A-Za-z][A-Za-z_]*:{_NUMBER}")
_HOST = re.compile(r"(/job:localhost|/(replica|task|cpu|CPU|device:CPU):[0*])*")


def node_name(name: object) -> str:
    if not _NODE.fullmatch(checked := _text(name)):
        raise InvalidArgumentError(
            f"{name!r} is not a valid name: use ASCII letters, digits and . _ - /, "
            "starting with a letter, a digit or a dot"
        )
    return checked


def split_tensor_name(name: object) -> tuple[str, int]:
    """Split `"op:1"` into `("op", 1)`. A bare op name means its first output."""
    if not (match := _TENSOR.fullmatch(_text(name))):
        raise InvalidArgumentError(f"{name!r} is not a tensor name such as 'op:0'")
    return match[1], int(match[2] or 0)


def device_name(name: object) -> str:
    """Validate a device's name, and expand a short one such as `"GPU:0"`."""
    if _SHORT_DEVICE.fullmatch(checked := _text(name)):
        return f"/device:{checked.upper()}"
    if not _DEVICE.fullmatch(checked):
        raise InvalidArgumentError(
            f"{name!r} is not a device name such as '/device:CPU:0' or "
            "'/job:worker/task:1'"
        )
    return checked


def is_default_cpu(device: str) -> bool:
    """Whether a device's name is empty, or means this process's first CPU."""
    return bool(_HOST.fullmatch(device))


def _text(name: object) -> str:
    if not isinstance(name, str):
        raise ArgumentTypeError(f"a name must be a str, not {name!r}")
    return name
