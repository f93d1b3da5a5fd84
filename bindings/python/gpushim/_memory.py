"""Makes arrays and views, and describes them to the library."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from . import _core
from ._dtypes import element_of, type_of
from ._errors import Error
from ._layouts import IntTuple, Layout, Shape, contiguous_strides, is_contiguous, sizes_of

if TYPE_CHECKING:
    from ._arrays import Array
    from ._devices import Device

    StridedView = tuple[Array, int, IntTuple, IntTuple]


def is_array(value: object) -> TypeGuard[Array]:
    return isinstance(value, _core.ArrayBase)


def require_array(value: object, name: str) -> None:
    if not is_array(value):
        raise TypeError(
            f"`{name}` must be a gpushim.Array, not {type(value).__name__}: give it to device.array() first"
        )


def describe(x: Array) -> str:
    """Describes an array for an error message. Unlike repr(), it does not wait for the device."""
    return f"<gpushim.Array {x.shape} of {x.dtype} on {x.device.id}>"


def bytes_of(shape: IntTuple, dtype: np.dtype[Any]) -> int:
    if dtype.hasobject or dtype.kind in "SU" or dtype.itemsize == 0:
        raise Error(f"a device holds only plain data, not {dtype}")
    if any(size < 0 for size in shape):
        raise Error(f"the shape {shape} has a negative size")
    return math.prod(shape) * dtype.itemsize


def is_read_only(x: Array) -> bool:
    return bool(x._element & _core.ELEMENT_READ_ONLY)


def array_of(buffer: _core.Object, device: Device, layout: Layout, dtype: np.dtype[Any], *, read_only: bool) -> Array:
    """Wraps a buffer as an array. `layout.offset` is the position of the first element in the buffer."""
    strides = None if is_contiguous(layout) else layout.strides
    element = element_of(dtype, layout.shape[-1:] == (3,)) | (_core.ELEMENT_READ_ONLY if read_only else 0)
    size = math.prod(layout.shape)
    return _core.new_array(buffer, device, layout.shape, dtype, strides, layout.offset, size, type_of(dtype), element)


def contiguous_array_of(buffer: _core.Object, device: Device, shape: IntTuple, dtype: np.dtype[Any]) -> Array:
    element = element_of(dtype, shape[-1:] == (3,))
    return _core.new_array(buffer, device, shape, dtype, None, 0, math.prod(shape), type_of(dtype), element)


def allocate(device: Device, shape: Shape, dtype: np.dtype[Any]) -> Array:
    numbers = _core.allocate_numbers(device, shape, dtype, type_of(dtype), dtype.itemsize)
    if numbers is not None:
        return numbers
    sizes = sizes_of(shape) + dtype.shape  # a type such as "(4,)f4" adds axes
    dtype = dtype.base
    return contiguous_array_of(_core.buffer_create(device, bytes_of(sizes, dtype), 0), device, sizes, dtype)


def layout_of(x: Array) -> Layout:
    return Layout(x.shape, contiguous_strides(x.shape) if x._strides is None else x._strides)


def span_of(layout: Layout) -> tuple[int, int]:
    """How many elements a negative stride puts before the first, and how many lie from the lowest to the highest."""
    if 0 in layout.shape:
        return 0, 0
    reaches = [(size - 1) * stride for size, stride in zip(layout.shape, layout.strides, strict=True)]
    before, after = -sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
    return before, before + 1 + after


def view(x: Array, layout: Layout, dtype: np.dtype[Any] | None = None) -> Array:
    """A view of the array's memory. If `dtype` is given, the layout counts elements of that type."""
    dtype = x.dtype if dtype is None else dtype
    if 0 in layout.shape:
        return contiguous_array_of(_core.array_buffer_view(x, 0, 0), x.device, layout.shape, dtype)
    before, count = span_of(layout)
    start = x._origin * x.dtype.itemsize + (layout.offset - before) * dtype.itemsize
    buffer = _core.array_buffer_view(x, start, count * dtype.itemsize)
    return array_of(buffer, x.device, Layout(layout.shape, layout.strides, before), dtype, read_only=is_read_only(x))


def require_numbers(x: Array) -> None:
    if x._type == _core.TYPES["unknown"]:
        raise Error(f"arithmetic takes bool, integers and floats, not {describe(x)}: use a kernel, or call numpy()")


def strided_view_of(x: Array) -> StridedView:
    """Describes a whole array of up to 2 axes to the library."""
    require_numbers(x)
    if len(x.shape) > 2:
        raise Error(f"expected a vector or a matrix, not {describe(x)}")
    return x, 0, x.shape, layout_of(x).strides
