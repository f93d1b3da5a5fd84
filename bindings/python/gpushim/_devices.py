"""Devices, their properties, and the report of the search for drivers."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core, _structs
from ._native import Error, Handle, Text, call, decoded, make, names, new_handle
from ._queues import Queue

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ._arrays import Array, Shape
    from ._graphs import Graph
    from ._programs import Code, Program


class Properties(Mapping[str, Any]):
    """Those of a device or a kernel. Each is read when it is asked for."""

    def __init__(self, owner: Handle) -> None:
        self._owner = owner

    def __getitem__(self, name: str) -> Any:
        value = _structs.Value()
        try:
            call("property_get", self._owner, str(name), value)
        except Error as error:
            raise (KeyError(str(error)) if error.status == "not_found" else error) from None
        if value.kind == _structs.VALUE_TEXT:
            return decoded(value.text)
        if value.kind == _structs.VALUE_LIST:
            return tuple(value.integers[: value.count])
        return bool(value.integers[0]) if value.kind == _structs.VALUE_BOOLEAN else value.integers[0]

    def __iter__(self) -> Iterator[str]:
        index, name = 0, ctypes.c_char_p()
        while True:
            call("property_name", self._owner, index, name)
            if name.value is None:
                return
            yield decoded(name.value)
            index += 1

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Described(Handle):
    """Its properties are attributes too."""

    @property
    def properties(self) -> Properties:
        return Properties(self)

    def __getattr__(self, name: str) -> Any:
        try:
            return self.properties[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.properties]


class Device(Described):
    """There is one object for each device."""

    def __repr__(self) -> str:
        return f"<gpushim.Device {self.id}: {self.name}>"

    @cached_property
    def queue(self) -> Queue:
        """The default one."""
        return make(Queue, "queue_default", self)

    @cached_property
    def real(self) -> np.dtype[Any]:
        """The default real type."""
        return np.dtype(np.float64 if self.default_real == "f64" else np.float32)

    def new_queue(self) -> Queue:
        return make(Queue, "queue_create", self)

    def new_graph(self) -> Graph:
        from ._graphs import Graph

        return make(Graph, "graph_create", self)

    def trim(self) -> None:
        """Gives the driver back the memory that is pooled."""
        call("device_trim", self)

    def empty(self, shape: Shape, dtype: DTypeLike | None = None) -> Array:
        """An array whose contents are undefined, of the default real type unless `dtype` is given."""
        from ._arrays import allocate

        return allocate(self, shape, self.real if dtype is None else np.dtype(dtype))

    def zeros(self, shape: Shape, dtype: DTypeLike | None = None) -> Array:
        array = self.empty(shape, dtype)
        call("buffer_fill", None, array, 0, array.nbytes, b"\0", 1)
        return array

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """A copy. NumPy's arrays keep their type, and Python's floats take the default real one."""
        host = np.asarray(values, dtype)
        if dtype is None and host.dtype == np.float64 and not hasattr(values, "dtype"):
            host = host.astype(self.real, copy=False)
        return self.empty(host.shape, host.dtype.newbyteorder("=")).set(host)

    def load(self, code: str | bytes | Code, **options: Any) -> Program:
        """As gpushim.load(), for this device."""
        from ._programs import load

        return load(code, self, **options)

    def load_file(self, path: Text, **options: Any) -> Program:
        from ._programs import load_file

        return load_file(path, self, **options)


_known: dict[int, Device] = {}


def _device_of_handle(handle: int) -> Device:
    return _known.setdefault(handle, _core.adopt(Device, handle))


def device_of(owner: Handle) -> Device:
    return _device_of_handle(new_handle("device_of", owner))


def device(selector: str = "") -> Device:
    """The best device that fits, such as "gpu,fp64|host"; with no selector, the default one."""
    return _device_of_handle(new_handle("device_select", str(selector)))


def devices(selector: str = "", *, each_card_once: bool = False) -> list[Device]:
    """All that fit, best first."""
    flags, count = _structs.LIST_EACH_CARD_ONCE if each_card_once else 0, ctypes.c_uint32()
    call("device_list", str(selector), flags, None, 0, count)
    handles = (ctypes.c_uint64 * count.value)()
    call("device_list", str(selector), flags, handles, len(handles), count)
    return [_device_of_handle(handle) for handle in handles]


class Attempt(NamedTuple):
    path: str
    ok: bool
    outcome: str
    advice: str


class Driver(NamedTuple):
    """`reason` says why it cannot be used, and what to do about it."""

    name: str
    ok: bool
    version: str
    reason: str
    attempts: list[Attempt]


def driver(name: str) -> Driver:
    """Opens a backend, a compiler or a library of linear algebra, and says how that went."""
    report, one, attempts = _structs.Report(), _structs.Attempt(), []
    call("driver_report", str(name), report)
    for index in range(report.attempt_count):
        call("driver_attempt", name, index, one)
        attempts.append(Attempt(decoded(one.path), bool(one.ok), decoded(one.outcome), decoded(one.advice)))
    return Driver(name, bool(report.ok), decoded(report.version), decoded(report.reason), attempts)


def drivers() -> list[Driver]:
    """The same for every backend and compiler."""
    return [driver(name) for name in names("driver_name")]
