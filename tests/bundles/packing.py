"""Packs and runs bundles through the command."""

from pathlib import Path

import rigs
from command_line import buffers, succeed

KERNELS = Path(__file__).parent / "kernels"
REPORT = KERNELS / "report.cl"
SAXPY = rigs.SAMPLES / "saxpy.cl"
RIGS = ["pocl", "host", "cuda", "opencl-gpu"]
NO_CLANG = {"GPUSHIM_CLANG": "off", "GPUSHIM_CACHE": "off"}


def pack(file, output, *words, env=None, **options):
    succeed(env or rigs.environment(), "pack", file, "-o", output, *words, **options)
    return output


def report_words(bundle, *words):
    return [bundle, "report", "--global", 1, "zeros:i32:2", *words]


def report(env, bundle, *words, **options):
    """7000 + 10 A + B, and whether the maths is fast."""
    return tuple(buffers(env, *report_words(bundle, *words), **options)[0])


def saxpy_words(bundle):
    return [bundle, "saxpy", "--global", 3, 2, "buf:f32:1,2,3", "buf:f32:10,20,30"]
