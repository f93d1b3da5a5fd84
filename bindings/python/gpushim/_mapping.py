"""Maps an array's memory as a NumPy array.

NumPy cannot take a view back, so one may still exist when the mapping has ended. Its memory must stay valid.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _transfers
from ._errors import Error
from ._handles import constant_named
from ._memory import describe, is_read_only, layout_of, span_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._arrays import Array
    from ._queues import Queue


class _MappedBytes:
    """The base of a mapping's views. It keeps the array, and so the memory, alive for as long as any of them."""

    def __init__(self, array: Array, address: int, is_writable: bool) -> None:
        self.array = array
        shape = (span_of(layout_of(array))[1] * array.itemsize,)
        self.__array_interface__ = {"shape": shape, "typestr": "|u1", "data": (address, not is_writable), "version": 3}


@contextmanager
def _in_place(x: Array, access: int, is_writable: bool, queue: Queue) -> Iterator[NDArray[Any]]:
    address = _core.array_map(queue, x, access)
    try:
        memory = np.asarray(_MappedBytes(x, address, is_writable))
        yield np.ndarray(x.shape, x.dtype, memory.data, x._origin * x.itemsize, x.strides)
    finally:
        _core.array_unmap(queue, x, address)


@contextmanager
def _as_copy(x: Array, is_writable: bool, queue: Queue) -> Iterator[NDArray[Any]]:
    """The library would free its own copy when the mapping ends. This one belongs to NumPy."""
    host = _transfers.read(x, queue=queue)
    try:
        yield host.view()
    finally:
        if is_writable:
            _transfers.write(x, host, queue)


@contextmanager
def mapped(x: Array, access: str, queue: Queue | None) -> Iterator[NDArray[Any]]:
    flags = constant_named(access, _core.ACCESSES, "`access`")
    is_writable = access != "read_only"
    if is_writable and is_read_only(x):
        raise Error(f'{describe(x)} is read-only: map it with "read_only"')
    queue = _transfers.wait_for_queue(x.device, queue)
    # A strided view leaves the bytes between its elements alone, so those must be read too.
    flags |= _core.ACCESSES["read_only"]
    # These are the devices on which gpushim_buffer_map gives the buffer's own memory.
    is_shared = x.device.unified_memory and x.device.backend != "cuda" and x.size > 0
    with _in_place(x, flags, is_writable, queue) if is_shared else _as_copy(x, is_writable, queue) as view:
        view.flags.writeable = is_writable
        try:
            yield view
        finally:
            view.flags.writeable = False  # so that a late write fails instead of being lost
