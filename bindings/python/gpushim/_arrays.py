"""Arrays and their arithmetic, which runs on the device's default queue."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _exchange, _structs
from ._buffers import Buffer, Layout, bytes_of, sizes_of
from ._buffers import Shape as Shape
from ._native import Error, call, new_handle, require
from ._structs import TYPES

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ._devices import Device


def allocate(device: Device, shape: Shape, dtype: np.dtype[Any]) -> Array:
    layout = Layout(sizes_of(shape), dtype, device)
    return Array._adopt(new_handle("buffer_create", device, bytes_of(layout), 0), layout)


def describe(value: Any, shape: tuple[int, ...] | None = None) -> _structs.Array:
    """A number, or an array as a vector or a matrix, for gpushim_ops.h."""
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return _structs.Array(type=TYPES["any_integer"], value=_structs.Number(i64=int(value)))
    if isinstance(value, numbers.Real):
        return _structs.Array(type=TYPES["any_real"], value=_structs.Number(f64=float(value)))
    require(value, Array, "operand")
    shape = value.shape if shape is None else shape
    if value._element == 0 or len(shape) > 2:
        raise Error(f"this takes vectors and matrices of float32, float64, int32 or int64, and not {value!r}")
    rows, columns = (*shape, 1, 1)[:2]
    return _structs.Array(
        dimensions=max(len(shape), 1), type=value._element, buffer=value._handle, rows=rows, columns=columns
    )


def _flat(value: Any) -> _structs.Array:
    return describe(value, (value.size,) if isinstance(value, Array) else None)


def apply(name: str, x: Array) -> Array:
    require(x, Array, "x")
    out = allocate(x.device, x.shape, x.dtype)
    call("array_unary", None, _structs.UNARY[name], _flat(out), _flat(x))
    return out


def combine(operation: int, x: Any, y: Any, out: Array | None = None) -> Array:
    model = x if isinstance(x, Array) else y
    require(model, Array, "x or y")
    if isinstance(y, Array) and y.shape != model.shape:
        raise Error(f"{x!r} and {y!r} differ in shape")
    if out is None:
        out = allocate(model.device, model.shape, np.dtype("int32") if operation >= _structs.EQUAL else model.dtype)
    call("array_binary", None, operation, _flat(out), _flat(x), _flat(y))
    return out


def _operator(operation: int, swapped: bool = False, in_place: bool = False) -> Callable[[Array, Any], Array]:
    is_quick = operation < _structs.EQUAL and not in_place

    def method(self: Array, other: Any) -> Any:
        if operation == _structs.DIVIDE and self.dtype.kind != "f":
            raise Error(f"/ takes real numbers, so convert {self!r} with astype()")
        x, y = (other, self) if swapped else (self, other)
        if is_quick and (result := _core.combine(operation, x, y)) is not NotImplemented:
            return result
        if isinstance(other, np.ndarray | list | tuple):  # or == would go on to compare identities
            raise TypeError(f"a {type(other).__name__} is not on the device: give it to device.array() first")
        if not isinstance(other, Array | numbers.Real):
            return NotImplemented
        return combine(operation, x, y, self if in_place else None)

    return method


def _operators(operation: int) -> tuple[Callable[[Array, Any], Array], ...]:
    return _operator(operation), _operator(operation, swapped=True), _operator(operation, in_place=True)


def reduce(operation: int, x: Array, axis: int | None) -> Any:
    require(x, Array, "x")
    if axis is not None and not -x.ndim <= axis < x.ndim:
        raise Error(f"{x!r} has no axis {axis}")
    if axis is None or x.ndim == 1:
        found = _structs.Array()
        x._ready(None)
        call("array_reduce", None, operation, _structs.WHOLE, found, _flat(x))
        return getattr(found.value, _structs.TYPE_NAMES[found.type])
    axis %= x.ndim
    if 0 < axis < x.ndim - 1:
        raise Error(f"only the first and the last axis of {x!r} can be reduced")
    is_position = operation in (_structs.MIN_POSITION, _structs.MAX_POSITION)
    dtype = np.dtype("int64") if is_position or (operation == _structs.SUM and x.dtype.kind == "i") else x.dtype
    if operation in (_structs.MEAN, _structs.NORM) and x.dtype.kind == "i":
        dtype = x.device.real
    out = allocate(x.device, x.shape[:axis] + x.shape[axis + 1 :], dtype)
    extent, shape = (_structs.EACH_ROW, (out.size, x.shape[axis]))
    if axis == 0:
        extent, shape = _structs.EACH_COLUMN, (x.shape[0], out.size)
    call("array_reduce", None, operation, extent, _flat(out), describe(x, shape))
    return out


def _reduction(operation: int) -> Callable[..., Any]:
    def method(self: Array, axis: int | None = None, *, dtype: None = None, out: None = None) -> Any:
        """A number, or with an axis an array. The other two are there for np.sum() and its like."""
        if dtype is not None or out is not None:
            raise Error("a reduction takes no dtype or out")
        return reduce(operation, self, axis)

    return method


class Array(Buffer):
    """Elements on a device. Kernels take any plain type, and arithmetic float32, float64, int32 and int64."""

    __slots__ = ()
    __array_ufunc__ = None  # so that NumPy's operators leave the work to these
    __hash__ = None  # type: ignore[assignment]

    __add__, __radd__, __iadd__ = _operators(_structs.ADD)
    __sub__, __rsub__, __isub__ = _operators(_structs.SUBTRACT)
    __mul__, __rmul__, __imul__ = _operators(_structs.MULTIPLY)
    __truediv__, __rtruediv__, __itruediv__ = _operators(_structs.DIVIDE)
    __pow__, __rpow__, __ipow__ = _operators(_structs.POWER)
    __eq__, __ne__ = _operator(_structs.EQUAL), _operator(_structs.NOT_EQUAL)  # type: ignore[assignment]
    __lt__, __le__ = _operator(_structs.LESS), _operator(_structs.LESS_EQUAL)
    __gt__, __ge__ = _operator(_structs.GREATER), _operator(_structs.GREATER_EQUAL)
    sum, mean = _reduction(_structs.SUM), _reduction(_structs.MEAN)
    min, max = _reduction(_structs.MIN), _reduction(_structs.MAX)
    argmin, argmax = _reduction(_structs.MIN_POSITION), _reduction(_structs.MAX_POSITION)

    def __neg__(self) -> Array:
        return apply("negate", self)

    def __abs__(self) -> Array:
        return apply("abs", self)

    def __matmul__(self, other: Array) -> Array:
        if not isinstance(other, Array):
            return NotImplemented
        if self.ndim == 0 or other.ndim == 0:
            raise Error(f"@ takes vectors and matrices, and not {self!r} and {other!r}")
        a, b = describe(self), describe(other)
        out = allocate(self.device, self.shape[:-1] + other.shape[1:], self.dtype)
        call("array_product", None, describe(out), a, b, 0, None, None)
        return out

    def astype(self, dtype: DTypeLike) -> Array:
        out = allocate(self.device, self.shape, np.dtype(dtype))
        call("array_copy", None, _flat(out), _flat(self))
        return out

    def copy(self, device: Device | None = None) -> Array:
        """On the same device or another."""
        return (device or self.device).empty(self.shape, self.dtype).copy_from(self)

    @property
    def T(self) -> Array:
        """A matrix's transpose, as a copy."""
        if self.ndim < 2:
            return self
        matrix, out = describe(self), allocate(self.device, self.shape[::-1], self.dtype)
        call("array_transpose", None, describe(out), matrix)
        return out

    __dlpack__ = _exchange.export
    __dlpack_device__ = _exchange.dlpack_device
    __cuda_array_interface__ = property(_exchange.cuda_array_interface)


def from_dlpack(tensor: object) -> Array:
    """An array that shares the memory of a contiguous tensor of PyTorch's, CuPy's, NumPy's or another library's.

    The device's default queue follows what the owner has queued so far.
    """
    borrowed = _exchange.borrow(tensor, "the tensor")
    return Array._adopt(borrowed.handle(), borrowed.layout)
