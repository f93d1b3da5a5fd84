"""darktable's kernels. Those that work on buffers are run here, and test_darktable_pixels.py runs some of the rest."""

from functools import partial

import numpy as np
import packages
from programs import Launch, Program

WIDTH, HEIGHT = 45, 38  # not multiples of the work-group size, so that the kernels' own bounds tests matter
PICTURE, TILE = (48, 40), (8, 8)


def folder():
    return packages.unpacked("darktable")


def text_of(name):
    return (folder() / f"{name}.cl").read_text()


def region(x, y, width, height):
    return np.array([x, y, width, height, np.float32(1).view("i4")], "i4")


# An X-Trans sensor's colours, and for each place in its 3 by 3 pattern of greens, eight steps to a lone green.
ROWS = ("GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG")
XTRANS = np.array(["RGB".index(colour) for row in ROWS for colour in row], "u1")
WAYS = ((2, -1), (1, -2), (0, 0))
STEPS = np.array([(across[k % 2], down[k // 2 % 2]) for down in WAYS for across in WAYS for k in range(8)], "i1")

VALUES = {
    "w|width": WIDTH,
    "height": HEIGHT,
    "border": 8,
    "rin_x|rin_y|hcomp": 0,
    "d|sc|P|xoffs|yoffs": 2,
    "detail": 1,
    "sgreen": (2, 2),
    "dir": (1, 0),
    "q": (3, -2),
    "xtrans": XTRANS,
    "allhex": STEPS.ravel(),
    "filters": 0x94949494,
    "length": 1000,
    "blocksize": TILE[0],
    "offset1|size2": 16,
    "offset2": 1,
    "offset3": 16 * 12,
    "size1|size3": 12,
    "roi_in|roi_buffer_dest": region(1, 2, 60, 50),
    "roi_out|roi_mask_scaled": region(4, 6, WIDTH, HEIGHT),
    "Labmax": (0.9, 0.8, 0.7, 1),
    "Labmin": (0.2, 0.3, 0, 0.4),
    "a0|b2|coefp|color_x|threshold|norm|sharpness": 0.3,
    "a1|a2|a3|coefn|color_y|lpass_mult": 0.2,
    "b1": -0.4,
    "color_z|opacity|central_pixel_weight": 0.7,
}

EVERY_PIXEL = Launch(".*", PICTURE, TILE)
REDUCTION = Launch(".*_second", (128,), (64,))
GRID = [Launch(".*zero", PICTURE, clears=True), Launch(".*blur_line.*", (16, 16))]
PATCHES = [Launch(".*_init", PICTURE, clears=True), Launch(".*_horiz", PICTURE, (16, 1))]
PATCHES.append(Launch(".*_vert", PICTURE, (1, 8)))

LAUNCHES = {
    "bilateral": GRID,
    "colorreconstruction": GRID,
    "demosaic_markesteijn": [
        # With steps that are not darktable's own, one work-group would read what another writes.
        Launch(".*interpolate_green", (16, 16), (16, 16)),
        Launch(".*homo_quench", PICTURE, TILE, clears=True),
        EVERY_PIXEL,
    ],
    "demosaic_ppg": [REDUCTION],
    "demosaic_rcd": [EVERY_PIXEL],
    "denoiseprofile": [*PATCHES, REDUCTION],
    "dwt": [Launch("dwt_init_buffer", PICTURE, clears=True), EVERY_PIXEL],
    "extended": [REDUCTION],
    "gaussian": [Launch(".*column.*", PICTURE[:1]), EVERY_PIXEL],
    "nlmeans": PATCHES,
    "retouch": [Launch(".*clear_alpha", PICTURE, clears=True), EVERY_PIXEL],
}

# fmt: off
ONLY_COMPILED = [
    "atrous", "basecurve", "basic", "basicadj", "blendop", "bloom", "blurs", "bspline", "channelmixer", "colorspaces",
    "demosaic_other", "demosaic_vng", "diffuse", "filmic", "guided_filter", "hazeremoval", "highpass", "liquify",
    "locallaplacian", "lut3d", "negadoctor", "rgbcurve", "rgblevels", "sharpen", "soften",
]
# fmt: on

PROGRAMS = [
    Program(name, partial(text_of, name), LAUNCHES.get(name, []), VALUES, includes=folder)
    for name in [*LAUNCHES, *ONLY_COMPILED]
]
