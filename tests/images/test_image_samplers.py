"""Every sampler addresses and filters as the specification says, and no coordinate reaches outside an image."""

import functools
import itertools

import numpy as np
import pytest
import rigs
from image_kernels import (
    colors_read,
    for_each_format,
    make_image,
    padded,
    program_for,
    random_pixels,
    reader,
    write_colors,
)
from image_model import FORMATS, KINDS, SAMPLED_KINDS, SAMPLERS, Format, Sampler, sample

RGBA_FLOAT = Format("rgba", np.dtype("f4"), False)
# Those with inline code, and one of each sort of border without.
SAMPLED_IN_CI = {"rgba-float32", "rgba-uint8-normalized", "r-float32", "r-uint8-normalized"}
SAMPLED_IN_CI |= {"rg-float16", "bgra-int8-normalized", "r-int16"}
each_format = for_each_format(SAMPLED_KINDS, lambda kind, format: str(format) in SAMPLED_IN_CI)
SPANS = ((-3, 4), (-0.3, 1.3))  # of random coordinates, in sizes of the image


def coordinates_for(kind, sampler, avoids_edges):
    """Random ones, up to three images away. Half of them lie on the edges and centres of pixels, unless that is to be
    avoided: a driver may round those either way."""
    random = np.random.default_rng(3)
    size = np.array(kind.size)
    if sampler.addressing == "none":
        at = random.uniform(0.5, size - 0.5, (400, len(size)))
    else:
        at = np.concatenate([random.uniform(low * size, high * size, (200, len(size))) for low, high in SPANS])
    if avoids_edges:
        at = np.floor(at * 4) / 4 + 1 / 8
    else:
        at[::2] = np.rint(at[::2] * 2) / 2
    if sampler.normalized:
        at[:, : kind.axes] /= size[: kind.axes]
    return padded(at, "f4")


def check(device, kernel, kind, format, sampler, *argument):
    pixels = random_pixels(kind, format)
    is_driver = device.backend == "opencl"
    at = coordinates_for(kind, sampler, avoids_edges=is_driver)
    found = colors_read(kernel, make_image(device, kind, format, pixels), format, at, *argument)
    # A GPU's texture units keep 8 bits of each weight.
    tolerance = 3e-2 if is_driver and sampler.filter == "linear" else 1e-6
    expected = sample(kind, format, pixels, sampler, at)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=str(sampler))


@each_format
def test_a_sampler_argument_gives_the_specified_color(device, kind, format):
    kernel = program_for(device, kind)[f"sample_{format.suffix}"]
    for sampler in SAMPLERS:
        if format.is_real or sampler.filter == "nearest":
            check(device, kernel, kind, format, sampler, device.sampler(**sampler._asdict()))


@functools.cache
def program_with_constants(device, kind):
    constants = "".join(f"constant sampler_t k{number} = {sampler};\n" for number, sampler in enumerate(SAMPLERS))
    kernels = [reader(f"sample{number}", kind, "f", "float", f"k{number}") for number in range(len(SAMPLERS))]
    return device.load(constants + "".join(kernels))


@pytest.mark.parametrize(
    "kind", [kind if kind.name == "2d" else rigs.exhaustive(kind) for kind in SAMPLED_KINDS], ids=str
)
def test_a_constant_sampler_gives_the_specified_color(cross_compiling, kind):
    program = program_with_constants(cross_compiling, kind)
    for format, (number, sampler) in itertools.product(FORMATS, enumerate(SAMPLERS)):
        if format.is_real and str(format) in SAMPLED_IN_CI:
            check(cross_compiling, program[f"sample{number}"], kind, format, sampler)


@each_format
def test_integer_coordinates_are_clamped_to_the_edge_or_the_border(device, kind, format):
    pixels = random_pixels(kind, format)
    image = make_image(device, kind, format, pixels)
    kernel = program_for(device, kind)[f"sample_ints_{format.suffix}"]
    at = padded(np.array(list(itertools.product(*(range(-2, size + 2) for size in kind.size)))), "i4")
    for sampler in (Sampler(False, "clamp_to_edge", "nearest"), Sampler(False, "clamp", "nearest")):
        found = colors_read(kernel, image, format, at, device.sampler(**sampler._asdict()))
        np.testing.assert_allclose(found, sample(kind, format, pixels, sampler, at.astype("f4")), rtol=0, atol=1e-6)


WILD_INTEGERS = [-(2**31), -(2**31) + 1, -(2**16), -1, 0, 2, 23, 2**16, 2**24, 2**30, 2**31 - 2, 2**31 - 1]
WILD_FLOATS = [*WILD_INTEGERS, np.nan, np.inf, -np.inf, 3e38, -3e38, 2.0**32, -1e-45, -1e-9, 1 - 2.0**-24]
WILD_CASES = [
    (pytest.param if math is None else rigs.exhaustive)(kind, math, id=f"{kind}-{math}")
    for kind in KINDS
    for math in (None, "fast")
]


def wild_coordinates(kind, values, dtype):
    return padded(np.array(list(itertools.product(values, repeat=len(kind.size)))), dtype)


@pytest.mark.parametrize(("kind", "math"), WILD_CASES)
def test_a_wild_coordinate_reads_only_the_image_or_its_border(cross_compiling, kind, math):
    """Every pixel is 7, so a colour that is above that, or not a blend of it with 0, came from other memory."""
    program = program_for(cross_compiling, kind, math)
    sevens = np.full((*kind.shape, 4), 7, "f4")
    before, image, after = (make_image(cross_compiling, kind, RGBA_FLOAT, sevens * factor) for factor in (99, 1, 99))
    integers = wild_coordinates(kind, WILD_INTEGERS, "i4")
    assert (colors_read(program.read_f, image, RGBA_FLOAT, integers) == 7).all()
    if kind not in SAMPLED_KINDS:
        return
    for sampler in SAMPLERS:
        for kernel, at in (
            (program.sample_ints_f, integers),
            (program.sample_f, wild_coordinates(kind, WILD_FLOATS, "f4")),
        ):
            found = colors_read(kernel, image, RGBA_FLOAT, at, cross_compiling.sampler(**sampler._asdict()))
            lowest = 0 if sampler.addressing == "clamp" else 6.999
            assert ((found >= lowest) & (found < 7.001)).all(), sampler
    del before, after


@pytest.mark.parametrize(("kind", "math"), WILD_CASES)
def test_a_write_outside_the_image_is_dropped(cross_compiling, kind, math):
    zeros = np.zeros((*kind.shape, 4), "f4")
    before, image, after = (make_image(cross_compiling, kind, RGBA_FLOAT, zeros) for _ in range(3))
    at = wild_coordinates(kind, sorted({*WILD_INTEGERS, *kind.size}), "i4")
    write_colors(program_for(cross_compiling, kind, math).write_f, image, at, np.ones((len(at), 4), "f4"))

    expected = zeros.copy()
    inside = at[((at[:, : len(kind.size)] >= 0) & (at[:, : len(kind.size)] < kind.size)).all(axis=1)]
    expected[tuple(inside[:, : len(kind.size)].T[::-1])] = 1
    np.testing.assert_array_equal(image.numpy(), expected)
    assert not before.numpy().any()
    assert not after.numpy().any()
