"""Maps NumPy dtypes to the library's types, both for arithmetic and for checking a kernel's arguments."""

from functools import lru_cache
from typing import Any

import numpy as np

from . import _core

# NumPy has no bfloat16, so it is represented as a record that holds the raw bits.
bfloat16 = np.dtype([("bfloat16", np.uint16)])

_DTYPES = {
    _core.TYPES[f"{dtype.kind}{8 * dtype.itemsize}"]: dtype
    for dtype in map(np.dtype, ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"))
}
_core.bind("dtypes", _DTYPES)


def dtype_named(name: str) -> np.dtype[Any]:
    """The dtype for the name of a type in a signature, such as "f32"."""
    return _DTYPES[_core.TYPES[name]]


@lru_cache(maxsize=256)
def type_of(dtype: np.dtype[Any]) -> int:
    """The dtype's gpushim_type, or 0 (UNKNOWN) if the library cannot compute with it."""
    return _core.TYPES.get(f"{dtype.kind}{8 * dtype.itemsize}", 0) if dtype.isnative else 0


def _number_types(dtype: np.dtype[Any]) -> set[np.dtype[Any]]:
    """The scalar types that make up a dtype. Integers count as signed, since a launch does not compare signs."""
    if dtype.subdtype is not None:
        return _number_types(dtype.base)
    if dtype.names is not None:
        return {number for name in dtype.names for number in _number_types(dtype[name])}
    if dtype.kind == "c":
        return {np.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}")}
    if dtype.kind in "bumM":
        return {np.dtype(f"{dtype.byteorder}i{dtype.itemsize}")}
    return set() if dtype.kind in "VS" else {dtype}


@lru_cache(maxsize=256)
def element_of(dtype: np.dtype[Any], has_three_columns: bool = False) -> int:
    """The `element` of a gpushim_argument that holds this type. Raw bytes give 0, which fits any parameter."""
    numbers = _number_types(dtype)
    if not numbers:
        return 0
    number = numbers.pop()
    if numbers or type_of(number) == 0:
        return _core.ELEMENT_OTHER
    count = dtype.itemsize // number.itemsize
    # A float3 is padded to four numbers, so the library must be told about data that is packed in threes.
    is_triple = count == 3 or (count == 1 and has_three_columns)
    return (type_of(dtype) or type_of(number)) | (_core.ELEMENT_TRIPLES if is_triple else 0)
