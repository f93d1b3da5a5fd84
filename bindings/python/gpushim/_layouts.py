"""Shapes and strides, with no memory behind them. Strides count elements."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ._errors import Error

Shape = SupportsIndex | Iterable[SupportsIndex]
Numbers = tuple[int, ...]


class Layout(NamedTuple):
    shape: Numbers
    strides: Numbers
    first: int = 0  # the place of its first element, from that of the array that it was made of


class Axis(NamedTuple):
    """One axis of several arrays."""

    size: int
    strides: Numbers


def sizes_of(shape: Shape) -> Numbers:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def contiguous_strides(shape: Numbers) -> Numbers:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_contiguous(layout: Layout) -> bool:
    pairs = zip(layout.shape, layout.strides, contiguous_strides(layout.shape), strict=True)
    return 0 in layout.shape or all(size == 1 or stride == usual for size, stride, usual in pairs)


# NumPy works out a view of elements that have no bytes as it does any other, and never reads them.
_NOTHING = np.empty(0, np.dtype([]))


def model_of(layout: Layout) -> Any:
    """An array of NumPy's to take views of, whose strides in bytes are these in elements."""
    return as_strided(_NOTHING, layout.shape, layout.strides)


def layout_of_model(model: Any) -> Layout:
    first = model.__array_interface__["data"][0] - _NOTHING.__array_interface__["data"][0]
    return Layout(model.shape, model.strides, first)


def common_shape(shapes: Sequence[Numbers]) -> Numbers:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise Error(f"the shapes {' and '.join(map(str, shapes))} do not broadcast together") from None


def broadcast_strides(layout: Layout, shape: Numbers) -> Numbers:
    """0 along each axis on which it is repeated."""
    own = tuple(0 if size == 1 else stride for size, stride in zip(layout.shape, layout.strides, strict=True))
    return (0,) * (len(shape) - len(own)) + own


def merged(axes: Iterable[Axis]) -> list[Axis]:
    """The fewest axes that reach the same elements in the same order."""
    found: list[Axis] = []
    for axis in axes:
        if axis.size == 1:
            continue
        if found and found[-1].strides == tuple(stride * axis.size for stride in axis.strides):
            axis = Axis(found.pop().size * axis.size, axis.strides)
        found.append(axis)
    return found


def starts(axes: Sequence[Axis], arrays: int) -> Iterable[Numbers]:
    """For each index along these axes, how far on each array's element is."""
    for index in np.ndindex(*(axis.size for axis in axes)):
        yield tuple(sum(at * axis.strides[one] for at, axis in zip(index, axes, strict=True)) for one in range(arrays))


def reshaped_strides(layout: Layout, shape: Numbers) -> Numbers | None:
    """None if no view has the same elements in that shape."""
    if is_contiguous(layout):
        return contiguous_strides(shape)
    runs = merged(Axis(size, (stride,)) for size, stride in zip(layout.shape, layout.strides, strict=True))
    strides, left, step = [], 1, 1
    for size in reversed(shape):
        if left == 1 and size > 1:
            left, (step,) = runs.pop()
        if left % size != 0:
            return None
        strides.append(step)
        left, step = left // size, step * size
    return tuple(reversed(strides))
