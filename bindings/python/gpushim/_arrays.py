"""The Array class. Its methods have NumPy's names and arguments, and delegate their work to other modules."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import (
    _core,
    _elementwise,
    _exporting,
    _indexing,
    _mapping,
    _numpy_dispatch,
    _printing,
    _products,
    _statistics,
    _transfers,
)
from ._elementwise import function_of, operator_of
from ._errors import Error
from ._handles import Handle, handle_class
from ._memory import describe, layout_of
from ._operands import is_operand
from ._reductions import Axes, reduce, scalar_or_array
from ._shapes import apply_view, reshape
from ._statistics import refuse_out

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ._devices import Device
    from ._queues import Queue


def _equality(name: str) -> Callable[[Array, Any], Array]:
    """Makes == or !=. The method never returns NotImplemented, since Python would then compare object identities."""
    function = function_of(name)
    return lambda self, other: function(self, other)


def _require_row_major(order: str) -> None:
    if order != "C":
        raise Error(f"the order must be 'C', not {order!r}: for 'F' use x.T, or call numpy()")


@handle_class
class Array(_core.ArrayBase, Handle):
    """An array in device memory that behaves like a NumPy array. device.array(), empty() and zeros() make one.

    Kernels take any plain type. Arithmetic takes bool, integers and floats, and runs on the device's default queue.
    """

    __slots__ = ("__weakref__",)
    __hash__ = None  # type: ignore[assignment]

    # ---- Memory

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def itemsize(self) -> int:
        """The size of one element, in bytes."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The size of all the elements, in bytes."""
        return self.size * self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The distance in bytes from one element to the next, along each axis."""
        return tuple(stride * self.itemsize for stride in layout_of(self).strides)

    def set(self, values: ArrayLike, queue: Queue | None = None) -> Array:
        """Uploads values of the same shape. They are cast by NumPy's same_kind rule, and integers must fit."""
        return _transfers.write(self, values, queue)

    def numpy(self, out: NDArray[Any] | None = None, queue: Queue | None = None) -> NDArray[Any]:
        """Waits for the queue, and then downloads the array into `out` or a new NumPy array."""
        return _transfers.read(self, out, queue)

    def mapped(self, access: str = "read_write", queue: Queue | None = None) -> AbstractContextManager[NDArray[Any]]:
        """`with x.mapped() as view:` waits for the queue, and gives the array as a NumPy array.

        Nothing is copied if the device shares the host's memory. Queue no work on the array inside the block. After it,
        kernels see what was written, and the view is read-only and may be out of date. `access` may be "read_only".
        """
        return _mapping.mapped(self, access, queue)

    def fill(self, value: Any, queue: Queue | None = None) -> Array:
        """Sets every element to `value`, which must fit the array's type."""
        return _transfers.fill(self, _transfers.pattern_of(self, value), queue)

    def copy(self, device: Device | None = None) -> Array:
        """A contiguous copy, on the same device or another."""
        return _transfers.copy_of(self, device)

    def copy_from(self, source: Array, queue: Queue | None = None) -> Array:
        """Copies in an array of the same shape and type, from any device."""
        _transfers.require_like(self, source)
        return _transfers.copy_into(self, source, queue)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """A copy in another type. A float that is out of an integer type's range is clamped, and NaN becomes 0."""
        return _elementwise.astype(self, dtype, copy=copy)

    def item(self, *index: Any) -> Any:
        """One element as a Python number. Give a flat index, an index for each axis, or none if the size is 1."""
        if not index and self.size != 1:
            raise ValueError(f"{describe(self)} does not have exactly one element: give item() an index")
        if len(index) == 1 and not isinstance(index[0], tuple):
            index = np.unravel_index(range(self.size)[index[0]], self.shape)
        keys = index[0] if len(index) == 1 and isinstance(index[0], tuple) else index
        return self[(*keys, ...)].numpy().item()

    def tolist(self) -> Any:
        """The values, as nested lists of Python numbers."""
        return self.numpy().tolist()

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> Any:
        return _restore_array, (self.numpy(), self.device.id)

    # ---- Views

    @property
    def T(self) -> Array:
        """A view with the axes in reverse order."""
        return self.transpose()

    def transpose(self, *axes: Any) -> Array:
        """A view with the axes in the given order. By default they are reversed."""
        return apply_view(self, lambda proxy: proxy.transpose(*axes))

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        """A view with two axes exchanged."""
        return apply_view(self, lambda proxy: proxy.swapaxes(axis1, axis2))

    def squeeze(self, axis: Axes = None) -> Array:
        """A view without the axes of size 1."""
        return apply_view(self, lambda proxy: proxy.squeeze(axis))

    def reshape(self, *shape: Any, order: str = "C") -> Array:
        """The same elements in another shape, one of whose sizes may be -1. It is a view where it can be."""
        _require_row_major(order)
        return reshape(self, *shape)

    def ravel(self, order: str = "C") -> Array:
        """A contiguous vector of the elements. It is a view if they are contiguous already."""
        _require_row_major(order)
        return reshape(_transfers.contiguous(self), -1)

    def flatten(self, order: str = "C") -> Array:
        """A vector that is a copy of the elements."""
        _require_row_major(order)
        return reshape(self.copy(), -1)

    __getitem__, __setitem__ = _indexing.get, _indexing.put

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError(f"{describe(self)} has no axis, and so no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    # ---- Arithmetic. The most common operators are inherited from _core.ArrayBase, where they are native code.

    __iadd__ = operator_of(function_of("add"), in_place=True)
    __isub__ = operator_of(function_of("subtract"), in_place=True)
    __imul__ = operator_of(function_of("multiply"), in_place=True)
    __itruediv__ = operator_of(function_of("true_divide"), in_place=True)
    __ifloordiv__ = operator_of(function_of("floor_divide"), in_place=True)
    __imod__ = operator_of(function_of("remainder"), in_place=True)
    __iand__ = operator_of(function_of("bitwise_and"), in_place=True)
    __ior__ = operator_of(function_of("bitwise_or"), in_place=True)
    __ixor__ = operator_of(function_of("bitwise_xor"), in_place=True)
    __lt__ = operator_of(function_of("less"))
    __le__ = operator_of(function_of("less_equal"))
    __gt__ = operator_of(function_of("greater"))
    __ge__ = operator_of(function_of("greater_equal"))
    __eq__, __ne__ = _equality("equal"), _equality("not_equal")  # type: ignore[assignment]
    __rpow__ = operator_of(_elementwise.power, swapped=True)
    __ipow__ = operator_of(_elementwise.power, in_place=True)

    def __pow__(self, exponent: Any) -> Array:
        if type(exponent) is int and exponent == 2:
            return _elementwise.square(self)
        return _elementwise.power(self, exponent) if is_operand(exponent) else NotImplemented

    def __pos__(self) -> Array:
        return _elementwise.positive(self)

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __lshift__(self, other: Any) -> NoReturn:
        raise TypeError("shifts do not run on the device: use * or // with a power of 2, a kernel, or numpy()")

    __rshift__ = __rlshift__ = __rrshift__ = __lshift__

    def __matmul__(self, other: Any) -> Any:
        return _products.matmul(self, other) if is_operand(other) else NotImplemented

    def __rmatmul__(self, other: Any) -> Any:
        return _products.matmul(other, self) if is_operand(other) else NotImplemented

    def __imatmul__(self, other: Any) -> Array:
        product = _products.matmul(self, other)
        if product.shape != self.shape:
            raise Error(f"a product of the shape {product.shape} does not fit {describe(self)}")
        # min(p, p) is p. Unlike an assignment, it refuses to store floats in integers, as NumPy's @= does.
        return _elementwise.minimum(product, product, out=self)

    def dot(self, other: Any) -> Any:
        """The matrix product, or a NumPy scalar for two vectors."""
        return _products.dot(self, other)

    def clip(self, min: Any = None, max: Any = None, out: Array | None = None) -> Array:
        """Limits each element to the range from `min` to `max`."""
        return _elementwise.clip(self, min, max, out)

    def round(self, decimals: int = 0, out: Array | None = None) -> Array:
        """Rounds each element to that many decimals. A tie goes to the even number."""
        return _elementwise.round_to(self, decimals, out)

    # ---- Reductions. Each gives an array, or a NumPy scalar if no axis is left.

    def sum(self, axis: Axes = None, dtype: DTypeLike | None = None, out: None = None, keepdims: bool = False) -> Any:
        """The sum along the given axes, or of the whole array. Integers and bool are accumulated in 64 bits."""
        refuse_out(out)
        return _statistics.total(self, axis, dtype, keepdims)

    def mean(self, axis: Axes = None, dtype: DTypeLike | None = None, out: None = None, keepdims: bool = False) -> Any:
        """The mean along the given axes, or of the whole array."""
        refuse_out(out)
        return _statistics.mean(self, axis, dtype, keepdims)

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Any:
        """The variance along the given axes, or of the whole array. The divisor is the count minus `ddof`."""
        refuse_out(out)
        return scalar_or_array(_statistics.variance(self, axis, dtype, ddof, keepdims))

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Any:
        """The standard deviation, which is the square root of var()."""
        refuse_out(out)
        return scalar_or_array(_statistics.deviation(self, axis, dtype, ddof, keepdims))

    def min(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
        """The minimum along the given axes, or of the whole array. It is NaN if any element is."""
        refuse_out(out)
        return reduce("min", self, axis, keepdims)

    def max(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
        """The maximum along the given axes, or of the whole array. It is NaN if any element is."""
        refuse_out(out)
        return reduce("max", self, axis, keepdims)

    def argmin(self, axis: int | None = None, out: None = None, *, keepdims: bool = False) -> Any:
        """The index of the first minimum along an axis, or in the flattened array."""
        refuse_out(out)
        return reduce("min_position", self, None if axis is None else operator.index(axis), keepdims)

    def argmax(self, axis: int | None = None, out: None = None, *, keepdims: bool = False) -> Any:
        """The index of the first maximum along an axis, or in the flattened array."""
        refuse_out(out)
        return reduce("max_position", self, None if axis is None else operator.index(axis), keepdims)

    def any(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
        """Whether any element is nonzero, along the given axes or in the whole array."""
        refuse_out(out)
        return reduce("any", self, axis, keepdims)

    def all(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
        """Whether every element is nonzero, along the given axes or in the whole array."""
        refuse_out(out)
        return reduce("all", self, axis, keepdims)

    # ---- Python's and other libraries' protocols

    __str__, __repr__ = _printing.as_str, _printing.as_repr

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if spec else str(self)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth value of {describe(self)} is ambiguous: use any() or all()")
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if self.ndim > 0 or self.dtype.kind not in "iu":
            raise TypeError(f"{describe(self)} cannot be an index: only a 0-d array of integers can")
        return int(self)

    def __bytes__(self) -> bytes:
        return self.numpy().tobytes()

    def __getattr__(self, name: str) -> NoReturn:
        advice = ""
        if hasattr(np.ndarray, name) and not name.startswith("_"):
            advice = ": use it on the host copy that x.numpy() returns, and upload any change with x.set()"
        raise AttributeError(f"{describe(self)} has no attribute {name!r}{advice}")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"{describe(self)} cannot become a NumPy array without a copy")
        return np.asarray(self.numpy() if copy else _transfers.read_only_copy(self), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return _numpy_dispatch.run_ufunc(ufunc, method, operands, options)

    def __array_function__(self, function: Any, types: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        return _numpy_dispatch.run_function(function, arguments, options)

    __dlpack__ = _exporting.dlpack
    __dlpack_device__ = _exporting.dlpack_device
    __cuda_array_interface__ = property(_exporting.cuda_array_interface)


def _restore_array(values: NDArray[Any], device_id: str) -> Array:
    """Unpickles an array on its own device, or on the default one if that is missing.

    Saved pickles refer to this function, so its name, module and parameters must never change.
    """
    (device, *_) = _core.device_list(device_id, 0) or [_core.device_select("")]
    return _transfers.upload(device, values)


_restore_array.__module__ = "gpushim"
