"""What PoCL 3 would get wrong is refused. A PoCL that takes it must get it right."""

import numpy as np
import pytest

LAYERS = np.arange(3, dtype="f4").repeat(4).reshape(3, 1, 4)  # each pixel holds the number of its layer
READ_LAYER_1 = """
    kernel void read_layer(read_only image1d_array_t layers, global float* red{}) {{
      {}
      *red = read_imagef(layers, sampler, (float2)(0.5f, 1)).x;
    }}"""
CONSTANT = "const sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;"


def red_of(program, *sampler):
    red = program.device.zeros(1, "f4")
    program.read_layer(program.device.image(LAYERS, kind="1d_array"), red, *sampler, size=1)
    return red.numpy()[0]


@pytest.mark.parametrize("is_constant", [True, False])
def test_a_normalised_read_of_an_array_is_right_or_refused(gpushim, device_for, is_constant):
    device = device_for("pocl")
    program = device.load(READ_LAYER_1.format(*(("", CONSTANT) if is_constant else (", sampler_t sampler", ""))))
    try:
        outcome = red_of(program, *([] if is_constant else [device.sampler(normalized=True)]))
    except gpushim.Error as error:
        outcome = (error.status, "wrong layer of `layers`" in str(error))
    assert outcome in (1, ("unsupported", True))


def test_with_no_device_named_such_a_kernel_goes_to_one_that_is_right(gpushim):
    assert red_of(gpushim.load(READ_LAYER_1.format("", CONSTANT))) == 1


def test_a_grey_image_of_halves_is_right_or_refused(gpushim, device_for):
    device = device_for("pocl")
    source = "kernel void first(read_only image2d_t image, global float* red) { *red = read_imagef(image, (int2)0).x; }"
    red = device.zeros(1, "f4")
    try:
        device.load(source).first(device.image(np.full((2, 2), 1.5, "f2")), red, size=1)
        outcome = red.numpy()[0]
    except gpushim.Error as error:
        outcome = error.status
    assert outcome in (1.5, "unsupported")
