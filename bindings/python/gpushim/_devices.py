"""Devices, and the report of the search for drivers."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core, _images, _programs, _transfers
from ._arrays import Array
from ._elementwise import astype
from ._graphs import Graph
from ._handles import HandleWithProperties, constant_named, handle_class, list_names
from ._layouts import Shape, sizes_of
from ._memory import allocate
from ._pixel_formats import format_of
from ._queues import Queue

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


@handle_class
class Device(HandleWithProperties):
    """A GPU, or the CPU. device() and devices() always return the same object for the same device."""

    def __repr__(self) -> str:
        return f"<gpushim.Device {self.id}: {self.name}>"

    @cached_property
    def queue(self) -> Queue:
        """The default queue."""
        return _core.queue_default(self)

    @cached_property
    def real(self) -> np.dtype[Any]:
        """The default real type: float64, or float32 where the device has no fp64."""
        return np.dtype(np.float64 if self.default_real == "f64" else np.float32)

    def new_queue(self) -> Queue:
        """A new queue, whose work may run concurrently with that of other queues."""
        return _core.queue_create(self)

    def new_graph(self) -> Graph:
        """A graph with no steps."""
        return _core.graph_create(self)

    def trim(self) -> None:
        """Returns the memory pool's unused buffers to the driver."""
        _core.device_trim(self)

    def empty(self, shape: Shape, dtype: DTypeLike | None = None) -> Array:
        """An array whose contents are undefined, of the default real type unless `dtype` is given."""
        return allocate(self, shape, self.real if dtype is None else np.dtype(dtype))

    def zeros(self, shape: Shape, dtype: DTypeLike | None = None) -> Array:
        """An array of zeros, of the default real type unless `dtype` is given."""
        return _transfers.fill(self.empty(shape, dtype), b"\0")

    def ones(self, shape: Shape, dtype: DTypeLike | None = None) -> Array:
        """An array of ones, of the default real type unless `dtype` is given."""
        return self.empty(shape, dtype).fill(1.0)

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """Copies values to this device. Arrays keep their type, and Python floats get the default real type."""
        if isinstance(values, Array) and values.device is self and dtype is None:
            return astype(values, values.dtype)
        return _transfers.upload(self, values, dtype)

    def image(
        self,
        pixels: Any,
        kind: str | None = None,
        order: str | None = None,
        normalized: bool | None = None,
        access: str = "read_write",
    ) -> _images.Image:
        """Copies pixels to a new image. They may be any array or tensor, a PIL image, or another image or region.

        The shape is (height, width) or (height, width, channels). With four axes, the image is 3-D. `kind` may also be
        "1d", "1d_buffer", "1d_array", "2d_array" or "3d", and `order` names the channels, such as "bgra". Kernels see
        integers of 8 and 16 bits as 0 to 1, or -1 to 1, unless `normalized` is False. Channels of 64 bits become 32.
        """
        return _images.image_of(self, pixels, kind, order, normalized, access)

    def empty_image(
        self,
        shape: Shape,
        dtype: DTypeLike = np.float32,
        kind: str | None = None,
        order: str | None = None,
        normalized: bool | None = None,
        access: str = "read_write",
    ) -> _images.Image:
        """An image whose pixels are undefined. The options are those of image()."""
        return _images.empty_image(self, format_of(sizes_of(shape), np.dtype(dtype), kind, order, normalized), access)

    def sampler(
        self, normalized: bool = False, addressing: str = "clamp_to_edge", filter: str = "nearest"
    ) -> _images.Sampler:
        """The argument for a sampler_t. Normalized coordinates go from 0 to 1 across an image.

        `addressing` may also be "clamp", "repeat", "mirrored_repeat" or "none", and `filter` "linear".
        """
        mode = constant_named(addressing, _core.ADDRESSINGS, "`addressing`")
        return _core.sampler_create(self, bool(normalized), mode, constant_named(filter, _core.FILTERS, "`filter`"))

    def load(self, code: str | bytes | _programs.Code, **options: Any) -> _programs.Program:
        """As gpushim.load(), for this device."""
        return _programs.load(code, self, **options)

    def load_file(self, path: _programs.Text, **options: Any) -> _programs.Program:
        """As gpushim.load_file(), for this device."""
        return _programs.load_file(path, self, **options)


def device(selector: str = "") -> Device:
    """The best device that matches a selector such as "gpu,fp64|host". With no selector, the default device."""
    return _core.device_select(str(selector))


def devices(selector: str = "", *, each_card_once: bool = False) -> list[Device]:
    """All the devices that match the selector, best first."""
    return _core.device_list(str(selector), _core.LIST_EACH_CARD_ONCE if each_card_once else 0)


class Attempt(NamedTuple):
    """One file or name that was tried in the search for a driver, and the outcome."""

    path: str
    ok: bool
    outcome: str
    advice: str


class Driver(NamedTuple):
    """The result of the search for a driver. If it cannot be used, `reason` says why, and what to do about it."""

    name: str
    ok: bool
    version: str
    reason: str
    attempts: list[Attempt]


def driver(name: str) -> Driver:
    """Opens a backend, a compiler or a linear algebra library, and reports the result."""
    ok, version, reason, count = _core.driver_report(str(name))
    return Driver(name, ok, version, reason, [Attempt(*_core.driver_attempt(name, index)) for index in range(count)])


def drivers() -> list[Driver]:
    """The result of driver() for every backend and compiler."""
    return [driver(name) for name in list_names(_core.driver_name)]
