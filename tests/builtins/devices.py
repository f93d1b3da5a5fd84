"""The devices that the built-in functions are tested on, and how to run a kernel on one."""

import functools
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rigs

# For each device: the rig that it needs, its selector and its settings.
DEVICES = {
    "host": ("clang", "host", {}),
    "baseline": ("clang", "host", {"GPUSHIM_HOST_TARGET": "x86-64"}),
    "cuda": ("cuda", "cuda", {}),
    "pocl": ("pocl", "opencl,cpu", {"OCL_ICD_VENDORS": rigs.POCL}),
}
CROSS_COMPILED = ["host", "baseline", "cuda"]
BASELINE_IS_EXHAUSTIVE = ["host", rigs.exhaustive("baseline"), "cuda"]

# How each kind of code starts.
PTX, ELF = b"//", b"\x7fELF"


def code_in(bundle, start):
    """The first code of that kind in a bundle's file."""
    contents = bundle.read_bytes()
    found = re.search(rb"BITS(.{8})(?=%b)" % start, contents, re.DOTALL)
    assert found, f"the bundle has no code that starts with {start}"
    return contents[found.end() :][: int.from_bytes(found[1], "little")]


def compiled(source, target, folder):
    """The source's PTX or ELF object."""
    (folder / "test.cl").write_text(source)
    env = device("host").env
    rigs.succeed(rigs.COMMAND, "pack", "test.cl", "-o", "test.gsb", "--targets", target, env=env, cwd=folder)
    return code_in(folder / "test.gsb", PTX if target == "ptx" else ELF)


class Device(NamedTuple):
    env: dict

    def run(self, source, buffers, *options):
        """Runs the kernel `test` on the buffers, and returns their new contents."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "test.cl").write_text(source)
            files = [folder / f"{position}.npy" for position in range(len(buffers))]
            for file, buffer in zip(files, buffers, strict=True):
                np.save(file, buffer)
            saves = [f"--save={position}={file}" for position, file in enumerate(files)]
            rigs.succeed(rigs.COMMAND, "run", "test.cl", "test", *options, *saves, *files, env=self.env, cwd=folder)
            return [np.load(file) for file in files]


@functools.cache
def probe(name):
    """Returns the device's environment, and the outcome of `gpushim info` for it."""
    _, selector, settings = DEVICES[name]
    compiler = {key: os.environ[key] for key in ("GPUSHIM_CLANG", "GPUSHIM_LIBCLC") if key in os.environ}
    env = rigs.environment(GPUSHIM_DEVICE=selector, **settings, **compiler)
    return env, rigs.run(rigs.COMMAND, "info", "--device", selector, env=env)


def device(name):
    """Ends the test if this machine lacks the device."""
    env, done = probe(name)
    if done.returncode != 0:
        rigs.missing(DEVICES[name][0], f"no device matches {DEVICES[name][1]}")
    return Device(env)
