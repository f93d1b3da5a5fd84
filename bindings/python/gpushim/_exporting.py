"""Shares an array's memory with other libraries, through DLPack and __cuda_array_interface__."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core, _dlpack, _streams
from ._errors import Error
from ._memory import describe, is_read_only, layout_of
from ._transfers import copy_of

if TYPE_CHECKING:
    from ._arrays import Array
    from ._devices import Device


def dlpack_device(array: Array) -> _dlpack.Location:
    found = _dlpack.location_of(array.device)
    if found[0] == _dlpack.NOT_SHAREABLE:
        raise BufferError(f"{describe(array)} has no address to share: call numpy()")
    return found


def _destination(array: Array, dl_device: _dlpack.Location | None) -> Device:
    location = dlpack_device(array) if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
    try:
        device = _dlpack.device_at(location, array.device)
    except Error as error:
        raise BufferError(f"{describe(array)} cannot go to the DLPack device {location}: {error}") from None
    if device is None or _dlpack.location_of(device) != location:
        raise BufferError(f"{describe(array)} cannot go to the DLPack device {location}, only to CUDA or CPU memory")
    return device


def _make_consumer_wait(device: Device, stream: int | None) -> None:
    consumer = _streams.wrap(device, stream or _streams.LEGACY_STREAM) if _dlpack.has_cuda_memory(device) else None
    try:
        _streams.make_wait([consumer], device.queue)
    except Error as error:
        if error.status != "unsupported":
            raise
        device.queue.wait()  # the consumer's stream is being captured, so it cannot wait for an event


def dlpack(
    array: Array,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: _dlpack.Location | None = None,
    copy: bool | None = None,
) -> object:
    """Returns a DLPack capsule. The consumer's stream waits for the work that is on the default queue so far."""
    device, data_type = _destination(array, dl_device), _dlpack.data_type_of(array.dtype)
    if data_type is None:
        raise BufferError(f"DLPack has no type for {describe(array)}")
    if copy is False and device is not array.device:
        raise BufferError(f"{describe(array)} cannot go to {device.id} without a copy")
    is_copied = bool(copy) or device is not array.device
    if is_copied:
        array = copy_of(array, device)

    is_versioned = max_version is not None and max_version[0] >= 1
    if is_read_only(array) and not is_versioned:
        raise BufferError(f"{describe(array)} is read-only, which DLPack can say only from version 1: call copy()")
    strides = layout_of(array).strides
    if min(strides, default=0) < 0:
        raise BufferError(f"{describe(array)} has a negative stride, which not every consumer supports: call copy()")
    if stream != _streams.NO_SYNCHRONIZATION:
        _make_consumer_wait(device, stream)
    elif is_copied:
        device.queue.wait()  # the consumer knows nothing of the copy, so it cannot wait for it
    location = _dlpack.location_of(device)
    return _core.export_dlpack(array, _core.native_get(array), location, data_type, strides, is_versioned, is_copied)


def cuda_array_interface(array: Array) -> dict[str, Any]:
    """Waits for the default queue, since not every consumer synchronizes with the interface's `stream`."""
    if not _dlpack.has_cuda_memory(array.device):
        raise AttributeError(f"{describe(array)} is not CUDA memory")
    array.device.queue.wait()
    fields = {"shape": array.shape, "typestr": array.dtype.str, "descr": array.dtype.descr}
    address = _core.native_get(array) + array._origin * array.itemsize
    strides = None if array._strides is None else array.strides
    return {**fields, "data": (address, is_read_only(array)), "strides": strides, "version": 3}
