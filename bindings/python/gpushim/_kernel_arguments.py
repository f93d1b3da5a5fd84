"""The slow path for kernel arguments: NumPy scalars, vectors, structs, strided views and other libraries' tensors."""

from __future__ import annotations

import math
import numbers
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _borrowing
from ._dtypes import dtype_named, element_of
from ._errors import Error
from ._memory import describe, is_array
from ._transfers import copy_of

if TYPE_CHECKING:
    from ._arrays import Array
    from ._programs import Kernel, Parameter
    from ._queues import Queue


class Local(NamedTuple):
    """The argument for a `local` pointer: the size of the memory that each work-group gets."""

    bytes: int


class ByValue(NamedTuple):
    """A struct or a vector that is passed by value. `element` is that of gpushim_argument."""

    raw: bytes
    element: int = 0


def _is_ctypes_struct(value: object) -> bool:
    return "ctypes" in sys.modules and isinstance(value, sys.modules["ctypes"].Structure)


def _is_sequence(value: object) -> bool:
    return isinstance(value, np.ndarray | tuple | list) and not isinstance(value, Local)


def takes_any_number(parameter: Parameter | None) -> bool:
    """Whether the parameter's type is known well enough for the library to convert a number, or to refuse it."""
    return parameter is not None and parameter.type not in ("unknown", "bytes")


def _fits(number: Any, dtype: np.dtype[Any]) -> bool:
    if not isinstance(number, numbers.Real):
        return False
    value: Any = number.item() if isinstance(number, np.generic) else number  # Python compares these exactly
    if dtype.kind == "f":
        return not float(np.finfo(dtype).max) < abs(value) < math.inf
    return bool(np.iinfo(dtype).min <= value <= np.iinfo(dtype).max and value % 1 == 0)


def takes_vector(parameter: Parameter) -> bool:
    """Whether it is a vector by value, such as a float4."""
    return parameter.type == "bytes" and parameter.element != "unknown"


class ArgumentAdapter:
    """Converts the argument for one parameter of a kernel to a form that the native module can read."""

    def __init__(self, kernel: Kernel, position: int) -> None:
        parameters = kernel.signature.parameters
        self._kernel = kernel
        self._parameter: Parameter | None = parameters[position] if position < len(parameters) else None
        name = f", `{self._parameter.name}`," if self._parameter and self._parameter.name else ""
        self._subject = f"{kernel.signature.name}: the argument for parameter {position}{name}"

    def adapt(self, value: Any, queue: Queue | None, streams: list[Queue | None] | None) -> object:
        """Returns a plain number, a contiguous array, a Local or a ByValue.

        For another library's tensor, its stream is added to `streams`, or None if that is unknown. `streams` is itself
        None when the launch is recorded in a graph.
        """
        if self._parameter is not None and (self._parameter.image_kind or self._parameter.is_sampler):
            maker = "sampler" if self._parameter.is_sampler else "image"
            raise Error(f"{self._subject} is of the type {type(value).__name__}: make one with device.{maker}()")
        if self._parameter is not None and takes_vector(self._parameter) and _is_sequence(value):
            return self._of_vector(value, self._parameter)
        if isinstance(value, np.generic):
            return self._of_numpy_scalar(value)
        if isinstance(value, bytes | bytearray) or _is_ctypes_struct(value):
            return ByValue(bytes(value))
        if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
            return int(value)
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, Local):
            return value
        if is_array(value):
            return self._of_view(value, queue, is_recorded=streams is None)
        if not _borrowing.is_tensor(value):
            raise Error(
                f"{self._subject} is {value!r:.60}, and must be a number, an array, a tensor, bytes, Local or None"
            )
        if streams is None:
            raise Error(
                f"{self._subject} is another library's tensor, which a graph cannot synchronize with: "
                "call gpushim.from_dlpack()"
            )
        array, stream = _borrowing.borrow(value, self._subject, self._kernel.device, queue)
        if array._strides is not None:
            raise Error(
                f"{self._subject} is not contiguous in row-major order: its shape is {array.shape} and its strides "
                f"{array._strides}"
            )
        streams.append(stream)
        return array

    def _of_numpy_scalar(self, value: Any) -> object:
        kind = self._parameter.type if self._parameter else "unknown"
        # Source names a struct or a vector, so a scalar goes as a number and the library can refuse it. PTX declares
        # only bytes, such as .b8[8], which may stand for any type.
        is_declared = self._parameter is not None and kind == "bytes" and not self._parameter.type_name.startswith(".")
        if value.dtype.kind in "biuf" and (takes_any_number(self._parameter) or is_declared):
            return float(value) if value.dtype.kind == "f" else int(value)
        if takes_any_number(self._parameter) and value.dtype.kind in "cUMm":
            raise Error(f"{self._subject} is {value!r:.60}, and must be a plain number")
        return ByValue(value.tobytes(), element_of(value.dtype))

    def _of_vector(self, value: Any, parameter: Parameter) -> ByValue:
        """Converts the numbers as a launch does one: it refuses any that does not fit, and may round a float."""
        dtype = dtype_named(parameter.element)
        stored = np.zeros(parameter.size // dtype.itemsize, dtype)  # which includes a float3's padding
        count = 3 if parameter.width == 3 else len(stored)
        given = value.tolist() if isinstance(value, np.ndarray) else value
        is_like = isinstance(given, tuple | list) and len(given) == count
        if not is_like or not all(_fits(number, dtype) for number in given):
            raise Error(f"{self._subject} is {value!r:.60}, and must be {count} numbers that fit {dtype}")
        stored[:count] = given
        return ByValue(stored.tobytes())

    def _of_view(self, value: Array, queue: Queue | None, is_recorded: bool) -> Array:
        """Copies a strided view to contiguous memory. Writes to the copy would be lost, so it must be read-only."""
        refused = f"{self._subject} is {describe(value)}, a view that is not contiguous"
        if is_recorded:
            raise Error(f"{refused}, which a graph cannot copy at each replay: record a contiguous array")
        if self._parameter is None or not self._parameter.read_only:
            raise Error(
                f"{refused}, and the kernel may write to it: pass its copy(), or declare it const in the source"
            )
        return copy_of(value, queue=queue)
