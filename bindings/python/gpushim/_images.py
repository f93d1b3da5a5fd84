"""Images, their regions, and samplers."""

from __future__ import annotations

import operator
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core, _pixel_transfers
from ._errors import Error
from ._handles import Handle, constant_named, handle_class, require
from ._layouts import IntTuple
from ._memory import allocate, is_array, is_read_only, require_array
from ._pixel_formats import Color, PixelFormat, format_of
from ._queues import Queue
from ._rectangles import CopyEnd

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._arrays import Array
    from ._devices import Device

Key = int | slice | EllipsisType


class Pixels:
    """What an image and a region of one can both do."""

    __slots__ = ()

    @property
    def _region(self) -> ImageRegion:
        raise NotImplementedError

    @property
    def device(self) -> Device:
        """The device that holds the pixels."""
        return _core.device_of(self._region.image)

    @property
    def shape(self) -> IntTuple:
        """The shape of the pixels as a NumPy array, such as (height, width, channels)."""
        return self._region._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype of a channel."""
        return self._region.image._format.dtype

    def numpy(self, out: NDArray[Any] | None = None, queue: Queue | None = None) -> NDArray[Any]:
        """Waits for the queue, and then downloads the pixels into a new NumPy array, or `out`, which may be a view."""
        if out is not None and not isinstance(out, np.ndarray):
            raise TypeError(f"`out` must be a NumPy array, not {type(out).__name__}: for a device array, use array()")
        return _pixel_transfers.read_host(self._region, np.empty(self.shape, self.dtype) if out is None else out, queue)

    def array(self, out: Array | None = None, queue: Queue | None = None) -> Array:
        """Queues a copy of the pixels into a new device array, or `out`, which may be a view."""
        out = allocate(self.device, self.shape, self.dtype) if out is None else out
        require_array(out, "out")
        return _pixel_transfers.read_array(self._region, out, queue)

    def set(self, pixels: Any, queue: Queue | None = None) -> None:
        """Copies in pixels of the same shape: anything that device.image() takes. An image must have the same format.

        They are cast by NumPy's same_kind rule, and integers must fit.
        """
        region = self._region
        if queue is not None:
            require(queue, Queue, "queue")
        if isinstance(pixels, Pixels) and is_plain_copy(region, pixels._region):
            _core.copy_region(queue, region._end, pixels._region._end, region._size)
            return
        if isinstance(pixels, Pixels):
            if not region.image._format.has_channels_of(pixels._region.image._format):
                raise Error(f"{pixels!r} and {self!r} differ in format: to copy the stored numbers, give its array()")
            pixels = pixels.array(queue=queue if pixels.device is region.device else None)
        with _pixel_transfers.reading(pixels, region.device, queue) as given:
            if isinstance(given, np.ndarray):
                _pixel_transfers.write_host(region, given, queue)
            else:
                _pixel_transfers.write_array(region, given, queue)

    def fill(self, color: Color, queue: Queue | None = None) -> None:
        """Sets every pixel as write_image would, so a normalized image takes 0 to 1.

        `color` is (red, green, blue, alpha), one number for each channel, or one for them all.
        """
        region = self._region
        _core.image_fill(queue, region.image, region._origin, region._size, region.image._format.rgba_of(color))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"{self!r} cannot become a NumPy array without a copy")
        host = self.numpy()
        host.flags.writeable = bool(copy)  # so that a write fails instead of being lost
        return np.asarray(host, dtype)


class ImageRegion(Pixels):
    """A rectangular part of an image, such as image[10:20, 5:9]. It can be read, set, filled and copied."""

    __module__ = "gpushim"
    __slots__ = ("_origin", "_shape", "_size", "image")

    def __init__(self, image: Image, keys: tuple[Key, ...] = ()) -> None:
        axes = image._format.axes
        spans = [_span_of(key, length) for key, length in zip(_one_for_each(keys, axes), axes, strict=True)]
        self.image = image
        # The library counts from the fastest axis.
        self._origin = (*(start for start, _, _ in spans[::-1]), 0, 0)[:3]
        self._size = (*(length for _, length, _ in spans[::-1]), 1, 1)[:3]
        self._shape = tuple(length for _, length, is_kept in spans if is_kept) + image._format.shape[len(axes) :]

    @property
    def _region(self) -> ImageRegion:
        return self

    @property
    def _end(self) -> CopyEnd:
        return CopyEnd(self.image, self._origin)

    def __repr__(self) -> str:
        is_whole = self._shape == self.image._format.shape
        return repr(self.image) if is_whole else f"<gpushim.ImageRegion {self._shape} of {self.image!r}>"


def _one_for_each(keys: tuple[Key, ...], axes: IntTuple) -> list[Key]:
    if keys[-1:] and keys[-1] is ...:
        keys = keys[:-1]
    if len(keys) > len(axes):
        raise IndexError(f"the image has {len(axes)} axes, and its channels cannot be indexed: use numpy() or array()")
    return [*keys, *[slice(None)] * (len(axes) - len(keys))]


def _span_of(key: Key, length: int) -> tuple[int, int, bool]:
    """The start and the length along one axis, and whether the axis remains in the shape."""
    if isinstance(key, slice):
        span = range(length)[key]
        if span.step != 1 or not span:
            raise IndexError(f"a region of an image has a step of 1 and is never empty, unlike {key} of {length}")
        return span.start, len(span), True
    if isinstance(key, bool) or not isinstance(key, int | np.integer):
        raise IndexError(f"an image is indexed with integers and slices, not {key!r:.60}: use numpy() or array()")
    if not -length <= key < length:
        raise IndexError(f"index {key} is outside an image's axis of size {length}")
    return operator.index(key) % length, 1, False


def is_plain_copy(to: ImageRegion, source: ImageRegion) -> bool:
    """Whether one copy of the library's does it. Regions of one image may overlap, and that copy forbids it."""
    starts = zip(to._origin, source._origin, to._size, strict=True)
    overlaps = to.image is source.image and all(abs(one - other) < length for one, other, length in starts)
    has_one_format = to.image._format.has_channels_of(source.image._format)
    is_like = (to.shape, to._size) == (source.shape, source._size)
    return has_one_format and is_like and to.device is source.device and not overlaps


@handle_class
class Image(Handle, Pixels):
    """The argument for an image2d_t, or another of OpenCL C's images. device.image() and empty_image() make one.

    Slicing it as a NumPy array gives an ImageRegion, and `image[10:20, 5:9] = pixels` sets one.
    """

    _format: PixelFormat
    _access: str
    _buffer: Array | None

    @property
    def _region(self) -> ImageRegion:
        return ImageRegion(self)

    @property
    def size(self) -> IntTuple:
        """The size of a launch that has a work-item for each pixel, such as (width, height)."""
        return self._format.axes[::-1]

    @property
    def kind(self) -> str:
        """Such as "2d" or "1d_array"."""
        return self._format.kind

    @property
    def order(self) -> str:
        """The channels, such as "rgba"."""
        return self._format.order

    @property
    def normalized(self) -> bool:
        """Whether it holds integers that kernels see as 0 to 1, or as -1 to 1 if they are signed."""
        return self._format.normalized

    @property
    def access(self) -> str:
        """What kernels may do: "read_only", "write_only" or "read_write"."""
        return self._access

    @property
    def buffer(self) -> Array | None:
        """For the kind "1d_buffer", the array that holds the pixels."""
        return self._buffer

    def __getitem__(self, key: Key | tuple[Key, ...]) -> ImageRegion:
        return ImageRegion(self, key if isinstance(key, tuple) else (key,))

    def __setitem__(self, key: Key | tuple[Key, ...], pixels: Any) -> None:
        self[key].set(pixels)

    def __repr__(self) -> str:
        kind, shape, dtype, order, _ = self._format
        return f"<gpushim.Image {kind} {shape} of {order} {dtype} on {self.device.id}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a gpushim Image cannot be pickled or copied: keep its numpy(), for device.image()")


@handle_class
class Sampler(Handle):
    """The argument for a sampler_t. device.sampler() makes one."""

    __slots__ = ()


def empty_image(device: Device, pixel_format: PixelFormat, access: str, buffer: Array | None = None) -> Image:
    accesses = constant_named(access, _core.ACCESSES, "`access`")
    if min(pixel_format.shape) < 1:
        raise Error(f"an image is never empty, and the shape is {pixel_format.shape}")
    if pixel_format.kind == "1d_buffer" and buffer is None:
        shape = (pixel_format.shape[0], 4) if pixel_format.is_padded else pixel_format.shape
        buffer = allocate(device, shape, pixel_format.dtype)
    size = (*pixel_format.axes[::-1], 1, 1)[:3]
    image = _core.image_create(device, *pixel_format.constants(), size, accesses, buffer)
    image._format, image._access, image._buffer = pixel_format, access, buffer
    return image


def _can_share(pixels: object, device: Device, pixel_format: PixelFormat) -> bool:
    if not is_array(pixels) or pixel_format.kind != "1d_buffer" or pixel_format.is_padded:
        return False
    is_plain = pixels._strides is None and not is_read_only(pixels)
    return is_plain and pixels.device is device and pixels.dtype == pixel_format.dtype


def image_of(
    device: Device, pixels: Any, kind: str | None, order: str | None, normalized: bool | None, access: str
) -> Image:
    if isinstance(pixels, Pixels):
        source = pixels._region.image._format
        axes = len(source.axes) - len(source.shape) + len(pixels.shape)  # an integer index drops one
        kind = kind or (source.kind if axes == len(source.axes) else f"{max(axes, 1)}d")
        normalized = source.normalized if normalized is None else normalized
        pixel_format = format_of(pixels.shape, pixels.dtype, kind, order or source.order, normalized)
        image = empty_image(device, pixel_format, access)
        image.set(pixels if pixel_format.has_channels_of(source) else pixels.array())
        return image
    with _pixel_transfers.reading(pixels, device) as given:
        pixel_format = format_of(given.shape, given.dtype, kind, order, normalized)
        if _can_share(pixels, device, pixel_format):
            return empty_image(device, pixel_format, access, pixels)
        image = empty_image(device, pixel_format, access)
        image.set(given)
    return image
