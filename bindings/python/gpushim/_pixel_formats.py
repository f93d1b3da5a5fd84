"""Works out an image's kind and format from a NumPy shape and dtype."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import Error
from ._handles import constant_named
from ._layouts import IntTuple

Color = float | Sequence[float] | np.ndarray[Any, Any]

# The axes of each kind, slowest first. The channels may follow as one more.
_AXES = {
    "1d": ("width",),
    "1d_buffer": ("width",),
    "1d_array": ("layers", "width"),
    "2d": ("height", "width"),
    "2d_array": ("layers", "height", "width"),
    "3d": ("depth", "height", "width"),
}
_DEFAULT_ORDERS = {1: "r", 2: "rg", 3: "rgb", 4: "rgba"}
# No device stores three channels, so these get a fourth.
_PADDED_ORDERS = {"rgb": "rgba", "bgr": "bgra"}


class PixelFormat(NamedTuple):
    """An image as Python sees it."""

    kind: str
    shape: IntTuple
    dtype: np.dtype[Any]
    order: str
    normalized: bool

    @property
    def axes(self) -> IntTuple:
        """The shape without the channels."""
        return self.shape[: len(_AXES[self.kind])]

    @property
    def is_padded(self) -> bool:
        """Whether the device stores an alpha channel that Python does not see."""
        return self.order in _PADDED_ORDERS

    @property
    def stored_channels(self) -> int:
        return 4 if self.is_padded else len(_letters(self.order))

    @property
    def opaque(self) -> int:
        """The stored value of an opaque alpha."""
        return 1 if self.dtype.kind == "f" else int(np.iinfo(self.dtype).max)

    def has_channels_of(self, other: PixelFormat) -> bool:
        """Whether the same bytes are the same colour in both."""
        return (self.dtype, self.order, self.normalized) == (other.dtype, other.order, other.normalized)

    def constants(self) -> tuple[int, int, int]:
        """The kind, order and channel_type of gpushim_image_info."""
        prefix = {"i": "snorm", "u": "unorm"}[self.dtype.kind] if self.normalized else self.dtype.kind
        order = _core.ORDERS[_PADDED_ORDERS.get(self.order, self.order)]
        return _core.IMAGE_KINDS[self.kind], order, _core.CHANNEL_TYPES[f"{prefix}{8 * self.dtype.itemsize}"]

    def rgba_of(self, color: Color) -> tuple[float, ...]:
        """Red, green, blue and alpha from one number, from four, or from one for each channel."""
        given = np.asarray(color)
        letters = "rgb" if self.is_padded else _letters(self.order)
        if given.dtype.kind not in "biuf" or given.shape not in ((), (4,), (len(letters),)):
            raise Error(f"`color` is {color!r:.60}, and must be a number, 4 numbers or one for each channel")
        if given.shape == (4,):
            return tuple(map(float, given))
        named = dict(zip(letters, np.broadcast_to(given, len(letters)), strict=True))
        named.setdefault("a", 1 if self.normalized else self.opaque)
        return tuple(float(named.get(letter, 0)) for letter in "rgba")


def _letters(order: str) -> str:
    return "r" if order in ("intensity", "luminance") else order


def _order_of(order: str | None, channels: int) -> str:
    if order is None:
        return _DEFAULT_ORDERS[channels]
    constant_named(order, dict.fromkeys(_PADDED_ORDERS, 0) | _core.ORDERS, "`order`")
    if channels == 3 and order in _PADDED_ORDERS.values():
        return order[:3]
    if len(_letters(order)) != channels:
        raise Error(f"the order {order!r} has {len(_letters(order))} channels, and the pixels have {channels}")
    return order


def _channel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """No image has channels of 64 bits, so those are narrowed to 32."""
    if dtype.kind not in "iuf":
        raise Error(f"an image holds integers or floats, not {dtype}: convert the pixels with astype()")
    return np.dtype(f"{dtype.kind}{min(dtype.itemsize, 4)}")


def format_of(
    shape: IntTuple, dtype: np.dtype[Any], kind: str | None, order: str | None, normalized: bool | None
) -> PixelFormat:
    kind = {1: "1d", 4: "3d"}.get(len(shape), "2d") if kind is None else kind
    constant_named(kind, _core.IMAGE_KINDS, "`kind`")
    axes = _AXES[kind]
    channels = shape[len(axes) :]
    if len(shape) < len(axes) or channels not in ((), (1,), (2,), (3,), (4,)):
        raise Error(
            f"an image of kind={kind!r} has the shape ({', '.join(axes)}), and may have a last axis of 1 to 4 "
            f"channels, but the shape is {shape}"
        )
    dtype = _channel_dtype(dtype)
    can_normalize = dtype.kind in "iu" and dtype.itemsize < 4
    if normalized and not can_normalize:
        raise Error(f"normalized=True needs integers of 8 or 16 bits, not {dtype}")
    is_normalized = can_normalize if normalized is None else bool(normalized)
    return PixelFormat(kind, shape, dtype, _order_of(order, channels[0] if channels else 1), is_normalized)
