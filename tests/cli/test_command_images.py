"""Images and samplers in `gpushim run` and `gpushim kernels`."""

import json

import numpy as np
import pytest
import rigs
from command_line import as_json, buffers, environment_of, fail, succeed

IMAGES = rigs.ROOT / "tests" / "bindings" / "images.cl"
AXES = {"1d": (5,), "1d_buffer": (5,), "1d_array": (3, 5), "2d": (3, 5), "2d_array": (2, 3, 5), "3d": (2, 3, 5)}


@pytest.fixture(params=[rigs.exhaustive("pocl"), "host", "cuda", "opencl-gpu"])
def env(request, tmp_path):
    return environment_of(request.param, tmp_path)


@pytest.fixture
def host(tmp_path):
    return environment_of("host", tmp_path)


@pytest.fixture
def saved(tmp_path):
    def save(pixels):
        np.save(tmp_path / "ma phóto.npy", pixels)
        return tmp_path / "ma phóto.npy"

    return save


def commas(numbers):
    return ",".join(map(str, numbers))


@pytest.mark.parametrize("kind", AXES)
def test_the_signature_gives_the_kind_and_the_file_the_size(env, saved, kind):
    pixels = np.arange(np.prod(AXES[kind]) * 4, dtype="f4").reshape(*AXES[kind], 4)
    words = [f"dump_{kind}", "--global", commas(AXES[kind][::-1]), saved(pixels), f"zeros:f32:{pixels.size}"]
    assert buffers(env, IMAGES, *words) == [pixels.ravel().tolist()] * 2


@pytest.mark.parametrize(("dtype", "name", "white"), [("u1", "u8", 255), ("f2", "f16", 1)])
def test_three_channels_go_in_and_are_saved_as_three_even_after_timing(env, saved, tmp_path, dtype, name, white):
    pixels = np.arange(45, dtype=dtype).reshape(3, 5, 3)
    words = ["invert", "--global", "5,3", saved(np.asfortranarray(pixels)), f"zeros:{name}:3,5,3", "--time"]
    succeed(env, "run", IMAGES, *words, "--save", f"out={tmp_path / 'out.npy'}")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), white - pixels, strict=True)


def test_options_give_the_order_and_plain_integers(host, saved):
    file = saved(np.uint8([[[51, 102, 153]]]))
    _, seen = buffers(host, IMAGES, "dump_2d", "--global", 1, f"image:bgr:{file}", "zeros:f32:4")
    assert seen == pytest.approx([0.6, 0.4, 0.2, 1])
    _, seen = buffers(host, IMAGES, "dump_integers", "--global", 1, f"image:integer:{file}", "zeros:u32:4")
    assert seen == [51, 102, 153, 255]


def test_bytes_stay_integers_for_a_kernel_that_reads_integers(env, tmp_path):
    (tmp_path / "k.cl").write_text(
        "kernel void k(image2d_t in, global uint4* out) { *out = read_imageui(in, (int2)0); }"
    )
    assert buffers(env, tmp_path / "k.cl", "k", "--global", 1, "range:u8:1,1,4", "zeros:u32:4")[1] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("sampler", "x", "expected"), [("", 9.5, 3), ("clamp,linear", 2, 1.5), ("normalized,repeat", 1.375, 1)]
)
def test_a_sampler_is_spelled_as_words(env, sampler, x, expected):
    words = ["sample", "--global", 1, "range:f32:1,4", f"sampler:{sampler}", x, 0.5, "zeros:f32:1"]
    assert buffers(env, IMAGES, *words)[1] == [expected]


def test_compared_images_that_are_normalized_may_be_one_step_apart(pocl, tmp_path):
    (tmp_path / "k.cl").write_text(
        """kernel void k(write_only image2d_t out, float step) {
        #ifdef POCL_DEVICE_ADDRESS_BITS
          step = 0;
        #endif
          write_imagef(out, (int2)(0, 0), (float4)(10, 20 + step, 30, 40) / 255);
        }"""
    )

    def differing(step, *options):
        words = [tmp_path / "k.cl", "k", "--global", 1, "zeros:u8:1,1,4", step, "--compare", "--json", *options]
        (out,) = json.loads(rigs.run(rigs.COMMAND, "run", *words, env=pocl).stdout)["devices"][1]["buffers"]
        return [(one["index"], one["value"]) for one in out["first"]]

    assert [differing(1), differing(2), differing(1, "--tolerance", 0)] == [[], [([0, 0, 1], 22)], [([0, 0, 1], 21)]]


@pytest.mark.parametrize(
    ("argument", "status", "cause"),
    [
        ("zeros:u8:3,5,7", 1, "in` takes the shape (height, width)"),
        ("zeros:f64:3,5", 1, "at most 32 bits, not f64"),
        ("image:rg:zeros:u8:3,5", 1, "the order rg has 2"),
        ("image:integer:zeros:f32:3,5", 1, "`integer`, and pixels of f32"),
        ("image:rgbx:zeros:u8:3,5", 2, "unknown option 'rgbx'; expected integer, r, rg"),
        ("image:x.npy", 2, "the form is image:OPTIONS:"),
        ("sampler:linear,nearest", 2, "'nearest' conflicts with 'linear'"),
        ("sampler:", 1, "in`, takes an image"),
    ],
)
def test_a_bad_image_or_sampler_is_refused_with_the_cause(host, argument, status, cause):
    assert cause in fail(host, status, "run", IMAGES, "dump_2d", "--global", 1, argument, "zeros:f32:4")


def test_a_file_of_float64_gets_the_command_that_converts_it(host, saved):
    error = fail(host, 1, "run", IMAGES, "dump_2d", "--global", 1, saved(np.zeros((1, 1))), "zeros:f32:4")
    assert "astype('float32')" in error


def test_the_listing_has_kinds_and_access(env):
    assert "invert(read_only image2d_t in, write_only image2d_t out)\n" in succeed(env, "kernels", IMAGES).stdout
    kernels = {kernel["name"]: kernel["parameters"] for kernel in as_json(env, "kernels", IMAGES)["kernels"]}
    listed = [*kernels["dump_3d"], kernels["invert"][1], kernels["sample"][1]]
    assert [(one["image_kind"], one["image_access"], one["is_sampler"]) for one in listed] == [
        ("3d", "read_only", False),
        (None, None, False),
        ("2d", "write_only", False),
        (None, None, True),
    ]


def test_the_summary_of_a_device_has_its_features(host):
    lines = [line.split() for line in succeed(host, "info").stdout.splitlines()]
    assert all([feature, "true"] in lines for feature in ("images", "fp16", "subgroups"))
