"""The devices of a session or an eager context."""

from typing import NamedTuple

from .api import CData, lib, text
from .calls import checked
from .ownership import deleter, own


class Device(NamedTuple):
    """A device on which ops can run."""

    name: str
    """Its full name, such as "/job:localhost/replica:0/task:0/device:CPU:0"."""
    type: str
    """Its kind, such as "CPU"."""
    memory_bytes: int
    """The memory that TensorFlow may use on it."""


def list_devices(function: CData, runner: CData) -> list[Device]:
    devices = checked(own, function, deleter(lib.TF_DeleteDeviceList), runner)
    return [
        Device(
            text(checked(lib.TF_DeviceListName, devices, index)),
            text(checked(lib.TF_DeviceListType, devices, index)),
            checked(lib.TF_DeviceListMemoryBytes, devices, index),
        )
        for index in range(lib.TF_DeviceListCount(devices))
    ]
