"""Every format is read and written as the specification says, in every kind of image."""

import numpy as np
import pytest
from image_kernels import (
    colors_read,
    every_position,
    for_each_format,
    make_image,
    program_for,
    random_pixels,
    write_colors,
)
from image_model import FORMATS, KINDS, Format, Kind

# CI has every format in two dimensions, and a few formats in each other kind.
each_format = for_each_format(KINDS, lambda kind, format: kind.name == "2d" or format in FORMATS[::29])


def assert_converted_as_specified(found, expected, format):
    """A normalised integer may be off by 1.5 ulp, but 0, 1 and -1 are exact."""
    allowed = 1.5 * np.spacing(abs(expected).astype("f4")) * (format.normalized & (expected % 1 != 0))
    wrong = ~(abs(found - expected) <= allowed)
    assert not wrong.any(), f"{found[wrong][:4]} should be {expected[wrong][:4]}"


def colors_to_write(format, count):
    random = np.random.default_rng(2)
    if format.is_real:
        colors = random.uniform(-1.3, 1.3, (count, 4)).astype("f4")
        colors[:5] = np.array([0, 1, np.inf, 1e30, 65520], "f4")[:, None]
        colors[5:9] = np.array([-1, -np.inf, 3e-6, np.nan if format.normalized else -1e30], "f4")[:, None]
        return colors
    limits = np.iinfo(format.color_dtype)
    colors = random.integers(limits.min, limits.max, (count, 4), format.color_dtype, endpoint=True)
    return colors >> random.integers(0, 32, colors.shape, format.color_dtype)


@each_format
def test_a_read_gives_the_specified_color(device, kind, format):
    pixels = random_pixels(kind, format)
    image = make_image(device, kind, format, pixels)
    found = colors_read(program_for(device, kind)[f"read_{format.suffix}"], image, format, every_position(kind))
    assert_converted_as_specified(found, format.colors_of(pixels).reshape(-1, 4), format)


@each_format
def test_a_write_stores_the_specified_pixel(device, kind, format):
    image = make_image(device, kind, format, random_pixels(kind, format))
    at = every_position(kind)
    colors = colors_to_write(format, len(at))
    is_driver = device.backend == "opencl"
    if is_driver and format.is_real:
        # Drivers differ beyond a format's range. Intel's stores a NaN as 1, and NVIDIA's does not reach -32768.
        colors = np.nan_to_num(colors, nan=0).clip(-1, 2)
    write_colors(program_for(device, kind)[f"write_{format.suffix}"], image, at, colors)
    found, expected = image.numpy().reshape(len(at), -1), format.pixels_of(colors)
    step = 0
    if is_driver:  # the rounding is only recommended, and NVIDIA's is not always to the nearest
        step = abs(np.spacing(expected)).max() if format.dtype == "f2" else int(format.normalized)
    np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=0, atol=step)


@each_format
def test_a_fill_stores_what_a_write_would(device, kind, format):
    image = make_image(device, kind, format, random_pixels(kind, format))
    color = np.array([0.25, -1.7, 1.5, 0.501] if format.is_real else [3, 127, 0, 64], format.color_dtype)
    image.fill(color.tolist())
    found = image.numpy().reshape(-1, format.channels)
    np.testing.assert_array_equal(found, np.broadcast_to(format.pixels_of(color), found.shape))


@pytest.mark.parametrize("name", ["u1", "i1", "u2", "i2", "f2"])
@pytest.mark.parametrize("order", ["r", "rgba"])
def test_every_value_of_a_narrow_channel_is_read_rightly_and_written_back_unchanged(cross_compiling, order, name):
    format = Format(order, np.dtype(name), name != "f2")
    kind = Kind("2d", (256 // format.channels, 256), 2)
    pixels = np.arange(1 << 16).astype(f"u{format.dtype.itemsize}").view(name).reshape(*kind.shape, -1).copy()
    pixels[np.isnan(pixels)] = 0
    image = make_image(cross_compiling, kind, format, pixels)
    program, at = program_for(cross_compiling, next(each for each in KINDS if each.name == "2d")), every_position(kind)
    colors = colors_read(program.read_f, image, format, at)
    expected = format.colors_of(pixels).reshape(-1, 4)
    finite = np.isfinite(expected)
    assert_converted_as_specified(colors[finite], expected[finite], format)
    np.testing.assert_array_equal(colors[~finite], expected[~finite])

    image.fill([0, 0, 0, 0])
    write_colors(program.write_f, image, at, colors)
    # The most negative integer reads as -1, as its neighbour does.
    restored = np.maximum(pixels, -np.iinfo(name).max) if name.startswith("i") else pixels
    np.testing.assert_array_equal(image.numpy().reshape(pixels.shape), restored)
