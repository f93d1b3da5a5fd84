"""An array as memory: its shape, its parts, and copies to and from NumPy."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, TypeVar

import numpy as np

from . import _core
from ._elements import element_of, type_of
from ._native import Error, Handle, call, new_handle, require
from ._queues import Queue

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._devices import Device

Shape = SupportsIndex | Iterable[SupportsIndex]
Self = TypeVar("Self", bound="Buffer")


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    device: Device


def sizes_of(shape: Shape) -> tuple[int, ...]:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def bytes_of(layout: Layout) -> int:
    if layout.dtype.hasobject or layout.dtype.kind in "SU" or layout.dtype.itemsize == 0:
        raise Error(f"a device holds only plain data, and not {layout.dtype}")
    if any(size < 0 for size in layout.shape):
        raise Error(f"the shape {layout.shape} has a negative size")
    return math.prod(layout.shape) * layout.dtype.itemsize


class Buffer(_core.Storage, Handle):
    """Contiguous elements in row-major order."""

    __slots__ = ("__weakref__",)
    _layout: Layout

    @classmethod
    def _adopt(cls: type[Self], handle: int, layout: Layout) -> Self:
        shape, dtype, device = layout
        as_argument = element_of(dtype, shape[-1:] == (3,))
        return _core.adopt_storage(cls, handle, device, type_of(dtype), as_argument, math.prod(shape), layout)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout.dtype

    @property
    def device(self) -> Device:
        return self._layout.device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __repr__(self) -> str:
        return f"<gpushim.{type(self).__name__} {self.shape} of {self.dtype} on {self.device.id}>"

    def _ready(self, queue: Queue | None) -> Queue:
        """The queue, once its work has finished. The library's own wait could not be interrupted."""
        queue = self.device.queue if queue is None else queue
        require(queue, Queue, "queue")
        queue.wait()
        return queue

    def set(self: Self, values: ArrayLike, queue: Queue | None = None) -> Self:
        """Copies in values of the same shape, converted within their kind. Integers must fit."""
        given = np.asarray(values)
        are_integers = given.dtype.kind in "iu" and self.dtype.kind in "iu"
        is_like = given.shape == self.shape and (are_integers or np.can_cast(given.dtype, self.dtype, "same_kind"))
        host = np.ascontiguousarray(given, self.dtype) if is_like else None
        if host is None or (
            are_integers and given.dtype != self.dtype and not np.array_equal(host.ravel(), given.ravel())
        ):
            raise Error(f"values {given.shape} of {given.dtype} do not fit {self!r}")
        call("buffer_write", self._ready(queue), self, 0, host.ctypes.data, host.nbytes)
        return self

    def numpy(self, out: NDArray[Any] | None = None, queue: Queue | None = None) -> NDArray[Any]:
        """A copy, after the queue's work."""
        host = np.empty(self.shape, self.dtype) if out is None else out
        if (host.shape, host.dtype) != (self.shape, self.dtype) or not (
            host.flags.c_contiguous and host.flags.writeable
        ):
            raise Error(f"`out` must be writable, contiguous and like {self!r}, and is {host.shape} of {host.dtype}")
        call("buffer_read", self._ready(queue), self, 0, host.ctypes.data, host.nbytes)
        return host

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"NumPy can only have a copy of {self!r}")
        return np.asarray(self.numpy(), dtype)

    def _pattern(self, value: Any) -> bytes:
        element = None if np.array(value).dtype.kind in "OSU" else np.array(value).astype(self.dtype)
        if element is None or element.ndim > 0 or (self.dtype.kind in "biu" and element.item() != value):
            raise Error(f"{value!r} is no element of {self!r}")
        return element.tobytes()

    def fill(self: Self, value: Any, queue: Queue | None = None) -> Self:
        if queue is not None:
            require(queue, Queue, "queue")
        call("buffer_fill", queue, self, 0, self.nbytes, self._pattern(value), self.dtype.itemsize)
        return self

    def _require_like(self, other: Buffer) -> None:
        require(other, Buffer, "source")
        if (other.shape, other.dtype) != (self.shape, self.dtype):
            raise Error(f"{other!r} and {self!r} differ in shape or type")

    def copy_from(self: Self, source: Buffer, queue: Queue | None = None) -> Self:
        """Of the same shape and type, on any device."""
        self._require_like(source)
        if queue is not None:
            require(queue, Queue, "queue")
        call("buffer_copy", queue, self, 0, source, 0, self.nbytes)
        return self

    def _view(self: Self, first: int, shape: tuple[int, ...]) -> Self:
        layout = self._layout._replace(shape=shape)
        return self._adopt(new_handle("buffer_view", self, first * self.dtype.itemsize, bytes_of(layout)), layout)

    def reshape(self: Self, *shape: Any) -> Self:
        """The same elements in another shape, one of whose sizes may be -1."""
        return self._view(0, np.broadcast_to(0, self.shape).reshape(*shape).shape)

    def __len__(self) -> int:
        return len(np.broadcast_to(0, self.shape))

    def __getitem__(self: Self, index: SupportsIndex | slice) -> Self:
        """A part that shares the elements: one row, or a slice of rows with no step."""
        if isinstance(index, bool) or not (isinstance(index, slice) or hasattr(index, "__index__")):
            raise IndexError(f"an array takes one row's number or a slice of rows, and not {index!r:.60}: use x[i][j]")
        rows, each = range(len(self))[index], math.prod(self.shape[1:])
        if isinstance(rows, int):
            return self._view(rows * each, self.shape[1:])
        if rows.step != 1:
            raise IndexError("an array is contiguous, so a slice of it has no step")
        return self._view(min(rows.start, len(self)) * each, (len(rows), *self.shape[1:]))

    def __setitem__(self, index: SupportsIndex | slice, values: Any) -> None:
        part = self[index]
        if isinstance(values, Buffer):
            part.copy_from(values)
        else:
            (part.fill if np.ndim(values) == 0 else part.set)(values)

    def __iter__(self: Self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __int__(self) -> int:
        return int(self.numpy().item())
