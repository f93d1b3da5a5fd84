"""Images as sections 8.2 and 8.3 of the OpenCL 1.2 specification define them, in NumPy."""

import itertools
from typing import NamedTuple

import numpy as np

# For each channel order: which of red, green, blue and alpha each stored channel holds, and what a read gives. In that
# result a digit is a stored channel, "_" is 0 and "+" is 1.
ORDERS = {
    "r": ("r", "0__+"),
    "a": ("a", "___0"),
    "rg": ("rg", "01_+"),
    "ra": ("ra", "0__1"),
    "rgba": ("rgba", "0123"),
    "bgra": ("bgra", "2103"),
    "argb": ("argb", "1230"),
    "intensity": ("r", "0000"),
    "luminance": ("r", "000+"),
}


class Format(NamedTuple):
    order: str
    dtype: np.dtype
    normalized: bool

    def __str__(self):
        return f"{self.order}-{self.dtype}{'-normalized' if self.normalized else ''}"

    @property
    def channels(self):
        return len(ORDERS[self.order][0])

    @property
    def is_real(self):
        return self.normalized or self.dtype.kind == "f"

    @property
    def suffix(self):
        """Of the functions that read and write it."""
        return "f" if self.is_real else {"i": "i", "u": "ui"}[self.dtype.kind]

    @property
    def color_dtype(self):
        return np.dtype("f4" if self.is_real else f"{self.dtype.kind}4")

    @property
    def is_valid(self):
        if self.order in ("bgra", "argb"):
            return self.dtype.itemsize == 1
        return self.is_real or self.order not in ("intensity", "luminance")

    @property
    def border(self):
        return np.array([0, 0, 0, self.order in ("r", "rg", "luminance")], float)

    def colors_of(self, pixels):
        """What a read gives, as doubles."""
        values = pixels.astype(float)
        if self.normalized:
            values = np.maximum(values / np.iinfo(self.dtype).max, -1)
        constants = {"_": np.zeros(values.shape[:-1]), "+": np.ones(values.shape[:-1])}
        parts = [constants[part] if part in constants else values[..., int(part)] for part in ORDERS[self.order][1]]
        return np.stack(parts, axis=-1)

    def pixels_of(self, colors):
        """What a write stores."""
        values = colors[..., ["rgba".index(channel) for channel in ORDERS[self.order][0]]]
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                return values.astype(self.dtype)
        limits = np.iinfo(self.dtype)
        if self.normalized:
            values = np.rint(np.nan_to_num(values, nan=0).clip(-2, 2) * np.float32(limits.max))
        return np.clip(values.astype("i8"), limits.min, limits.max).astype(self.dtype)


CHANNEL_TYPES = [(name, True) for name in ("u1", "u2", "i1", "i2")]
CHANNEL_TYPES += [(name, False) for name in ("u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4")]
FORMATS = [Format(order, np.dtype(name), normalized) for order in ORDERS for name, normalized in CHANNEL_TYPES]
FORMATS = [format for format in FORMATS if format.is_valid]


class Kind(NamedTuple):
    name: str
    size: tuple  # for the tests: the width first, and any layers last
    axes: int  # how many of those a sampler addresses

    def __str__(self):
        return self.name

    @property
    def shape(self):
        return self.size[::-1]


KINDS = [
    Kind("1d", (23,), 1),
    Kind("1d_buffer", (23,), 1),
    Kind("1d_array", (11, 3), 1),
    Kind("2d", (7, 5), 2),
    Kind("2d_array", (7, 5, 3), 2),
    Kind("3d", (7, 5, 4), 3),
]
SAMPLED_KINDS = [kind for kind in KINDS if kind.name != "1d_buffer"]


class Sampler(NamedTuple):
    normalized: bool
    addressing: str
    filter: str

    def __str__(self):
        coordinates = f"CLK_NORMALIZED_COORDS_{str(self.normalized).upper()}"
        return f"{coordinates} | CLK_ADDRESS_{self.addressing.upper()} | CLK_FILTER_{self.filter.upper()}"


ADDRESSING = ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")
SAMPLERS = [Sampler(*fields) for fields in itertools.product((False, True), ADDRESSING, ("nearest", "linear"))]
SAMPLERS = [sampler for sampler in SAMPLERS if sampler.normalized or "repeat" not in sampler.addressing]


def taps_along(sampler, s, size):
    """Pairs of a pixel's index and its weight, along one axis. `s` is of floats, whose arithmetic is the kernel's."""
    half, width = np.float32(0.5), np.float32(size)
    if sampler.addressing == "repeat":
        u = (s - np.floor(s)) * width
    elif sampler.addressing == "mirrored_repeat":
        u = abs(s - 2 * np.rint(half * s)) * width
    else:
        u = s * width if sampler.normalized else s

    if sampler.filter == "nearest":
        taps = [(np.floor(u), np.ones(len(u)))]
    else:
        first = np.floor(u - half)
        weight = (u - half - first).astype(float)
        taps = [(first, 1 - weight), (first + 1, weight)]

    def addressed(index):
        if sampler.addressing == "repeat":
            return index % size
        return np.clip(index, -1, size) if sampler.addressing == "clamp" else np.clip(index, 0, size - 1)

    return [(addressed(index).astype(int), weight) for index, weight in taps]


def sample(kind, format, pixels, sampler, coordinates):
    """The colours at the coordinates, which are rows of floats with x first."""
    bordered = np.empty([*(size + 2 for size in kind.shape), 4])
    bordered[...] = format.border
    bordered[tuple(slice(1, -1) for _ in kind.size)] = format.colors_of(pixels)

    taps = [taps_along(sampler, coordinates[:, axis], kind.size[axis]) for axis in range(kind.axes)]
    if len(kind.size) > kind.axes:
        layer = np.clip(np.rint(coordinates[:, kind.axes]), 0, kind.size[-1] - 1).astype(int)
        taps.append([(layer, np.ones(len(layer)))])
    colors = 0
    for corner in itertools.product(*taps):
        indices, weights = zip(*corner, strict=True)
        colors = colors + np.prod(weights, axis=0)[:, None] * bordered[tuple(index + 1 for index in indices[::-1])]
    return colors
