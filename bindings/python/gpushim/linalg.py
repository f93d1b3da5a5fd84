"""Linear algebra, as in numpy.linalg. Integers become floats. A singular matrix raises gpushim.SingularError."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._elementwise import absolute, astype, function_of, power
from ._errors import Error
from ._memory import allocate, piece_of, require_array, require_numbers, title
from ._operands import array_on, device_of, result_type
from ._products import for_each_matrix
from ._reductions import Axes, axes_of, reduce_to_array, scalar_or_array
from ._shapes import reshape
from ._transfers import finished

if TYPE_CHECKING:
    from ._arrays import Array

__all__ = ["Lu", "SlogdetResult", "cholesky", "det", "inv", "lu_factor", "norm", "slogdet", "solve"]

_not_equal = function_of("not_equal")


def _require_matrices(a: Array) -> None:
    """It also waits, since the library's own wait for the factors could not be interrupted."""
    require_array(a, "a")
    if a.ndim < 2:
        raise Error(f"`a` must be a matrix, and not {title(a)}")
    finished(a.device)


def _as_type_for(name: str, x: Array) -> Array:
    require_numbers(x)
    return astype(x, result_type(_core.operation_find(name), [x]), copy=False)


def solve(a: Array, b: Any) -> Array:
    """The x of a @ x = b, for a vector or a matrix `b`."""
    device = device_of([a, b])
    a, b = array_on(device, a), array_on(device, b)
    _require_matrices(a)
    return for_each_matrix("solve", [a, b], b.shape[-2:])


def inv(a: Array) -> Array:
    """The inverse."""
    _require_matrices(a)
    return for_each_matrix("inverse", [a], a.shape[-2:])


def cholesky(a: Array) -> Array:
    """The lower factor, from the lower triangle."""
    _require_matrices(a)
    return for_each_matrix("cholesky", [a], a.shape[-2:])


def _determinant(a: Array) -> list[Any]:
    """The value, its sign and the logarithm of its size."""
    _require_matrices(a)
    reals = _as_type_for("inverse", a)
    each = [_core.array_determinant(None, piece_of(reals[index])) for index in np.ndindex(a.shape[:-2])]
    return list(np.array(each, reals.dtype).reshape(-1, 3).T.reshape(3, *a.shape[:-2]))


def det(a: Array) -> Any:
    """The determinant, as a NumPy scalar. Those of a stack are a NumPy array."""
    return _determinant(a)[0]


class SlogdetResult(NamedTuple):
    """A determinant's sign, and the natural logarithm of its size."""

    sign: Any
    logabsdet: Any


def slogdet(a: Array) -> SlogdetResult:
    """The determinant in a form that does not overflow."""
    return SlogdetResult(*_determinant(a)[1:])


def _vector_norm(x: Array, order: float, axis: Axes) -> Array:
    if order == 0 or (order == math.inf and x.size == 0):
        return astype(reduce_to_array("sum", _not_equal(x, 0), axis, keepdims=True), x.dtype)
    if math.isinf(order) or order == 1:
        return reduce_to_array("sum" if order == 1 else "max" if order > 0 else "min", absolute(x), axis, keepdims=True)
    return power(reduce_to_array("sum", power(absolute(x), float(order)), axis, keepdims=True), 1 / float(order))


def _matrix_norm(x: Array, order: float, rows: int, columns: int) -> Array:
    summed, compared = (rows, columns) if abs(order) == 1 else (columns, rows)
    sums = reduce_to_array("sum", absolute(x), summed, keepdims=True)
    return reduce_to_array("min" if order < 0 else "max" if sums.size > 0 else "sum", sums, compared, keepdims=True)


def norm(x: Array, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Any:
    """A vector's or a matrix's norm, as numpy.linalg.norm(). Those that need singular values are left out."""
    require_array(x, "x")
    x, axes = _as_type_for("norm", x), axes_of(x, axis)
    if (ord is None and (axis is None or len(axes) <= 2)) or (ord, len(axes)) in ((2, 1), ("fro", 2), ("f", 2)):
        found = reduce_to_array("norm", x, axes, keepdims=True)
    elif len(axes) == 1 and not isinstance(ord, str | None):
        found = _vector_norm(x, ord, axes)
    elif len(axes) == 2 and not isinstance(ord, str | None) and abs(ord) in (1, math.inf):
        found = _matrix_norm(x, ord, *axes)
    else:
        raise Error(f"the device has no norm of order {ord!r} over {len(axes)} axes: use numpy.linalg.norm(x.numpy())")
    kept = [size for one, size in enumerate(found.shape) if keepdims or one not in axes]
    return scalar_or_array(reshape(found, kept))


class Lu(NamedTuple):
    """The factors and the pivots, as SciPy's lu_factor() gives them."""

    factors: Array
    pivots: Array

    def solve(self, b: Any) -> Array:
        """The x of a @ x = b, for the matrix that was factored. It has the type of the factors."""
        device = device_of([self.factors, b])
        right = astype(array_on(device, b), self.factors.dtype, copy=False)
        x = allocate(device, right.shape, right.dtype)
        finished(device)
        _core.array_lu_solve(None, *map(piece_of, (x, self.factors, self.pivots, right)))
        return x


def lu_factor(a: Array) -> Lu:
    """LU factors with row pivoting, which solve many systems."""
    _require_matrices(a)
    reals = _as_type_for("inverse", a)
    factors, pivots = allocate(a.device, a.shape, reals.dtype), a.device.empty(min(a.shape), "int64")
    _core.array_lu(None, piece_of(factors), piece_of(pivots), piece_of(reals))
    return Lu(factors, pivots)
