"""Indexing. Integers, slices, None and ... give views. A boolean mask works only as the target of an assignment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._elementwise import astype, convert_into, where
from ._errors import Error
from ._layouts import IntTuple
from ._memory import describe, is_array
from ._operands import array_on
from ._shapes import apply_view, reshape
from ._transfers import copy_into, copy_of, fill, read_only_copy, refuse_float_as_bfloat16, upload, write

if TYPE_CHECKING:
    from ._arrays import Array


def _is_integer(key: object) -> bool:
    is_one_element = isinstance(key, np.ndarray) and key.ndim == 0 and key.dtype.kind in "iu"
    return is_one_element or (isinstance(key, int | np.integer) and not isinstance(key, bool))


def _basic_keys(key: object) -> tuple[Any, ...]:
    keys = key if isinstance(key, tuple) else (key,)
    if not all(one is None or one is ... or isinstance(one, slice) or _is_integer(one) for one in keys):
        raise IndexError(
            "an index must be an integer, a slice, None or ...; a mask works only in x[mask] = value. "
            "Use gpushim.where(), a kernel, or x.numpy()[index]"
        )
    return tuple(int(one) if _is_integer(one) else one for one in keys)


def _view(x: Array, keys: tuple[Any, ...]) -> Array:
    """An ellipsis is added to the keys, so that NumPy returns a view, and not a scalar, even for one element."""
    return apply_view(x, lambda proxy: proxy[keys if ... in keys else (*keys, ...)])


def get(x: Array, key: object) -> Any:
    rows = _core.view_rows(x, key)
    if rows is not None:
        return rows
    keys = _basic_keys(key)
    part = _view(x, keys)
    return read_only_copy(part)[()] if part.ndim == 0 and ... not in keys else part


def _converted_on_host(x: Array, values: Any) -> Any:
    """Converts values to the array's dtype as NumPy's assignment does. Like NumPy 2, it refuses an int too large."""
    refuse_float_as_bfloat16(x.dtype, values)
    if type(values) is int and x.dtype.kind in "iu" and not np.iinfo(x.dtype).min <= values <= np.iinfo(x.dtype).max:
        raise OverflowError(f"{values} is out of bounds for {x.dtype}")
    host = np.empty(np.shape(values) if x.dtype.names is None else np.array(values, x.dtype).shape, x.dtype)
    host[...] = values
    return host


def _source(x: Array, values: Any, shape: IntTuple) -> Array | None:
    """Puts the values on the array's device, without extra leading axes. None if they do not broadcast to `shape`."""
    source: Array = values if is_array(values) else upload(x.device, values)
    extra = max(source.ndim - len(shape), 0)
    pairs = zip(source.shape[::-1], (*shape[::-1], *(1,) * extra), strict=False)
    if not all(size in (1, wanted) for size, wanted in pairs):
        return None
    source = source if source.device is x.device else copy_of(source, x.device)
    return reshape(source, source.shape[extra:]) if extra > 0 else source


def _assign(part: Array, values: Any) -> None:
    if not is_array(values):
        values = _converted_on_host(part, values)
        if values.ndim == 0:
            fill(part, values.tobytes())
            return
        if values.shape == part.shape:
            write(part, values)
            return
    source = _source(part, values, part.shape)
    if source is None:
        raise Error(f"values of the shape {values.shape} do not broadcast to {describe(part)}")
    if source.dtype == part.dtype:
        copy_into(part, source)
    else:
        convert_into(part, source)


def _assign_where(x: Array, mask: Array, values: Any) -> None:
    if mask.shape != x.shape[: mask.ndim]:
        raise IndexError(f"a mask of the shape {mask.shape} does not fit {describe(x)}")
    values = values if is_array(values) else _converted_on_host(x, values)
    source = _source(x, values, x.shape[mask.ndim :])
    if source is None:
        raise IndexError(
            "x[mask] = value takes one value for all the selected elements, not one value for each: "
            "use x[...] = gpushim.where(mask, values, x)"
        )
    mask = reshape(mask, mask.shape + (1,) * (x.ndim - mask.ndim))
    where(mask, astype(source, x.dtype, copy=False), x, out=x)


def put(x: Array, key: Any, values: Any) -> None:
    rows = _core.view_rows(x, key)
    is_mask = isinstance(key, list | np.ndarray) and np.asarray(key).dtype == bool
    if rows is not None:
        _assign(rows, values)
    elif is_mask or (is_array(key) and key.dtype == bool):
        _assign_where(x, array_on(x.device, key), values)
    else:
        _assign(_view(x, _basic_keys(key)), values)
