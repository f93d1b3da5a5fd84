"""Turns Python's values into a launch's range and arguments, where _core does not do that by itself."""

from __future__ import annotations

import ctypes
import numbers
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _exchange, _structs
from ._buffers import Buffer, Shape, sizes_of
from ._elements import element_of
from ._native import Error
from ._structs import TYPES, Argument, Number

if TYPE_CHECKING:
    from ._programs import Kernel
    from ._queues import Queue


class Local(NamedTuple):
    """The argument for a `local` pointer."""

    bytes: int


def range_of(
    size: Shape | None = None,
    local: Shape | None = None,
    *,
    grid: Shape | None = None,
    offset: Shape | None = None,
    shared_bytes: int = 0,
    round_up: bool = False,
) -> _structs.Range:
    whole = grid if size is None else size
    if whole is None or (size is not None and grid is not None):
        raise TypeError("a launch takes either size=, which counts items, or grid=, which counts groups")
    flags = (_structs.RANGE_GRID if grid is not None else 0) | (_structs.RANGE_ROUND_UP if round_up else 0)
    found = _structs.Range(flags=flags, shared_bytes=shared_bytes)
    for field, given, rest in (("global", whole, 1), ("local", local, 1), ("offset", offset, 0)):
        if given is None:
            continue
        sizes = sizes_of(given)
        if not 1 <= len(sizes) <= 3 or not all(0 <= one < 2**64 for one in (*sizes, shared_bytes)):
            raise Error(f"a launch's sizes are 1 to 3 numbers from 0 to 2**64 - 1, and not {given} or {shared_bytes}")
        getattr(found, field)[:] = (*sizes, rest, rest)[:3]
        found.dimensions = max(found.dimensions, len(sizes))
    return found


class Arguments:
    """Prepares those of one launch, and keeps alive what they point to. Without a queue it refuses others' tensors."""

    def __init__(self, kernel: Kernel, queue: Queue | None) -> None:
        self._kernel, self._queue = kernel, queue
        self._kept: list[object] = []
        self.borrowed: list[_exchange.Borrowed] = []

    def _title(self, position: int) -> str:
        parameters = self._kernel.signature.parameters
        name = parameters[position].name if position < len(parameters) else ""
        return f"{self._kernel.signature.name}: the argument for parameter {position}" + (
            f", `{name}`," if name else ""
        )

    def _takes_any_number(self, position: int) -> bool:
        parameters = self._kernel.signature.parameters
        return position < len(parameters) and parameters[position].type not in ("unknown", "bytes")

    def _takes_declared_struct(self, position: int) -> bool:
        """A struct or a vector of OpenCL C. PTX declares only bytes, such as .b8[8], which may be any type."""
        parameters = self._kernel.signature.parameters
        return (
            position < len(parameters)
            and parameters[position].type == "bytes"
            and not parameters[position].type_name.startswith(".")
        )

    def of(self, position: int, value: Any) -> Argument:
        is_numpy_number = isinstance(value, np.generic) and value.dtype.kind in "biuf"
        if is_numpy_number and (self._takes_any_number(position) or self._takes_declared_struct(position)):
            value = float(value) if value.dtype.kind == "f" else int(value)
        if isinstance(value, np.generic) and self._takes_any_number(position) and value.dtype.kind in "cUMm":
            raise Error(f"{self._title(position)} is {value!r:.60}, and must be a plain number")
        if isinstance(value, np.generic | bytes | bytearray | ctypes.Structure):
            raw = np.frombuffer(value.tobytes() if isinstance(value, np.generic) else bytes(value), np.uint8)
            self._kept.append(raw)
            element = element_of(value.dtype) if isinstance(value, np.generic) else 0
            return Argument(TYPES["bytes"], element, Number(u64=raw.ctypes.data), raw.size)
        if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
            return Argument(TYPES["any_integer" if int(value) < 2**63 else "u64"], 0, Number(u64=int(value)))
        if isinstance(value, numbers.Real):
            return Argument(TYPES["any_real"], 0, Number(f64=float(value)))
        if isinstance(value, Local) and 0 <= value.bytes < 2**64:
            return Argument(TYPES["local"], size=value.bytes)
        if value is None:
            return Argument(TYPES["buffer"])
        if not isinstance(value, Buffer):
            value = self._borrow(position, value)
        return Argument(TYPES["buffer"], value._argument_element, Number(u64=value._handle))

    def _borrow(self, position: int, value: Any) -> Buffer:
        title = self._title(position)
        if not _exchange.is_tensor(value):
            raise Error(f"{title} is {value!r:.60}, and must be a number, an array, a tensor, bytes, Local or None")
        if self._queue is None:
            raise Error(f"{title} is another library's, which a graph cannot keep in order: call gpushim.from_dlpack()")
        borrowed = _exchange.borrow(value, title, self._kernel.device, self._queue)
        buffer = Buffer._adopt(borrowed.handle(), borrowed.layout)
        self.borrowed.append(borrowed)
        self._kept.append(buffer)
        return buffer

    def all(self, values: tuple[Any, ...]) -> ctypes.Array[Argument]:
        return (Argument * len(values))(*(self.of(position, value) for position, value in enumerate(values)))
