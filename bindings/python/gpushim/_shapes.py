"""The same elements in another shape, and arrays joined into one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._elementwise import convert_into
from ._errors import Error
from ._layouts import Layout, layout_of_model, model_of, reshaped_strides
from ._memory import allocate, layout_of, title, view
from ._operands import array_on, device_of, held_type
from ._reductions import axes_of
from ._transfers import copy_of

if TYPE_CHECKING:
    from ._arrays import Array


def rearranged(x: Array, take_view: Callable[[Any], Any]) -> Array:
    """The view that `take_view` takes of an array of NumPy's."""
    return view(x, layout_of_model(take_view(model_of(layout_of(x)))))


def views_of(x: Array, take_views: Callable[[Any], Any]) -> Any:
    """The same for a function that may give a list of views."""
    taken = take_views(model_of(layout_of(x)))
    if isinstance(taken, list):
        return [view(x, layout_of_model(one)) for one in taken]
    return view(x, layout_of_model(taken))


def reshape(x: Array, *shape: Any) -> Array:
    """A view if one can have that shape, and else a copy."""
    sizes = np.broadcast_to(0, x.shape).reshape(*shape).shape
    strides = reshaped_strides(layout_of(x), sizes)
    return reshape(copy_of(x), sizes) if strides is None else view(x, Layout(sizes, strides))


def concatenate(values: Sequence[Any], axis: int | None = 0) -> Array:
    device = device_of(values)
    parts = [array_on(device, value) for value in values]
    if axis is None:
        parts, axis = [reshape(part, -1) for part in parts], 0
    (axis,) = axes_of(parts[0], axis)
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    for part in parts:
        if part.ndim != parts[0].ndim or (part.shape[:axis], part.shape[axis + 1 :]) != (before, after):
            raise Error(f"{title(parts[0])} and {title(part)} cannot be joined along axis {axis}")
    dtype = held_type(device, np.result_type(*(part.dtype for part in parts)))
    out = allocate(device, (*before, sum(part.shape[axis] for part in parts), *after), dtype)
    strides, start = layout_of(out).strides, 0
    for part in parts:
        convert_into(view(out, Layout(part.shape, strides, start * strides[axis])), part, is_new=True)
        start += part.shape[axis]
    return out


def joined(values: Sequence[Any], prepare: Callable[[Any], Any], axis: int) -> Array:
    """Each part is first given the view that `prepare` takes."""
    device = device_of(values)
    return concatenate([rearranged(array_on(device, value), prepare) for value in values], axis)
