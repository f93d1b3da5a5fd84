"""Every function of the official headers is exported. GCC lists the functions, independently of the generator."""

import re

import pytest
import rigs
from forwarding import FORWARD, INTERPOSER, cuda_flags


def declared(folder, header, prefix, *flags):
    (folder / "all.c").write_text(f"#include <{header}>\n")
    rigs.succeed("gcc", "-fsyntax-only", "-aux-info", "all.txt", *flags, "all.c", cwd=folder)
    return set(re.findall(rf"\bextern [^(]*\b({prefix}[A-Z]\w*) \(", (folder / "all.txt").read_text()))


def defined(*arguments):
    return set(re.findall(r"^\w+ T (\S+)$", rigs.succeed("nm", "--defined-only", *arguments), re.M))


def check_exported(names, api):
    assert names - defined(FORWARD / f"libgpushim-{api}.a") == set()
    assert names - {name.partition("@")[0] for name in defined("-D", INTERPOSER)} == set()


@pytest.mark.parametrize(
    ("flags", "sample"), [((), "cuMemcpyHtoD_v2"), (("-DCUDA_API_PER_THREAD_DEFAULT_STREAM",), "cuMemcpyHtoD_v2_ptds")]
)
def test_every_function_of_cuda_h_is_exported(tmp_path, flags, sample):
    names = declared(tmp_path, "cuda.h", "cu", *cuda_flags(), *flags)
    assert sample in names
    check_exported(names, "cuda")


def test_every_function_of_cl_h_is_exported(tmp_path):
    names = declared(tmp_path, "CL/cl.h", "cl", "-DCL_USE_DEPRECATED_OPENCL_1_0_APIS")
    assert {"clSetCommandQueueProperty", "clCreateBufferWithProperties"} < names
    check_exported(names, "opencl")


def test_the_interposer_has_each_symbol_of_libopencl_and_its_stand_in_each_version():
    theirs = defined("-D", rigs.succeed("cc", "-print-file-name=libOpenCL.so.1").strip())
    assert "clCreateImage@@OPENCL_1.2" in theirs
    assert {name.partition("@")[0] for name in theirs} - defined("-D", INTERPOSER) == set()
    versions = rigs.succeed("readelf", "--version-info", INTERPOSER.parent / "opencl" / "libOpenCL.so.1")
    assert {name.partition("@@")[2] for name in theirs} <= set(re.findall(r"Name: (\S+)", versions))


def test_the_interposer_exports_no_internal_symbol():
    exported = rigs.succeed("nm", "-D", "--defined-only", "--format=just-symbols", INTERPOSER).split()
    others = {name for name in exported if not re.match(r"(cl|cu|cupti|nvrtc)[A-Z]", name)}
    assert others == {"gpushim_interposer", "dlsym", "_exit", "_Exit", "sigaction", "signal", "__sysv_signal"} | {
        f"exec{form}" for form in ("v", "ve", "vp", "vpe", "l", "lp")
    }
