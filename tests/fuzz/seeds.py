"""Valid inputs for each target of targets.cpp. To write them to files, run: seeds.py FOLDER"""

import io
import sys
from pathlib import Path

import numpy as np
import rigs
from fake_machine import CARD_PTX, fake

TARGETS = ["ptx", "bundle", "cache", "selector", "npy", "packed_call", "cuda_binary", "cuda_source"]


def environment(target):
    settings = {"GPUSHIM_BACKENDS": "cuda,host", "GPUSHIM_CLANG": "off", "FAKE_CUDA_DEVICES": 2}
    return rigs.environment(FUZZ_TARGET=target, GPUSHIM_CUDA_LIBRARY=fake("cuda"), **settings)


def npy_bytes(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def bundles(folder):
    """Packs two sample kernels, and yields the bytes of each bundle."""
    for name in ("saxpy", "group_sum"):
        output, env = folder / f"{name}.gsb", rigs.environment()
        rigs.succeed(rigs.COMMAND, "pack", rigs.SAMPLES / f"{name}.cl", "--targets", "x86-64", "-o", output, env=env)
        yield output.read_bytes()


def code_section(bundle):
    """The contents of a bundle's CODE section, which is also the format of a cache entry."""
    start = bundle.index(b"CODE") + 12
    return bundle[start : start + int.from_bytes(bundle[start - 8 : start], "little")]


def inputs(target, folder):
    if target == "ptx":
        return [
            file.read_bytes() for file in [CARD_PTX, rigs.KERNELS / "required.ptx", *rigs.KERNELS.glob("generated/*")]
        ]
    if target == "cuda_binary":
        return [file.read_bytes() for file in rigs.KERNELS.glob("generated/*bin")]
    if target == "cuda_source":
        return [file.read_bytes() for file in (rigs.ROOT / "tests" / "cuda" / "kernels").glob("*.cu")]
    if target in ("bundle", "cache"):
        return [bundle if target == "bundle" else code_section(bundle) for bundle in bundles(folder)]
    if target == "selector":
        return [b"gpu,fp64|host", b" CUDA:1 , name=fake", b"uuid=a0|local-rank,cpu", b"opencl:0|accelerator"]
    if target == "npy":
        return [npy_bytes(np.arange(6, dtype=kind).reshape(2, 3).T) for kind in ("<f4", ">i8", "u1")] + [
            npy_bytes(np.float64(1))
        ]
    # packed_call in targets.cpp reads these bytes as a call with three objects.
    objects = [3, 0, 8, 100, 115, 50, 24, 250, 9, 8, 0, 48, 0]
    return [bytes([8, 3, *objects, 1, 0, 4, 1, 1, 0, 0, 0, 0, 0, flags]) + bytes(56) for flags in (0, 1)]


def write(target, folder):
    """Writes the target's seeds, and returns their paths."""
    (folder / target).mkdir(parents=True, exist_ok=True)
    for number, contents in enumerate(inputs(target, folder)):
        (folder / target / f"seed-{number}").write_bytes(contents)
    return sorted((folder / target).glob("seed-*"))


if __name__ == "__main__":
    for name in TARGETS:
        write(name, Path(sys.argv[1]))
