"""The summary of a program that uses functions outside the loader's lists."""

import re

import rigs
from forwarding import HERE, LIB_OPENCL, compiled, linked_to_drivers


def memory_and_leaks(summary):
    return re.findall(r"^(?:peak of device memory|never released): (.*)", summary, re.M)


def test_opencl_objects_are_counted_and_kernels_named_however_they_were_made(machine):
    program = compiled(machine.folder, "leaks_opencl.c", LIB_OPENCL)
    summary = machine.with_vendors("pocl").succeed("trace", "-o", "summary", "--", program).stderr
    assert re.findall(r'^ +(\d+) .*\] "(\w+)"$', summary, re.M) == [("2", "only")]
    held = ["3100 bytes", "buffer x 1, 100 bytes", "event x 1", "kernel x 2", "program x 1", "queue x 1"]
    assert memory_and_leaks(summary) == [f"[OpenCL] {one}" for one in held]


def test_cuda_objects_are_counted_however_they_were_made(machine):
    program, driver = linked_to_drivers(machine.folder, "leaks_cuda.c"), machine.folder / "driver.so"
    rigs.succeed("cc", "-shared", "-fPIC", "-DDRIVER", HERE / "leaks_cuda.c", "-o", driver)
    summary = machine.set(GPUSHIM_CUDA_LIBRARY=driver).succeed("trace", "-o", "summary", "--", program).stderr
    held = ["900 bytes", "buffer x 1, 100 bytes", "program x 1", "queue x 1"]
    assert memory_and_leaks(summary) == [f"[CUDA] {one}" for one in held]
