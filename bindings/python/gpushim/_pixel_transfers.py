"""Moves pixels between a region of an image and host memory, device arrays or other libraries' tensors."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _borrowing, _core, _streams, _transfers
from ._errors import Error
from ._memory import allocate, is_array
from ._rectangles import CopyEnd, dense_end, pixels_end

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._arrays import Array
    from ._devices import Device
    from ._images import ImageRegion
    from ._queues import Queue


def _with_plain_channels(picture: Any) -> Any:
    """A PIL image whose numbers are not grey, red, green, blue or alpha, such as a palette's indices, is converted."""
    if picture.mode in ("L", "RGB", "RGBA", "F") or picture.mode.startswith("I"):
        return picture
    if picture.mode == "1":
        return picture.convert("L")
    has_alpha = picture.mode in ("LA", "PA", "RGBa") or "transparency" in picture.info
    return picture.convert("RGBA" if has_alpha else "RGB")


@contextmanager
def reading(pixels: Any, device: Device, queue: Queue | None = None) -> Iterator[Array | NDArray[Any]]:
    """Gives the pixels as an array on the device, or as a NumPy array. A tensor's owner waits for the block's work."""
    if "PIL.Image" in sys.modules and isinstance(pixels, sys.modules["PIL.Image"].Image):
        pixels = _with_plain_channels(pixels)
    if is_array(pixels):
        yield pixels if pixels.device is device else pixels.numpy()
    elif isinstance(pixels, np.ndarray) or not _borrowing.is_tensor(pixels):
        yield np.asarray(pixels)
    else:
        array, stream = _borrowing.borrow(pixels, "`pixels`")
        if array.device is not device:
            yield array.numpy()
            return
        if queue is not None:
            queue.after(device.queue.record())  # which follows the tensor's stream
        yield array
        _streams.make_wait([stream], queue or device.queue)


def direct_end(region: ImageRegion, x: Array | NDArray[Any]) -> CopyEnd | None:
    """The array as an end of a copy, if it holds the region's pixels just as the image does, apart from a pitch."""
    pixel_format = region.image._format
    if pixel_format.is_padded or (x.shape, x.dtype) != (region.shape, region.dtype):
        return None
    return pixels_end(x, region._size, pixel_format.stored_channels)


def _stored_shape(region: ImageRegion) -> tuple[int, ...]:
    return (*region.shape[:-1], 4) if region.image._format.is_padded else region.shape


def write_host(region: ImageRegion, given: NDArray[Any], queue: Queue | None) -> None:
    host, end = given, direct_end(region, given)
    if end is None:
        host = _transfers.cast_like(given, region, region.__repr__)
        if region.image._format.is_padded:
            padded = np.empty(_stored_shape(region), region.dtype)
            padded[..., :3], padded[..., 3] = host, region.image._format.opaque
            host = padded
        end = dense_end(host)
    _core.copy_region(_transfers.wait_for_queue(region.device, queue), region._end, end, region._size)


def write_array(region: ImageRegion, source: Array, queue: Queue | None) -> None:
    """`source` is on the image's device."""
    if source.shape != region.shape:
        raise Error(f"values {source.shape} of {source.dtype} do not fit {region!r}")
    # Conversions run only on the default queue, and the host checks that integers fit.
    if source.dtype != region.dtype and source.dtype.kind == region.dtype.kind == "f" and queue is None:
        source = source.astype(region.dtype)
    if source.dtype != region.dtype:
        return write_host(region, source.numpy(queue=queue), queue)
    end = direct_end(region, source)
    if end is None:
        dense = allocate(region.device, _stored_shape(region), region.dtype)
        is_padded = region.image._format.is_padded
        if is_padded:
            dense.fill(region.image._format.opaque, queue)
        _transfers.copy_into(dense[..., :3] if is_padded else dense, source, queue, is_new=True)
        end = dense_end(dense)
    return _core.copy_region(queue, region._end, end, region._size)


def read_host(region: ImageRegion, out: NDArray[Any], queue: Queue | None) -> NDArray[Any]:
    if (out.shape, out.dtype) != (region.shape, region.dtype) or not out.flags.writeable:
        raise Error(f"`out` must be writable and like {region!r}, and is {out.shape} of {out.dtype}")
    end = direct_end(region, out)
    dense = np.empty(_stored_shape(region), region.dtype) if end is None else out
    _core.copy_region(
        _transfers.wait_for_queue(region.device, queue), end or dense_end(dense), region._end, region._size
    )
    if end is None:
        out[...] = dense[..., :3] if region.image._format.is_padded else dense
    return out


def read_array(region: ImageRegion, out: Array, queue: Queue | None) -> Array:
    if (out.shape, out.dtype) != (region.shape, region.dtype):
        raise Error(f"`out` must be like {region!r}, and is {out.shape} of {out.dtype}")
    end = direct_end(region, out) if out.device is region.device else None
    dense = allocate(region.device, _stored_shape(region), region.dtype) if end is None else out
    _core.copy_region(queue, end or dense_end(dense), region._end, region._size)
    if end is None:
        _transfers.copy_into(out, dense[..., :3] if region.image._format.is_padded else dense, queue, is_new=True)
    return out
