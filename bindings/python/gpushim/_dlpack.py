"""DLPack's numbers for devices and data types."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._dtypes import bfloat16

if TYPE_CHECKING:
    from ._devices import Device

# The newest version that gpushim asks a producer for. Later ones of 1.x only add data types.
MAX_VERSION = (1, 1)
# DLDeviceType. A device's property dlpack_device_type is one of these, or 0 if its memory cannot be shared.
NOT_SHAREABLE, CPU, CUDA, _CUDA_HOST, _CUDA_MANAGED = 0, 1, 2, 3, 13
# DLDataTypeCode for each NumPy kind.
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_BFLOAT16 = (4, 16, 1)

Location = tuple[int, int]  # a DLDevice: its type and its index
DataType = tuple[int, int, int]  # a DLDataType: its code, bits and lanes


@cache
def location_of(device: Device) -> Location:
    device_type = device.dlpack_device_type
    _, _, index = device.id.partition(":")
    return device_type, 0 if device_type == CPU else int(index or 0)


def has_cuda_memory(device: Device) -> bool:
    return location_of(device)[0] == CUDA


def device_at(location: Location, preferred: Device | None) -> Device | None:
    """The device that holds such memory, or None. Several may address the same memory, so `preferred` comes first."""
    device_type, index = location
    if device_type in (CUDA, _CUDA_MANAGED):
        location, selector = (CUDA, index), f"cuda:{index}"
    elif device_type in (CPU, _CUDA_HOST):
        location, selector = (CPU, 0), "host"
    else:
        return None
    return preferred if preferred is not None and location_of(preferred) == location else _core.device_select(selector)


def data_type_of(dtype: np.dtype[Any]) -> DataType | None:
    if dtype == bfloat16:
        return _BFLOAT16
    return (_TYPE_CODES[dtype.kind], 8 * dtype.itemsize, 1) if dtype.kind in _TYPE_CODES and dtype.isnative else None


def dtype_of(data_type: DataType) -> np.dtype[Any]:
    """A type that NumPy lacks becomes raw bytes of the same size."""
    code, bits, lanes = data_type
    if data_type == _BFLOAT16:
        return bfloat16
    kind = next((kind for kind, known in _TYPE_CODES.items() if known == code and lanes == 1), "V")
    is_complex_half = (kind, bits) == ("c", 32)
    return np.dtype(f"{'V' if is_complex_half else kind}{bits * lanes // 8}")
