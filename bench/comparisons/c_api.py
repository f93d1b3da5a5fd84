"""Calls gpushim's array functions, and other C libraries, through ctypes. Both sides then have the same overhead."""

import ctypes
import importlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# It is imported by name, so that type-checking this file does not need it.
np = importlib.import_module("numpy")

Word = ctypes.c_uint64  # a pointer, a handle or a size

# Values from gpushim.h and gpushim_ops.h.
TYPES = {"int32": 3, "float32": 10, "float64": 11}
COLUMN_MAJOR = 1


class ArrayStruct(ctypes.Structure):
    """A gpushim_array."""

    _fields_ = [(name, ctypes.c_uint32) for name in ("struct_size", "dimensions", "type", "order")] + [
        (name, Word) for name in ("buffer", "offset", "rows", "columns", "leading", "value")
    ]


class Library:
    """Calls functions that return 0 for success."""

    def __init__(self, name: str) -> None:
        self.functions = ctypes.CDLL(name)

    def __call__(self, name: str, *arguments: Any) -> None:
        status = getattr(self.functions, name)(*arguments)
        if status == 0:
            return
        reason = b""
        if name.startswith("gpushim"):
            last_error = ctypes.CFUNCTYPE(ctypes.c_char_p)(("gpushim_last_error", self.functions))
            reason = last_error()
        sys.exit(f"{name} gave {status} {reason.decode()}")

    def create(self, name: str, *arguments: Any) -> Word:
        """Calls a function that returns a value through its last parameter."""
        handle = Word()
        self(name, *arguments, ctypes.byref(handle))
        return handle


class Device:
    def __init__(self, library: Library, selector: str) -> None:
        self.call, self.selector = library, selector
        self.handle = library.create("gpushim_device_select", selector.encode())
        self.queue = library.create("gpushim_queue_default", self.handle)
        self.buffers: list[Word] = []

    def array(self, values: Any) -> Any:
        """A pointer to a column-major matrix, which lasts until release_arrays()."""
        array, element = ctypes.pointer(ArrayStruct()), TYPES[values.dtype.name]
        self.call("gpushim_matrix_create", self.handle, element, *map(Word, values.shape), COLUMN_MAJOR, array)
        columns = np.asfortranarray(values)
        self.call("gpushim_array_write", None, array, Word(columns.ctypes.data), element, COLUMN_MAJOR)
        self.buffers.append(Word(array[0].buffer))
        return array

    def release_arrays(self) -> None:
        while self.buffers:
            self.call.functions.gpushim_release(self.buffers.pop())

    def block(self, array: Any, top: int, left: int, rows: int, columns: int) -> Any:
        block = ctypes.pointer(ArrayStruct(ctypes.sizeof(ArrayStruct)))
        self.call("gpushim_array_block", array, *map(Word, (top, left, rows, columns)), block)
        return block

    def values(self, array: Any) -> Any:
        values = np.empty((array[0].rows, array[0].columns), order="F")
        self.call("gpushim_array_read", None, array, Word(values.ctypes.data), TYPES["float64"], COLUMN_MAJOR)
        return values

    def native(self, handle: int) -> Word:
        """The driver's own handle for a gpushim object."""
        native = (Word * 4)(ctypes.sizeof(Word * 4))  # a gpushim_native: struct_size comes first, and then the handle
        self.call("gpushim_native_get", Word(handle), native)
        return Word(native[1])

    def side(self, name: str, *arguments: Any, out: Any) -> "Side":
        return Side(lambda: self.call(name, None, *arguments), self.wait, lambda: self.values(out))

    def wait(self) -> None:
        self.call("gpushim_queue_wait", self.queue, Word(-1))


@dataclass
class Side:
    """One library's way to queue a row's work, wait for it, and download the result."""

    work: Callable[[], object]
    wait: Callable[[], object]
    result: Callable[[], Any]

    def milliseconds(self, times: int) -> float:
        start = time.perf_counter()
        for _ in range(times):
            self.work()
        self.wait()
        return 1000 * (time.perf_counter() - start) / times
