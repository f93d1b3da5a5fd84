"""Programs that link the static libraries in place of -lcuda and -lOpenCL."""

import re

import pytest
import rigs
from fake_machine import SAXPY_CL, fake
from forwarding import ASKED_BY_TRACE, FORWARD, NOT_RECEIVED_BY_FAKES, SAXPY, built, calls, compiled, cuda_flags

ARCHIVES = (f"-L{FORWARD}", "-lgpushim-cuda", "-lgpushim-opencl", "-lstdc++", "-lm")
NO_CUDA = "cuda: CUDA_ERROR_NO_DEVICE, 0 devices: "
POCL = "Portable Computing Language: 12 24 36"


def run(machine, name, *arguments):
    machine.command = built(name)
    return machine.succeed(*arguments)


def statuses(machine):
    """The status of each call in failing_calls.c. The numbers that tests expect are those of cuda.h and cl.h."""
    return {name: int(status) for name, status in map(str.split, run(machine, "failing_calls").stdout.splitlines())}


def test_a_relinked_program_needs_no_gpu_library():
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", rigs.succeed("readelf", "-d", built("both_apis")))
    assert needed
    assert [name for name in needed if re.search("cuda|OpenCL|gpushim", name)] == []


def test_with_no_driver_a_relinked_program_starts_and_gets_each_apis_own_error(machine):
    cuda, opencl = run(machine, "both_apis", *SAXPY).stdout.splitlines()
    assert cuda.startswith(NO_CUDA)
    assert "GPUSHIM_CUDA_LIBRARY names this file" in cuda
    assert opencl == "opencl: status -1001, 0 platforms"


def test_with_no_driver_every_other_call_returns_an_error(machine):
    assert statuses(machine) == {
        "cuGraphClone": 100,
        "cuGetErrorName": 1,
        "clGetPlatformIDs": -30,
        "clGetPlatformInfo": -32,
        "clFinish": -36,
        "clWaitForEvents": -30,
        "clCreateBuffer": -34,
        "clGetHostTimer": -33,
    }


def test_a_function_that_the_driver_lacks_gives_an_error(machine):
    assert statuses(machine.with_cuda().set(GPUSHIM_OPENCL_LIBRARY=fake("old"))) == {
        "cuGraphClone": 36,
        "cuGetErrorName": 36,
        "clGetPlatformIDs": -30,
        "clGetPlatformInfo": 0,
        "clFinish": -36,
        "clWaitForEvents": -30,
        "clCreateBuffer": -34,
        "clGetHostTimer": -59,
    }


def test_the_toolkits_stub_counts_as_no_driver(machine):
    cuda = run(machine.with_cuda("cuda_stub"), "both_apis", *SAXPY).stdout.splitlines()[0]
    assert cuda.startswith(NO_CUDA)
    assert "toolkit's stub" in cuda


def test_a_relinked_program_runs_on_pocl_alone(machine):
    cuda, opencl = run(machine.with_vendors("pocl"), "both_apis", *SAXPY).stdout.splitlines()
    assert cuda.startswith(NO_CUDA)
    assert opencl == POCL


def test_a_relinked_program_runs_on_a_vendor_that_no_icd_file_names(machine):
    machine.mount("--bind", machine.vendors, "/etc/OpenCL/vendors")
    assert POCL in run(machine.set(OCL_ICD_VENDORS=None), "both_apis", *SAXPY).stdout.splitlines()


def test_each_object_reaches_its_own_vendor_where_there_is_no_libopencl(machine):
    machine.with_vendors("discrete", "icd2", "pocl").hide("libOpenCL.so")
    printed = run(machine, "both_apis", *SAXPY).stdout.splitlines()
    assert printed[1:3] == ["Fake platform discrete: 12 24 36", "Fake platform icd2: 12 24 36"]
    launches = [variant for variant, event in machine.events() if event == "clEnqueueNDRangeKernel"]
    assert launches == ["discrete", "icd2"]


def test_the_calls_traced_are_those_that_the_drivers_received(machine):
    machine.with_cuda().set(GPUSHIM_OPENCL_LIBRARY=fake("discrete"), GPUSHIM_TRACE="calls.txt")
    assert run(machine, "both_apis", *SAXPY).stdout == "cuda: 12 24 36\nFake platform discrete: 12 24 36\n"
    trace = (machine.folder / "calls.txt").read_text()
    assert set(calls(trace)) > NOT_RECEIVED_BY_FAKES
    received = [event for _, event in machine.events() if event not in {"loaded", *ASKED_BY_TRACE}]
    assert [name for name in calls(trace) if name not in NOT_RECEIVED_BY_FAKES | ASKED_BY_TRACE] == received
    assert re.search(r"cuMemAlloc_v2\(dptr=0x\w+, bytesize=12\) = CUDA_SUCCESS", trace)


@pytest.mark.parametrize(
    ("flags", "query"), [((), "cuStreamQuery"), (("-DCUDA_API_PER_THREAD_DEFAULT_STREAM",), "cuStreamQuery_ptsz")]
)
def test_arguments_arrive_intact_at_the_function_that_the_program_named(machine, flags, query):
    driver = compiled(machine.folder, "printing_driver.c", "-shared", "-fPIC")
    machine.command = compiled(machine.folder, "unusual_calls.c", *flags, *cuda_flags(), *ARCHIVES)
    done = machine.set(GPUSHIM_CUDA_LIBRARY=driver, GPUSHIM_TRACE=1).succeed()
    assert done.stdout.splitlines() == ["cuParamSetf 1 8 2.5", "cuIpcOpenEventHandle 1 42", f"{query} 1"]
    assert calls(done.stderr) == ["cuParamSetf", "cuIpcOpenEventHandle", query]
    assert "offset=8, value=2.5)" in done.stderr
    assert "handle={...})" in done.stderr


def test_both_libraries_and_gpushim_itself_share_a_program_and_a_trace(machine):
    flags = (f"-I{rigs.ROOT / 'api'}", *cuda_flags(), *ARCHIVES, f"-L{rigs.BUILD / 'api'}", "-lgpushim")
    machine.command = compiled(machine.folder, "with_gpushim.cpp", "-std=c++17", *flags)
    machine.with_cuda().with_vendors("discrete").set(GPUSHIM_TRACE="calls.txt", LD_LIBRARY_PATH=rigs.BUILD / "api")
    assert machine.succeed(SAXPY_CL).stdout.split() == ["1", "12", "24", "36", "1"]
    traced = calls((machine.folder / "calls.txt").read_text())
    assert traced.index("cuDeviceGetCount") < traced.index("clEnqueueNDRangeKernel")


def test_a_relinked_program_runs_on_an_nvidia_gpu_through_both_apis():
    done = rigs.run(built("both_apis"), *SAXPY, env=rigs.environment(GPUSHIM_TRACE=1))
    if done.stdout.startswith("cuda: CUDA_ERROR"):
        rigs.missing("cuda", done.stdout.splitlines()[0].removeprefix("cuda: "))
    assert done.returncode == 0, done.stderr
    assert {"cuda: 12 24 36", "NVIDIA CUDA: 12 24 36"} <= set(done.stdout.splitlines())
    assert re.search(r"cuDevicePrimaryCtxRelease_v2\(.*\) = CUDA_SUCCESS", done.stderr)
    assert {"cuLaunchKernel", "clEnqueueNDRangeKernel"} <= set(calls(done.stderr))
