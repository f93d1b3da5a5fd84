"""Uploads, downloads, copies and fills. They move raw bytes, so they work for any plain dtype and any view."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _strided_loops
from ._dtypes import bfloat16, type_of
from ._errors import Error
from ._handles import require
from ._layouts import Layout
from ._memory import allocate, describe, layout_of, require_array, view
from ._queues import Queue
from ._rectangles import address_of, rectangle_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ._arrays import Array
    from ._devices import Device
    from ._images import ImageRegion

# For each gpushim_type of number. These convert a Python number about a microsecond sooner than NumPy does.
_STRUCTS = {type_of(np.dtype(code)): struct.Struct(code) for code in "bhiqBHIQefd"}
# A rectangular copy has a cost for each row. For rows of fewer bytes, a kernel packs them and one plain copy follows.
_SHORTEST_COPIED_ROW = 256


def wait_for_queue(device: Device, queue: Queue | None = None) -> Queue:
    """Waits for the queue, and returns it. A blocking copy would wait too, but Ctrl-C could not interrupt it."""
    queue = device.queue if queue is None else queue
    require(queue, Queue, "queue")
    queue.wait()
    return queue


def _as_words(x: Array) -> Array:
    """Views each element as a row of unsigned integers, so that the library can copy a type that it does not know."""
    word = np.dtype(f"u{math.gcd(x.dtype.alignment, x.dtype.itemsize, 8)}")
    count = x.dtype.itemsize // word.itemsize
    return view(x, Layout((*x.shape, count), (*(count * stride for stride in layout_of(x).strides), 1)), word)


def _if_queue_of(device: Device, queue: Queue | None) -> Queue | None:
    """The queue if it belongs to the device, and otherwise None, which means the default queue."""
    return queue if queue and _core.device_of(queue) is device else None


def copy_into(out: Array, source: Array, queue: Queue | None = None, *, is_new: bool = False) -> Array:
    """Copies between arrays of one dtype, and broadcasts the source. `is_new` says that they cannot overlap."""
    if out.shape == source.shape and out._strides is None and source._strides is None:
        _core.buffer_copy(queue, out, 0, source, 0, out.nbytes)
    elif out.device is source.device:
        _strided_loops.run(_strided_loops.COPY, _as_words(out), [_as_words(source)], queue, is_new=is_new)
    else:
        # Only contiguous memory can cross devices. So pack the source, move it, and then unpack it.
        out_queue, source_queue = _if_queue_of(out.device, queue), _if_queue_of(source.device, queue)
        moved = copy_into(allocate(out.device, source.shape, out.dtype), contiguous(source, source_queue), queue)
        copy_into(out, moved, out_queue, is_new=True)
    return out


def copy_of(x: Array, device: Device | None = None, queue: Queue | None = None) -> Array:
    return copy_into(allocate(device or x.device, x.shape, x.dtype), x, queue, is_new=True)


def contiguous(x: Array, queue: Queue | None = None) -> Array:
    return x if x._strides is None else copy_of(x, queue=queue)


def require_like(x: Array, source: Array) -> None:
    require_array(source, "source")
    if (source.shape, source.dtype) != (x.shape, x.dtype):
        raise Error(f"{describe(source)} and {describe(x)} differ in shape or type")


def refuse_float_as_bfloat16(dtype: DTypeLike | None, values: Any) -> None:
    """NumPy would truncate a float to an integer, and store that as the bfloat16's raw bits."""
    if dtype is not None and np.dtype(dtype) == bfloat16 and np.asarray(values).dtype.kind == "f":
        raise Error("NumPy cannot convert a float to bfloat16: give its bits as an integer, or use PyTorch's tensor")


def _try_rectangle(device: Device, to: Array | NDArray[Any], source: Array | NDArray[Any], queue: Queue | None) -> bool:
    """Copies between a strided view and the host with no staging on the device, if that suits the view's layout."""
    rectangle = rectangle_of(to, source)
    if rectangle is None or rectangle[2][0] < _SHORTEST_COPIED_ROW:
        return False
    _core.copy_region(wait_for_queue(device, queue), *rectangle)
    return True


def cast_like(given: NDArray[Any], x: Array | ImageRegion, description: Callable[[], str]) -> NDArray[Any]:
    """The values as a contiguous array of the type of `x`, whose shape they must have."""
    are_integers = given.dtype.kind in "iu" and x.dtype.kind in "iu"
    is_like = given.shape == x.shape and (are_integers or np.can_cast(given.dtype, x.dtype, "same_kind"))
    host = np.ascontiguousarray(given, x.dtype) if is_like else None
    # Any integers may be converted, provided that no value changes.
    if host is None or (are_integers and given.dtype != x.dtype and not np.array_equal(host.ravel(), given.ravel())):
        raise Error(f"values {given.shape} of {given.dtype} do not fit {description()}")
    return host


def write(x: Array, values: ArrayLike, queue: Queue | None = None) -> Array:
    host = cast_like(np.asarray(values), x, lambda: describe(x))
    if x._strides is not None and _try_rectangle(x.device, x, host, queue):
        return x
    dense = x if x._strides is None else allocate(x.device, x.shape, x.dtype)
    _core.buffer_write(wait_for_queue(x.device, queue), dense, address_of(host))
    if dense is not x:
        copy_into(x, dense, queue, is_new=True)
        wait_for_queue(x.device, queue)  # so that work on any queue sees it, as for a contiguous array
    return x


def read(x: Array, out: NDArray[Any] | None = None, queue: Queue | None = None) -> NDArray[Any]:
    host = np.empty(x.shape, x.dtype) if out is None else out
    if (host.shape, host.dtype) != (x.shape, x.dtype) or not (host.flags.c_contiguous and host.flags.writeable):
        raise Error(f"`out` must be writable, contiguous and like {describe(x)}, and is {host.shape} of {host.dtype}")
    if x._strides is not None and _try_rectangle(x.device, host, x, queue):
        return host
    dense = contiguous(x, queue)
    _core.buffer_read(wait_for_queue(x.device, queue), dense, address_of(host))
    return host


def read_only_copy(x: Array) -> NDArray[Any]:
    """A host copy, for where NumPy would return a view. It is read-only, so a write fails instead of being lost."""
    host = read(x)
    host.flags.writeable = False
    return host


def upload(device: Device, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    refuse_float_as_bfloat16(dtype, values)
    host = np.asarray(values, dtype)
    if dtype is None and host.dtype == np.float64 and not hasattr(values, "dtype"):
        host = host.astype(device.real, copy=False)
    return write(allocate(device, host.shape, host.dtype.newbyteorder("=")), host)


def pattern_of(x: Array, value: Any) -> bytes:
    """The bytes of `value` as one element of the array, for a fill."""
    if type(value) in (int, float) and x._type in _STRUCTS:
        try:
            return _STRUCTS[x._type].pack(value)
        except (struct.error, OverflowError):
            pass  # NumPy decides, below
    refuse_float_as_bfloat16(x.dtype, value)
    given = np.array(value)
    is_convertible = given.dtype.kind not in ("OSU" if x.dtype.kind == "c" else "OSUc")
    element = given.astype(x.dtype) if is_convertible else None
    if element is None or element.ndim > 0 or (x.dtype.kind in "biu" and element.item() != value):
        raise Error(f"{value!r} is not a valid element of {describe(x)}")
    return element.tobytes()


def fill(x: Array, pattern: bytes, queue: Queue | None = None) -> Array:
    # The library fills only contiguous memory. For a strided view, fill one element and broadcast it.
    dense = x if x._strides is None else allocate(x.device, (), x.dtype)
    _core.buffer_fill(queue, dense, 0, dense.nbytes, pattern, len(pattern))
    return x if dense is x else copy_into(x, dense, queue, is_new=True)
