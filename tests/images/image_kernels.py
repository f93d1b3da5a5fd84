"""Generates kernels that read and write an image at coordinates from a buffer, and makes their inputs."""

import functools

import numpy as np
import pytest
import rigs
from image_model import FORMATS

COLOR_TYPES = {"f": "float4", "i": "int4", "ui": "uint4"}


def parameter(kind, access):
    return f"{access} image{kind.name}_t image"


def coordinates_in(kind):
    """The expression for a work-item's coordinates."""
    return "at[get_global_id(0)]." + {1: "x", 2: "xy", 3: "xyzw"}[len(kind.size)]


def reader(name, kind, suffix, coordinate_type, sampler):
    """`sampler` is a constant's name, "sampler" for an argument, or None."""
    extra = ", sampler_t sampler" if sampler == "sampler" else ""
    arguments = ", ".join(filter(None, ["image", sampler, coordinates_in(kind)]))
    return f"""
        kernel void {name}({parameter(kind, "read_only")}, global const {coordinate_type}4* at,
                           global {COLOR_TYPES[suffix]}* colors{extra}) {{
          colors[get_global_id(0)] = read_image{suffix}({arguments});
        }}"""


def writer(kind, suffix):
    return f"""
        kernel void write_{suffix}({parameter(kind, "write_only")}, global const int4* at,
                                   global const {COLOR_TYPES[suffix]}* colors) {{
          write_image{suffix}(image, {coordinates_in(kind)}, colors[get_global_id(0)]);
        }}"""


@functools.cache
def program_for(device, kind, math=None):
    """Has read_S and write_S for each suffix S, and sample_S and sample_ints_S if the kind takes a sampler."""
    source = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    for suffix in COLOR_TYPES:
        source += reader(f"read_{suffix}", kind, suffix, "int", None) + writer(kind, suffix)
        if kind.name != "1d_buffer":
            source += reader(f"sample_{suffix}", kind, suffix, "float", "sampler")
            source += reader(f"sample_ints_{suffix}", kind, suffix, "int", "sampler")
    return device.load(source, **({"math": math} if math else {}))


def make_image(device, kind, format, pixels):
    options = {"normalized": format.normalized} if format.dtype.kind != "f" else {}
    return device.image(pixels, kind=kind.name, order=format.order, **options)


def for_each_format(kinds, is_in_ci):
    """Makes a test of `check(device, kind, format)` for each kind, and an exhaustive one with the other formats. It
    reports all the formats that fail. An OpenCL driver may lack some, but the other backends have them all."""

    def decorate(check):
        def test(gpushim, conformant, kind, in_ci):
            faults, checked = [], 0
            for format in (one for one in FORMATS if is_in_ci(kind, one) == in_ci):
                try:
                    check(conformant, kind, format)
                    checked += 1
                except AssertionError as fault:
                    faults.append(f"{format}: {' '.join(str(fault).split())[:300]}")
                except gpushim.Error as error:
                    if conformant.backend != "opencl" or error.status != "unsupported":
                        raise
            assert not faults, "\n".join([f"{len(faults)} formats fail, and {checked} pass", *faults])
            if checked == 0:
                pytest.skip(f"{conformant.name} has none of these formats")

        cases = [pytest.param(kind, True, id=str(kind)) for kind in kinds]
        with_more = [kind for kind in kinds if not all(is_in_ci(kind, format) for format in FORMATS)]
        cases += [rigs.exhaustive(kind, False, id=f"{kind}-rest") for kind in with_more]
        return pytest.mark.parametrize(("kind", "in_ci"), cases)(test)

    return decorate


def random_pixels(kind, format):
    """Integers start with their extremes."""
    random = np.random.default_rng(1)
    shape = (*kind.shape, format.channels)
    if format.dtype.kind == "f":
        return random.uniform(-2, 2, shape).astype(format.dtype)
    limits = np.iinfo(format.dtype)
    pixels = random.integers(limits.min, limits.max, shape, format.dtype, endpoint=True)
    pixels.flat[:4] = [limits.min, limits.max, limits.min + 1, 0]
    return pixels


def padded(coordinates, dtype):
    """Rows of four."""
    rows = np.zeros((len(coordinates), 4), dtype)
    rows[:, : coordinates.shape[1]] = coordinates
    return rows


def every_position(kind):
    """In the order of memory."""
    return padded(np.array(list(np.ndindex(kind.shape)))[:, ::-1], "i4")


def colors_read(kernel, image, format, at, *sampler):
    colors = kernel.device.zeros((len(at), 4), format.color_dtype)
    kernel(image, kernel.device.array(at), colors, *sampler, size=len(at))
    return colors.numpy()


def write_colors(kernel, image, at, colors):
    kernel(image, kernel.device.array(at), kernel.device.array(colors), size=len(at))
