"""Images in the rest of OpenCL C: queries, helper functions, barriers, half and read_write."""

import numpy as np
import pytest
import rigs
from image_kernels import make_image, random_pixels
from image_model import KINDS, Format

PICTURE = np.random.default_rng(4).uniform(0, 1, (8, 16, 4)).astype("f4")


@pytest.fixture(scope="module")
def source():
    return rigs.ROOT / "tests" / "images" / "language.cl"


def test_the_queries_give_the_size_and_format_of_each_kind(cross_compiling, source):
    format = Format("rgba", np.dtype("u2"), True)
    images = [make_image(cross_compiling, kind, format, random_pixels(kind, format)) for kind in KINDS]
    found = cross_compiling.zeros(19, "i4")
    cross_compiling.load_file(source.with_name("queries.cl")).describe(*images, found, size=1)
    rgba, unorm_int16 = 0x10B5, 0x10D3  # from cl.h
    assert found.numpy().tolist() == [23, 23, 11, 3, 7, 5, 7, 5, 7, 5, 3, 7, 5, 4, 4, 0, rgba, unorm_int16, 1]


def test_an_image_and_a_sampler_are_used_on_both_sides_of_a_barrier(device, source):
    out = device.empty_image(PICTURE.shape, "f4")
    device.load_file(source).mirror(device.image(PICTURE), out, device.sampler(), size=(16, 8), local=(16, 1))
    np.testing.assert_array_equal(out.numpy(), PICTURE[:, ::-1] + PICTURE)


def test_work_items_may_choose_between_images_of_different_formats(device, source):
    small = (PICTURE[:3, :5] * 255).astype("u1")
    out = device.empty_image(PICTURE.shape, "f4")
    device.load_file(source).choose(device.image(PICTURE), device.image(small), out, size=(16, 8))
    expected = PICTURE.copy()
    expected[:, 1::2] = np.pad(small, ((0, 5), (0, 11), (0, 0)), "edge")[:, 1::2] / 255
    np.testing.assert_allclose(out.numpy(), expected, rtol=3e-7)


def test_a_kernel_that_asks_for_the_format_takes_floats_and_integers(device, source):
    first_red = device.load_file(source).first_red
    for pixel, normalized, expected in ((255, True, 1), (200, False, 200)):
        found = device.zeros(1, "f4")
        first_red(device.image(np.full((2, 2, 4), pixel, "u1"), normalized=normalized), found, size=1)
        assert found.numpy()[0] == expected


def test_a_format_that_only_a_helper_function_rules_out_is_refused_by_name(gpushim, cross_compiling, source):
    integers = cross_compiling.image(np.zeros((8, 16, 4), "u1"), normalized=False)
    out = cross_compiling.empty_image(PICTURE.shape, "f4")
    with pytest.raises(gpushim.Error, match="picture"):
        cross_compiling.load_file(source).mirror(integers, out, cross_compiling.sampler(), size=(16, 8), local=(16, 1))


def test_half_pixels_are_read_and_written(cross_compiling):
    program = cross_compiling.load("""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void twice(read_only image2d_t in, write_only image2d_t out) {
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          write_imageh(out, at, read_imageh(in, at) * (half)2);
        }""")
    out = cross_compiling.empty_image(PICTURE.shape, "f2")
    program.twice(cross_compiling.image(PICTURE), out, size=(16, 8))
    np.testing.assert_array_equal(out.numpy(), PICTURE.astype("f2") * 2)


@pytest.mark.parametrize("version", ["2.0", rigs.exhaustive("3.0")])
def test_a_work_item_sees_its_own_write_to_a_read_write_image(cross_compiling, version):
    source = """
        kernel void add_twice(read_write image2d_t image) {
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          write_imagef(image, at, read_imagef(image, at) + 1);
          atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
          write_imagef(image, at, read_imagef(image, at) + get_image_width(image));
        }"""
    image = cross_compiling.image(PICTURE)
    cross_compiling.load(source, opencl_flags=[f"-cl-std=CL{version}"]).add_twice(image, size=(16, 8))
    np.testing.assert_array_equal(image.numpy(), PICTURE + 1 + 16)
