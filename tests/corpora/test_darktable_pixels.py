"""darktable's image kernels, unchanged, give the same pictures as on OpenCL drivers. The input is a photograph."""

import bz2
import functools
import re
from dataclasses import dataclass, field

import corpus_darktable
import numpy as np
import packages
import pytest
import rigs

pytestmark = pytest.mark.skipif(
    "corpora" not in rigs.REQUIRED, reason="corpora: slow, so it runs only when GPUSHIM_TEST_REQUIRE has corpora"
)

WIDTH, HEIGHT = 301, 203
RANGE = (304, 208)  # darktable rounds its ranges up, and its kernels test their bounds
RGGB = 0x94949494


@functools.cache
def pictures():
    """A part of SciPy's photograph of a raccoon, in the forms that darktable's pipeline has."""
    photograph = np.frombuffer(bz2.decompress(packages.unpacked("python3-scipy").read_bytes()), "u1")
    part = photograph.reshape(768, 1024, 3)[250 : 250 + HEIGHT, 450 : 450 + WIDTH]
    rgb = (part / 255) ** 2.2
    xyz = np.cbrt(rgb @ np.array([[0.452, 0.222, 0.017], [0.399, 0.717, 0.118], [0.148, 0.061, 0.866]]) + 0.008)
    lab = np.stack([116 * xyz[..., 1] - 16, 500 * (xyz[..., 0] - xyz[..., 1]), 200 * (xyz[..., 1] - xyz[..., 2])], -1)
    rows, columns = np.indices((HEIGHT, WIDTH))
    mosaic = rgb[rows, columns, rows % 2 + columns % 2]
    with_alpha = {name: np.dstack([values, np.ones_like(mosaic)]) for name, values in (("rgb", rgb), ("lab", lab))}
    floats = with_alpha | {
        "grey": rgb[..., 1],
        "mosaic": mosaic,
        "curve": np.linspace(0, 1, 1 << 16).reshape(256, -1) ** 0.7,
    }
    floats |= {"other_rgb": floats["rgb"][::-1], "other_lab": floats["lab"][::-1], "other_grey": floats["grey"][::-1]}
    return {name: np.ascontiguousarray(values, "f4") for name, values in floats.items()} | {
        "sensor": (mosaic * 16000 + 256).astype("u2")
    }


@dataclass
class Case:
    """`inputs` names a picture for each image that the kernel reads. `values` maps patterns of the other parameters'
    names to their values, and what it lacks is taken from COMMON."""

    file: str
    kernel: str
    inputs: str
    values: dict = field(default_factory=dict)
    channels: int = 4  # of each image that it writes
    local: tuple = (16, 16)
    size: tuple = RANGE
    compared: slice = field(default_factory=lambda: slice(None))  # of those channels
    tolerance: float = 1e-4  # as a fraction of the channel's largest value


def floats(*values):
    return np.array(values, "f4").ravel()


COMMON = {
    "width|wd|iwidth|rin_wd|r_wd": WIDTH,
    "height|ht|iheight|rin_ht|r_ht": HEIGHT,
    "r_?[xy]|c[xy]|roi_in_[xy]|monochrome|mask_display": 0,
    "roi_in|roi_out|offs": np.zeros(2, "i4"),
    "filters": RGGB,
    "xtrans": corpus_darktable.XTRANS,
    "rad": 4,
    "blocksize": 16,
    "m": floats(1, 4, 9, 15, 18, 15, 9, 4, 1) / 76,
}
# For each pixel and colour, where a lens with some pincushion distortion has put it.
CENTRED = np.indices((HEIGHT, WIDTH))[::-1].transpose(1, 2, 0) - [WIDTH / 2, HEIGHT / 2]
DISTORTED = np.stack([CENTRED * (0.9 + k * (CENTRED**2).sum(-1, keepdims=True)) for k in (2e-6, 2.2e-6, 2.4e-6)], 2)
LENS = {"pi": floats(DISTORTED + [WIDTH / 2, HEIGHT / 2]), "do_nan_checks": 1}
PERSPECTIVE = {
    "in_scale|out_scale": 1,
    "clip": floats(0, 0),
    "homograph": floats(0.98, 0.051, -3, -0.04, 1.01, 4.3, 1e-4, 0, 1),
}
GRADING = {"lift": floats(1, 1.02, 0.98, 1), "gain": floats(1.1, 1, 0.9, 1), "gamma_inv": floats(0.9, 1, 1.1, 1)}
CUBE = {"clut": floats(np.indices((9, 9, 9))[::-1].transpose(1, 2, 3, 0) / 8) ** 0.6, "level": 9}
BLEND = {"blend_parameter": 0}

CASES = [
    Case("bspline", "blur_2D_Bspline_vertical", "rgb", {"mult": 2}),
    Case("bspline", "wavelets_detail_level", "rgb other_rgb"),
    Case("basic", "rawprepare_1f", "sensor", {"sub": floats(*[256] * 4), "div": floats(*[16000] * 4)}, 1),
    Case("basic", "whitebalance_1f", "mosaic", {"coeffs": floats(2.1, 1, 1.5, 1)}, 1),
    Case("basic", "highlights_1f_lch_bayer", "mosaic", {"clip": 0.6, "filters": RGGB - 2**32}, 1),
    Case("basic", "exposure", "rgb", {"black": 0.01, "scale": 1.7}),
    Case("basic", "flip", "rgb", {"orientation": 3}),
    Case("basic", "box_blur_5x5", "rgb"),
    Case("basic", "colorcorrection", "lab", {"saturation": 1.2, ".*_scale": 0.1, ".*_base": -2}),
    Case("basic", "levels", "lab curve", {"in_low": 0.1, "in_high": 0.9, "in_inv_gamma": 0.8}),
    # NVIDIA's texture units keep 8 bits of each weight.
    Case("basic", "lens_distort_bilinear", "rgb", LENS, tolerance=4e-3),
    Case("basic", "lens_distort_lanczos3", "rgb", LENS),
    Case("basic", "ashift_bilinear", "rgb", PERSPECTIVE, tolerance=4e-3),
    Case("basic", "ashift_bicubic", "rgb", PERSPECTIVE),
    Case(
        "atrous",
        "eaw_decompose",
        "lab",
        {"scale": 1, "sharpen": 0.02, "filter": floats(np.outer(*[[1, 4, 6, 4, 1]] * 2)) / 256},
    ),
    Case("basecurve", "basecurve_compute_features", "rgb"),
    Case("basecurve", "basecurve_blur_h", "rgb"),
    Case("blendop", "blendop_Lab", "lab other_lab grey", BLEND | {"blend_mode": 0x0B}),
    Case("blendop", "blendop_rgb_hsl", "rgb other_rgb grey", BLEND | {"blend_mode": 0x04}),
    Case("bloom", "bloom_vblur", "grey", channels=1, local=(1, 16)),
    Case("demosaic_other", "passthrough_color", "mosaic"),
    # Of the pixel that it writes, this one sets only the green and one other channel.
    Case("demosaic_ppg", "ppg_demosaic_green", "mosaic", compared=slice(1, 2)),
    Case("demosaic_ppg", "ppg_demosaic_redblue", "rgb"),
    Case("demosaic_ppg", "pre_median", "mosaic", {"threshold": 0.05}, 1),
    Case("demosaic_ppg", "color_smoothing", "rgb"),
    Case("demosaic_ppg", "clip_and_zoom_demosaic_half_size", "mosaic", {"r_scale": 0.4, "width": 120, "height": 80}),
    Case(
        "denoiseprofile", "denoiseprofile_precondition", "rgb", {"a": floats(*[1e-3] * 4), "sigma2": floats(*[0.1] * 4)}
    ),
    Case("extended", "velvia", "rgb", {"strength": 0.6, "bias": 0.5}),
    Case("extended", "vibrance", "lab", {"amount": 0.4}),
    Case("extended", "splittoning", "rgb", {"compress": 0.15, "balance": 0.5, ".*_hue": 0.2, ".*_saturation": 0.5}),
    Case("extended", "colorbalance", "lab", GRADING | {"saturation|contrast": 1.1, "grey": 0.18}),
    Case("extended", "global_tonemap_filmic", "lab", {"parameters": floats(0, 0, 0, 0)}),
    Case("guided_filter", "guided_filter_box_mean_x", "grey", {"w": 5}, 1, (16,), RANGE[1:]),
    Case("hazeremoval", "hazeremoval_dehaze", "rgb grey", {"t_min": 0.3, "A0_.": 0.8}),
    Case("highpass", "highpass_mix", "lab other_lab", {"contrast_scale": 2.5}),
    Case("locallaplacian", "process_curve", "grey", {"g|sigma": 0.3, "shadows|highlights": 0.5, "clarity": 0.25}, 1),
    Case("lut3d", "lut3d_tetrahedral", "rgb", CUBE),
    Case("sharpen", "sharpen_hblur", "lab", local=(16, 1)),
    Case("soften", "soften_overexposed", "rgb", {"saturation": 0.8, "brightness": 1.3}),
]


@functools.cache
def program_on(device, file):
    """darktable's own build gives the folder, and no other option that these kernels depend on."""
    folder = corpus_darktable.folder()
    return device.load_file(folder / f"{file}.cl", include_folders=[folder])


def results_on(gpushim, device, case):
    kernel = program_on(device, case.file)[case.kernel]
    inputs = iter(case.inputs.split())
    arguments, outputs = [], []
    for parameter in kernel.signature.parameters:
        if parameter.image_access == "read_only":
            pixels = pictures()[next(inputs)]
            arguments.append(device.image(pixels, **({"normalized": False} if pixels.dtype.kind == "u" else {})))
        elif parameter.image_access == "write_only":
            outputs.append(device.image(np.zeros((HEIGHT, WIDTH, case.channels), "f4")))
            arguments.append(outputs[-1])
        elif parameter.type == "local":
            arguments.append(gpushim.Local(1 << 14))
        else:
            tables = [*case.values.items(), *COMMON.items()]
            [value, *_] = (value for names, value in tables if re.fullmatch(names, parameter.name))
            convert = {"buffer": device.array, "bytes": np.ndarray.tobytes}.get(parameter.type)
            arguments.append(convert(value) if convert else value)
    kernel(*arguments, size=case.size, local=case.local)
    return [image.numpy().reshape(-1, case.channels)[:, case.compared] for image in outputs]


@pytest.mark.parametrize("driver", ["pocl", "opencl-gpu"])
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case,
            id=case.kernel,
            marks=[pytest.mark.xdist_group(case.file), *[pytest.mark.exhaustive] * (case.file != "bspline")],
        )
        for case in CASES
    ],
)
def test_a_kernel_gives_the_picture_that_a_driver_gives(gpushim, cross_compiling, device_for, driver, case):
    expected = results_on(gpushim, device_for(driver), case)
    found = results_on(gpushim, cross_compiling, case)
    for wanted, given in zip(expected, found, strict=True):
        assert np.isfinite(wanted).all(), "the inputs are poor: the driver's results are not all finite"
        assert len(np.unique(wanted)) > 100, "the inputs are poor: the driver's picture is nearly flat"
        np.testing.assert_array_less(
            abs(given - wanted), np.broadcast_to(case.tolerance * abs(wanted).max(axis=0) + 1e-30, wanted.shape)
        )
