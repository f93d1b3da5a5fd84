"""Wraps another library's tensor as an array, through DLPack, __cuda_array_interface__ or NumPy's own interface.

`subject` is always what an error message calls the tensor.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core, _dlpack, _streams
from ._errors import Error
from ._layouts import IntTuple, Layout, contiguous_strides
from ._memory import array_of, bytes_of, span_of
from ._producers import describe_producer, torch_problem
from ._transfers import copy_of

if TYPE_CHECKING:
    from ._arrays import Array
    from ._devices import Device
    from ._queues import Queue


class Borrowed(NamedTuple):
    """Another library's tensor, wrapped as an array."""

    array: Array  # which keeps the tensor alive
    stream: Queue | None  # the owning library's current stream, if that is known


class _Tensor(NamedTuple):
    """What any of the protocols says of a tensor."""

    owner: object  # it keeps the memory alive
    address: int  # of the first element
    shape: IntTuple
    strides: IntTuple | None  # in elements
    dtype: np.dtype[Any]
    is_read_only: bool
    stream: Queue | None


def is_tensor(value: object) -> bool:
    return hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def _cuda_device_holding(address: int, subject: str, preferred: Device | None) -> Device:
    """__cuda_array_interface__ names no device, but only the device that holds an address agrees to wrap it."""
    for device in sorted(_core.device_list("cuda", 0), key=lambda device: device is not preferred):
        try:
            _core.buffer_wrap(device, address, 1 if address else 0, None)
        except Error:
            continue
        return device
    raise Error(f"{subject} is not in the memory of any CUDA device")


def _device_of(tensor: Any, subject: str, preferred: Device | None) -> Device:
    if not hasattr(tensor, "__dlpack__"):
        return _cuda_device_holding(tensor.__cuda_array_interface__["data"][0], subject, preferred)
    try:
        location = tensor.__dlpack_device__()
    except (BufferError, ValueError) as error:
        raise Error(f"{subject} cannot be shared: {error}") from error
    device = _dlpack.device_at(location, preferred)
    if device is None:
        raise Error(f"{subject} has DLPack device type {int(location[0])}, and only CUDA and CPU memory can be shared")
    return device


def _export_capsule(tensor: Any, options: dict[str, int]) -> object:
    try:
        return tensor.__dlpack__(max_version=_dlpack.MAX_VERSION, **options)
    except TypeError:  # this is how DLPack says to find out that a producer is older than version 1
        return tensor.__dlpack__(**options)


def _read_dlpack(tensor: Any, subject: str, device: Device, queue: Queue) -> _Tensor:
    producer = describe_producer(type(tensor))
    stream = None
    options = {}
    if _dlpack.has_cuda_memory(device):
        stream = _streams.wrap(device, producer.stream_handle(_dlpack.location_of(device)[1]))
        # If the owner's stream is known, borrow() synchronizes with it. Otherwise the owner is asked to do that.
        options["stream"] = _core.native_get(queue) if stream is None else _streams.NO_SYNCHRONIZATION
    # PyTorch refuses to export a tensor that autograd is tracking.
    detached = tensor.detach() if getattr(tensor, "requires_grad", False) else tensor
    try:
        owner, address, data_type, shape, strides, is_read_only = _core.import_dlpack(
            _export_capsule(detached, options)
        )
    except (BufferError, TypeError, RuntimeError) as error:
        raise Error(f"{subject} cannot be shared: {error}") from error
    problem = torch_problem(tensor, address) if producer.is_torch else None
    if problem is not None:
        raise Error(f"{subject} {problem}")
    _, bits, lanes = data_type
    if bits * lanes % 8 != 0:
        raise Error(f"{subject} has elements of {bits * lanes} bits: view it as bytes")
    return _Tensor(owner, address, shape, strides, _dlpack.dtype_of(data_type), is_read_only, stream)


def _read_interface(
    tensor: object, interface: dict[str, Any], dtype: np.dtype[Any], subject: str, device: Device
) -> _Tensor:
    """Reads __array_interface__ or __cuda_array_interface__."""
    if interface.get("mask") is not None:
        raise Error(f"{subject} is masked, so it cannot be shared")
    if interface.get("stream") == _streams.PER_THREAD_STREAM:
        raise Error(f"{subject} is on the per-thread stream, which cannot be waited for", "unsupported")
    shape, byte_strides = tuple(interface["shape"]), interface.get("strides")
    bytes_of(shape, dtype)  # refuses what is not plain data
    if byte_strides and any(stride % dtype.itemsize for stride in byte_strides):
        raise Error(f"{subject} has the strides {byte_strides}, which are not multiples of its elements' size")
    strides = tuple(stride // dtype.itemsize for stride in byte_strides) if byte_strides else None
    address, is_read_only = interface["data"]
    return _Tensor(tensor, address, shape, strides, dtype, is_read_only, _streams.wrap(device, interface.get("stream")))


def _read(tensor: Any, subject: str, device: Device, queue: Queue) -> _Tensor:
    # Through DLPack, NumPy exports no records, and before version 2.1 nothing that is read-only.
    if isinstance(tensor, np.ndarray):
        return _read_interface(tensor, tensor.__array_interface__, tensor.dtype, subject, device)
    if hasattr(tensor, "__dlpack__"):
        return _read_dlpack(tensor, subject, device, queue)
    interface = tensor.__cuda_array_interface__
    return _read_interface(tensor, interface, np.dtype(interface["typestr"]), subject, device)


def _wrong_device_error(subject: str, device: Device, kernel_device: Device) -> Error:
    problem = f"{subject} is on {device.id}, and the kernel on {kernel_device.id}"
    if _dlpack.location_of(kernel_device)[0] != _dlpack.NOT_SHAREABLE:
        return Error(f"{problem}: copy it there, as with device.array()")
    has_clang, _, reason, _ = _core.driver_report("clang")
    problem += ", which cannot use another library's memory"
    if has_clang:
        return Error(f'{problem}: load the program with device="{device.id}", or copy it there with device.array()')
    return Error(f"{problem}. To run OpenCL C on {device.id}, gpushim needs clang, which is missing: {reason}")


def borrow(tensor: Any, subject: str, kernel_device: Device | None = None, queue: Queue | None = None) -> Borrowed:
    """Wraps a tensor as an array, and makes the queue's later work wait for what the tensor's owner has queued."""
    if not is_tensor(tensor):
        raise TypeError(
            f"{subject} is a {type(tensor).__name__}, which has neither __dlpack__ nor __cuda_array_interface__"
        )
    device = _device_of(tensor, subject, kernel_device)
    if kernel_device is not None and kernel_device is not device:
        raise _wrong_device_error(subject, device, kernel_device)
    queue = queue or device.queue
    found = _read(tensor, subject, device, queue)
    if found.stream is not None:
        _streams.follow(queue, found.stream, subject)

    strides = found.strides or contiguous_strides(found.shape)
    before, count = span_of(Layout(found.shape, strides))
    itemsize = found.dtype.itemsize
    buffer = _core.buffer_wrap(device, found.address - before * itemsize, count * itemsize, found.owner)
    # A broadcast tensor has one element in many places, so no result could be stored in it.
    is_broadcast = any(size > 1 and stride == 0 for size, stride in zip(found.shape, strides, strict=True))
    layout = Layout(found.shape, strides, before)
    array = array_of(buffer, device, layout, found.dtype, read_only=found.is_read_only or (is_broadcast and count > 0))
    return Borrowed(array, found.stream)


def from_dlpack(tensor: object, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array that shares the memory of a tensor from PyTorch, CuPy, NumPy or another library.

    The device's default queue waits for the work that the other library has queued so far. The array is read-only if
    the tensor is read-only or broadcast. The result is a copy if `copy` is True, or if `device` is another device.
    copy=False refuses that.
    """
    array, stream = borrow(tensor, "the tensor")
    destination = _core.device_select(device) if isinstance(device, str) else device or array.device
    if destination is array.device and not copy:
        return array
    if copy is False:
        raise BufferError(f"the tensor is on {array.device.id}, and cannot go to {destination.id} without a copy")
    copied = copy_of(array, destination)
    _streams.make_wait([stream], array.device.queue)  # so that the owner's next write cannot overtake the copy
    return copied
