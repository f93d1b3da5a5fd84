"""Matrix products, and the loop over a stack of matrices that they share with linear algebra."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._elementwise import multiply
from ._errors import Error
from ._layouts import Axis, Layout, broadcast_strides, common_shape, starts
from ._memory import allocate, layout_of, title
from ._operands import array_on, device_of, result_type
from ._reductions import scalar_or_array
from ._shapes import reshape

if TYPE_CHECKING:
    from ._arrays import Array


def for_each_matrix(name: str, operands: Sequence[Array], shape: tuple[int, ...]) -> Array:
    """The last two axes of an operand are a matrix, and the others broadcast. `shape` is that of each result."""
    operation = _core.operation_find(name)
    stack = common_shape([x.shape[:-2] for x in operands])
    out = allocate(operands[0].device, stack + shape, result_type(operation, operands))
    layouts = [layout_of(x) for x in (out, *operands)]
    cuts = [len(stack), *(max(x.ndim - 2, 0) for x in operands)]
    outer = [Layout(one.shape[:cut], one.strides[:cut]) for one, cut in zip(layouts, cuts, strict=True)]
    axes = list(map(Axis, stack, zip(*(broadcast_strides(one, stack) for one in outer), strict=True)))
    for firsts in starts(axes, len(layouts)):
        target, *pieces = (
            (x, first, one.shape[cut:], one.strides[cut:])
            for x, first, one, cut in zip((out, *operands), firsts, layouts, cuts, strict=True)
        )
        _core.array_compute(None, operation, _core.WHOLE, target, *pieces)
    return out


def matmul(x: Any, y: Any) -> Any:
    device = device_of([x, y])
    a, b = array_on(device, x), array_on(device, y)
    if a.ndim == 0 or b.ndim == 0:
        raise Error(f"@ takes vectors and matrices, and not {title(a)} and {title(b)}: use *")
    if a.ndim > 2 and b.ndim <= 2:  # the rows of a whole stack are one matrix
        return reshape(matmul(reshape(a, math.prod(a.shape[:-1]), a.shape[-1]), b), a.shape[:-1] + b.shape[1:])
    columns, rows = a.shape[-1], b.shape[-2:][0]
    if columns != rows:  # an empty stack would never reach the library's own check
        raise Error(f"{title(a)} and {title(b)} cannot be multiplied: {columns} columns meet {rows} rows")
    return scalar_or_array(for_each_matrix("product", [a, b], a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ())))


def dot(x: Any, y: Any) -> Any:
    device = device_of([x, y])
    a, b = array_on(device, x), array_on(device, y)
    if a.ndim == 0 or b.ndim == 0:
        return scalar_or_array(multiply(a, b))
    if b.ndim > 2:
        raise Error(f"dot() takes a vector or a matrix on the right, and not {title(b)}: use @, or call numpy()")
    return matmul(a, b)


def outer(x: Any, y: Any) -> Array:
    device = device_of([x, y])
    return multiply(reshape(array_on(device, x), -1, 1), reshape(array_on(device, y), 1, -1))
