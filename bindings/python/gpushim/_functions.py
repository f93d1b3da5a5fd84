"""Elementwise functions, under NumPy's names."""

from collections.abc import Callable
from functools import partial

from . import _structs
from ._arrays import Array, apply, combine


def _unary(*names: str) -> list[Callable[[Array], Array]]:
    return [partial(apply, name) for name in names]


sqrt, exp, log = _unary("sqrt", "exp", "log")
sin, cos, tan, arcsin, arccos, arctan = _unary("sin", "cos", "tan", "asin", "acos", "atan")
sinh, cosh, tanh, arcsinh, arccosh, arctanh = _unary("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")


def minimum(x: Array | float, y: Array | float) -> Array:
    return combine(_structs.MINIMUM, x, y)


def maximum(x: Array | float, y: Array | float) -> Array:
    return combine(_structs.MAXIMUM, x, y)
