"""Builds programs that call the drivers directly, and reads the calls from their traces."""

import json
import re
from pathlib import Path

import pytest
import rigs
from fake_machine import CARD_PTX, SAXPY_CL

HERE = Path(__file__).parent
FORWARD = rigs.BUILD / "loader" / "forward"
INTERPOSER = FORWARD / "interposer" / "libgpushim-trace.so"
SAXPY = (CARD_PTX, SAXPY_CL)
LIB_OPENCL = "-l:libOpenCL.so.1"
# The trace itself asks the drivers these, and does not show that.
ASKED_BY_TRACE = {
    "cuDriverGetVersion",
    "cuFuncGetParamInfo",
    "clGetCommandQueueInfo",
    "clGetDeviceInfo",
    "clGetKernelArgInfo",
    "clGetKernelInfo",
    "clGetPlatformInfo",
}
# both_apis.c calls these, but the fake drivers either lack them or export them under another name.
NOT_RECEIVED_BY_FAKES = {"cuDevicePrimaryCtxRelease_v2", "clGetPlatformIDs", "clReleaseContext"}


def needs_plain_build():
    if rigs.SANITIZER:
        pytest.skip("a sanitized library cannot be loaded or linked into a plain program")


def built(name):
    """One of this folder's programs, which the build has linked with gpushim's libraries in place of the drivers."""
    program = rigs.BUILD / "tests" / "forward" / name
    if not program.exists():
        rigs.missing("cuda-headers", "the build found no cuda.h")
    return program


def cuda_flags():
    """The compiler flags that select the same cuda.h as the build used."""
    built("both_apis")
    commands = json.loads((rigs.BUILD / "compile_commands.json").read_text())
    command = next(one["command"] for one in commands if "both_apis" in one["file"])
    return re.findall(r"-isystem\S+", command)


def compiled(folder, source, *flags):
    needs_plain_build()
    program = folder / Path(source).stem
    rigs.succeed("c++" if source.endswith(".cpp") else "cc", HERE / source, "-o", program, *flags)
    return program


def linked_to_drivers(folder, source):
    """A program that links libcuda.so.1 and libOpenCL.so.1 in the usual way, and binds every symbol as it starts."""
    code = compiled(folder, source, "-c", *cuda_flags())
    # The fake lacks some of the functions, so the link gets a stub, as it would from the toolkit.
    names = re.findall(r"\bU (cu\w+)", rigs.succeed("nm", code))
    stub = "".join(f"void {name}(void) {{}}\n" for name in names)
    rigs.succeed("cc", "-shared", "-Wl,-soname,libcuda.so.1", "-o", folder / "stub.so", "-xc", "-", input=stub)
    rigs.succeed("cc", code, folder / "stub.so", LIB_OPENCL, "-Wl,-z,now", "-o", folder / "linked")
    return folder / "linked"


def calls(trace, source=r"CUDA|OpenCL"):
    """The functions in a trace of lines, in order. The search's own look-ups are left out."""
    names = re.findall(rf"^\[(?:{source})\] (c[lu][A-Z]\w*)\(", trace, re.M)
    return [name for name in names if name != "clGetExtensionFunctionAddress"]


def table(summary, heading):
    """The rows of the summary's table whose last heading is that, as {name: the numbers before it}."""
    block = re.search(rf"^ .*  {heading}\n((?: .*\n)*)", summary, re.M)
    rows = re.findall(r"^ +(.*?)  \[\w+\] (.*)$", block[1] if block else "", re.M)
    return {name.strip('"'): [None if cell == "-" else float(cell) for cell in cells.split()] for cells, name in rows}


def milliseconds(summary, what):
    """A time from the summary's first lines."""
    return float(re.search(rf"^ +([\d.]+) ms  .*{what}", summary, re.M)[1])


def timeline(file):
    """The events of a JSON trace, which must be whole, with each span's track named in "track"."""
    events = json.loads(file.read_text())
    tracks = {(one["pid"], one["tid"]): one["args"]["name"] for one in events if one["name"] == "thread_name"}
    return [event | {"track": tracks.get((event["pid"], event.get("tid")), "")} for event in events]


def device_work(file):
    return [event for event in timeline(file) if event["ph"] == "X" and not event["track"].startswith("thread")]


def pkg_config_libs(name):
    """The linker's words from the build's own .pc file, with the build's folder for the library's."""
    variables = rigs.environment(PKG_CONFIG_LIBDIR=rigs.BUILD / "meson-private")
    return rigs.succeed("pkg-config", f"--define-variable=libdir={FORWARD}", "--libs", name, env=variables).split()
