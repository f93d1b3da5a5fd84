"""Describes strided arrays as the rows and slices of a rectangular copy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._layouts import Axis, IntTuple, merge_axes

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._arrays import Array


class CopyEnd(NamedTuple):
    """A gpushim_copy_end. `place` is an image, an array or the address of host memory."""

    place: object
    origin: IntTuple = (0, 0, 0)
    row_pitch: int = 0
    slice_pitch: int = 0


def address_of(host: NDArray[Any]) -> int:
    return int(host.__array_interface__["data"][0])


def dense_end(x: Array | NDArray[Any]) -> CopyEnd:
    return CopyEnd(address_of(x) if isinstance(x, np.ndarray) else x)


def _pitched_end(x: Array | NDArray[Any], size: IntTuple, row_pitch: int, slice_pitch: int) -> CopyEnd | None:
    """`size` counts bytes, rows and slices. The pitch of an axis of size 1 means nothing, and is replaced."""
    row_bytes, rows, slices = size
    row_pitch = row_pitch if rows > 1 else slice_pitch if slices > 1 else row_bytes
    slice_pitch = slice_pitch if slices > 1 else row_pitch * rows
    # OpenCL and CUDA both need a slice to be a whole number of rows.
    if row_pitch < row_bytes or slice_pitch < row_pitch * rows or slice_pitch % row_pitch != 0:
        return None
    return dense_end(x)._replace(row_pitch=row_pitch, slice_pitch=slice_pitch)


def pixels_end(x: Array | NDArray[Any], size: IntTuple, channels: int) -> CopyEnd | None:
    """The end that holds a region of (width, height, depth) pixels, or None if a row's pixels are not adjacent."""
    longer = (stride for length, stride in zip(x.shape, x.strides, strict=True) if length > 1)
    slice_pitch, row_pitch, pixel, channel = (next(longer) if length > 1 else 0 for length in (*size[::-1], channels))
    if (channels > 1 and channel != x.itemsize) or (size[0] > 1 and pixel != channels * x.itemsize):
        return None
    return _pitched_end(x, (size[0] * channels * x.itemsize, *size[1:]), row_pitch, slice_pitch)


def rectangle_of(to: Array | NDArray[Any], source: Array | NDArray[Any]) -> tuple[CopyEnd, CopyEnd, IntTuple] | None:
    """The ends and the size of one rectangular copy between arrays of one shape and type, if there is such a copy."""
    outer = map(Axis, to.shape, zip(to.strides, source.strides, strict=True))
    axes = merge_axes([*outer, Axis(to.itemsize, (1, 1))])[::-1]
    if not axes or axes[0].strides != (1, 1):
        axes.insert(0, Axis(1, (1, 1)))
    if len(axes) > 3 or to.size == 0:
        return None
    row, rows, slices = (*axes, Axis(1, (0, 0)), Axis(1, (0, 0)))[:3]
    size = row.size, rows.size, slices.size
    first, second = (_pitched_end(x, size, rows.strides[at], slices.strides[at]) for at, x in enumerate((to, source)))
    return None if first is None or second is None else (first, second, size)
