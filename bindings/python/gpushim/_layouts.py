"""Arithmetic on shapes and strides, which touches no memory. Strides and offsets count elements, not bytes."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ._errors import Error

Shape = SupportsIndex | Iterable[SupportsIndex]
IntTuple = tuple[int, ...]


class Layout(NamedTuple):
    shape: IntTuple
    strides: IntTuple
    offset: int = 0  # of its first element, relative to the first element of the parent array


class Axis(NamedTuple):
    """One axis that several arrays are walked along together. It has a stride for each array."""

    size: int
    strides: IntTuple


def sizes_of(shape: Shape) -> IntTuple:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def contiguous_strides(shape: IntTuple) -> IntTuple:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_contiguous(layout: Layout) -> bool:
    pairs = zip(layout.shape, layout.strides, contiguous_strides(layout.shape), strict=True)
    return 0 in layout.shape or all(size == 1 or stride == usual for size, stride, usual in pairs)


# NumPy computes the layout of each view for us, on a proxy array whose elements have no bytes. It applies its usual
# rules to that, and never reads the elements.
_NO_DATA = np.empty(0, np.dtype([]))


def numpy_proxy(layout: Layout) -> Any:
    """A NumPy array with no data, to take views of. Its strides in bytes equal the layout's strides in elements."""
    return as_strided(_NO_DATA, layout.shape, layout.strides)


def layout_of_proxy(proxy: Any) -> Layout:
    offset = proxy.__array_interface__["data"][0] - _NO_DATA.__array_interface__["data"][0]
    return Layout(proxy.shape, proxy.strides, offset)


def common_shape(shapes: Sequence[IntTuple]) -> IntTuple:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise Error(f"the shapes {' and '.join(map(str, shapes))} do not broadcast together") from None


def broadcast_strides(layout: Layout, shape: IntTuple) -> IntTuple:
    """The strides after broadcasting to `shape`. They are 0 along each axis on which the array is repeated."""
    own = tuple(0 if size == 1 else stride for size, stride in zip(layout.shape, layout.strides, strict=True))
    return (0,) * (len(shape) - len(own)) + own


def merge_axes(axes: Iterable[Axis]) -> list[Axis]:
    """Collapses adjacent axes where the strides allow it. The result visits the same elements in the same order."""
    found: list[Axis] = []
    for axis in axes:
        if axis.size == 1:
            continue
        if found and found[-1].strides == tuple(stride * axis.size for stride in axis.strides):
            axis = Axis(found.pop().size * axis.size, axis.strides)
        found.append(axis)
    return found


def element_offsets(axes: Sequence[Axis], arrays: int) -> Iterable[IntTuple]:
    """For each index along these axes, yields the offset of that element in each of the arrays."""
    for index in np.ndindex(*(axis.size for axis in axes)):
        yield tuple(sum(at * axis.strides[one] for at, axis in zip(index, axes, strict=True)) for one in range(arrays))


def reshaped_strides(layout: Layout, shape: IntTuple) -> IntTuple | None:
    """The strides of a view with the new shape, or None if the reshape needs a copy."""
    if is_contiguous(layout):
        return contiguous_strides(shape)
    runs = merge_axes(Axis(size, (stride,)) for size, stride in zip(layout.shape, layout.strides, strict=True))
    # Each run of evenly spaced elements is split into new axes, starting from the innermost. `left` is how much of the
    # current run remains. An axis that would straddle two runs has no single stride.
    strides, left, step = [], 1, 1
    for size in reversed(shape):
        if left == 1 and size > 1:
            left, (step,) = runs.pop()
        if left % size != 0:
            return None
        strides.append(step)
        left, step = left // size, step * size
    return tuple(reversed(strides))
