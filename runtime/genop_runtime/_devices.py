"""The devices of a session or an eager scope."""

from typing import NamedTuple

from ._capi import CData, checked, lib, owned, text


class Device(NamedTuple):
    name: str
    type: str
    memory_bytes: int


def take_devices(device_list: CData) -> list[Device]:
    """Consume a TF_DeviceList."""
    devices = owned(device_list, lib.TF_DeleteDeviceList)
    return [
        Device(
            text(checked(lib.TF_DeviceListName, devices, index)),
            text(checked(lib.TF_DeviceListType, devices, index)),
            checked(lib.TF_DeviceListMemoryBytes, devices, index),
        )
        for index in range(lib.TF_DeviceListCount(devices))
    ]
