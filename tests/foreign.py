"""Builds the command for another system, and runs there what was packed here."""

import json
from pathlib import Path

import numpy as np
import rigs
from rigs import succeed

CROSS_KERNELS = rigs.ROOT / "tests" / "cross" / "kernels"


def headers_in(folder):
    """The header-only libraries alone, since the rest of /usr/include would break a cross-compiler."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("fmt", "CL", "CLI", "nlohmann", "xxhash.h"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(Path("/usr/include", name))
    return folder


def build_command(folder, cross_file, name):
    build = folder / "build"
    options = [
        "-Doptimization=0",
        "-Dwerror=true",
        "-Dexamples=true",
        f"-Dcpp_args=['-isystem', '{headers_in(folder / 'include')}']",
    ]
    if not (build / "build.ninja").exists():
        succeed("meson", "setup", build, "--cross-file", cross_file, *options)
    succeed("ninja", "-C", build, f"cli/{name}")
    return build / "cli" / name


def build_example(command, name):
    """In the build that has the command."""
    succeed("ninja", "-C", command.parent.parent, f"examples/{name}")
    return command.parent.parent / "examples" / name


# Between them they have barriers, local and constant memory, tables of pointers, every import, and a deep stack.
RUNS = [
    (
        rigs.SAMPLES / "black_scholes.cl",
        ["-Dreal=double"],
        "call_price --global 3 buf:f64:90,100,110 zeros:f64:3 100 0.05 0.2 1",
    ),
    (CROSS_KERNELS / "barriers.cl", [], "calls_a_kernel --global 640 --local 64 range:i32:640"),
    (CROSS_KERNELS / "barriers.cl", [], "keeps_private --global 120 --local 60 range:i32:120"),
    (CROSS_KERNELS / "language.cl", [], "tables --global 4 buf:i32:0,0,0,-5 zeros:i32:8"),
    (CROSS_KERNELS / "language.cl", [], "rounding --global 2 buf:f32:2.5,-1.75 buf:f64:2.5,-1.75"),
    (CROSS_KERNELS / "language.cl", [], "halves --global 3 buf:u16:1,15360,50000 zeros:f32:3 zeros:u16:6"),
    (CROSS_KERNELS / "printing.cl", [], "printing --global 1 buf:i32:9 12"),
    (CROSS_KERNELS / "large_private.cl", ["-DCOUNT=1000000", "-DWAIT="], "large --global 8 range:i32:8"),
]


def check_bundle(run_there, folder, source, defines, words):
    """`run_there` takes the command's words, in `folder`. What it prints must be what this machine's host does."""
    succeed(rigs.COMMAND, "pack", source, "-o", folder / "k.gsb", *defines)
    command = ["run", "k.gsb", *words.split(), "--device", "host", "--json"]
    *here_printed, here = succeed(rigs.COMMAND, *command, cwd=folder).splitlines()
    *there_printed, there = run_there(*command).splitlines()
    assert there_printed == here_printed
    for ours, theirs in zip(json.loads(here)["buffers"], json.loads(there)["buffers"], strict=True):
        np.testing.assert_allclose(theirs["values"], ours["values"], rtol=1e-12)
