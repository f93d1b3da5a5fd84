"""Linear algebra on arrays of float32 and float64. A singular matrix raises an Error whose status is "singular"."""

from typing import Any, NamedTuple

from . import _structs
from ._arrays import Array, describe, reduce
from ._native import call, require

__all__ = ["Lu", "cholesky", "det", "inv", "lu_factor", "norm", "slogdet", "solve"]


def _like(array: Array) -> Array:
    require(array, Array, "operand")
    array._ready(None)
    return array.device.empty(array.shape, array.dtype)


def solve(a: Array, b: Array) -> Array:
    x = _like(b)
    call("array_solve", None, describe(x), describe(a), describe(b))
    return x


def inv(a: Array) -> Array:
    out = _like(a)
    call("array_inverse", None, describe(out), describe(a))
    return out


def cholesky(a: Array) -> Array:
    """The lower factor, from the lower triangle."""
    out = _like(a)
    call("array_cholesky", None, describe(out), describe(a))
    return out


def _determinant(a: Array) -> _structs.Determinant:
    require(a, Array, "operand")
    a._ready(None)
    found = _structs.Determinant()
    call("array_determinant", None, describe(a), found)
    return found


def det(a: Array) -> float:
    return float(_determinant(a).value)


def slogdet(a: Array) -> tuple[float, float]:
    """The determinant's sign, and the natural logarithm of its size."""
    found = _determinant(a)
    return found.sign, found.log_magnitude


def norm(x: Array, axis: int | None = None) -> Any:
    """Euclidean: a number, or with an axis an array."""
    return reduce(_structs.NORM, x, axis)


class Lu(NamedTuple):
    """As SciPy's lu_factor() gives them."""

    factors: Array
    pivots: Array

    def solve(self, b: Array) -> Array:
        x = _like(b)
        call("array_lu_solve", None, describe(x), describe(self.factors), describe(self.pivots), describe(b))
        return x


def lu_factor(a: Array) -> Lu:
    factors, matrix = _like(a), describe(a)
    pivots = a.device.empty(min(matrix.rows, matrix.columns), "int64")
    call("array_lu", None, describe(factors), describe(pivots), matrix)
    return Lu(factors, pivots)
