"""Environments with the real NVRTC, and with no GPU, a fake one or a real one."""

import functools
import json
from pathlib import Path

import rigs
from fake_machine import fake

KERNELS = Path(__file__).parent / "kernels"
TOOLKIT = rigs.ROOT / "build-tools" / "cuda"
SAXPY_CU = rigs.KERNELS / "saxpy.cu"
SAXPY_CL = rigs.SAMPLES / "saxpy.cl"
SAXPY = ["saxpy", "--global", 3, "f32:2", "buf:f32:1,2,3", "buf:f32:10,20,30"]


@functools.cache
def _systems_nvrtc():
    compilers = json.loads(rigs.succeed(rigs.COMMAND, "info", "--json"))["compilers"]
    attempts = next(one["attempts"] for one in compilers if one["compiler"] == "nvrtc")
    return next((Path(attempt["path"]) for attempt in attempts if attempt["ok"]), None)


def nvrtc():
    found = next(TOOLKIT.glob("lib/libnvrtc.so.*"), None) or _systems_nvrtc()
    return found or rigs.missing("nvrtc", "scripts/install-tools has not been run")


def without_gpu(folder):
    return rigs.only_vendors(folder, GPUSHIM_NVRTC_LIBRARY=nvrtc())


def with_fake_gpu(folder, architecture=80, variant="cuda", **settings):
    """The fake driver loads any code, and runs a kernel of its own that has the same name."""
    # If the fake kept libcuda's name, NVRTC would find it in the process and call functions that it lacks.
    renamed = folder / f"renamed-{variant}.so"
    renamed.write_bytes(fake(variant).read_bytes().replace(b"libcuda.so.1", b"libfake.so.1"))
    settings |= {"GPUSHIM_CUDA_LIBRARY": renamed, "GPUSHIM_DEVICE": "cuda", "FAKE_CUDA_ARCHITECTURE": architecture}
    return without_gpu(folder) | {name: str(value) for name, value in settings.items()}


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name
