"""Times the way from new OpenCL C to its first result, on `host` and on each OpenCL driver for the CPU.

The drivers are called directly, without gpushim. No cache has seen the source, since a constant in it is random. The
time covers the build, one launch and reading the result, on which all must agree. Each ratio is the median time of
`host` divided by the driver's.
"""

import argparse
import ctypes
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

import gpushim
import numpy as np

# The bodies of the kernels. "rare built-in" needs the whole of libclc.
BODIES = {
    "saxpy": "out[i] = SEED * in[i] + out[i];",
    "stencil": "out[i] = (in[max(i - 1, 0)] + in[min(i + 1, count - 1)]) * SEED - fabs(in[i]);",
    "loop": "float sum = 0; for (int j = 0; j < count; ++j) sum += rsqrt(in[i] + in[j] + SEED); out[i] = sum;",
    "maths": "out[i] = sin(in[i]) * exp(-in[i]) + SEED;",
    "barriers": """
        local float sums[64];
        int me = get_local_id(0);
        sums[me] = in[i] * SEED;
        for (int reach = 32; reach > 0; reach /= 2) {
          barrier(CLK_LOCAL_MEM_FENCE);
          if (me < reach) sums[me] += sums[me + reach];
        }
        if (me == 0) out[i] = sums[0];""",
    "rare built-in": "out[i] = convert_int_rtp(in[i] * 64) + SEED;",
}
KERNEL = "kernel void k(global float* out, global const float* in, int count) {{ int i = get_global_id(0); {} }}"
COUNT, LOCAL_SIZE = 256, 64
INPUTS = np.arange(COUNT, dtype="f4") / COUNT
# A process builds saxpy first, with empty caches or with those of earlier processes, and then each kernel.
COLD, FIRST = "first in a process, empty caches", "first in a process"

CL_DEVICE_TYPE_CPU, CL_PLATFORM_NAME, CL_MEM_COPY_HOST_PTR = 2, 0x902, 32


class Host:
    def __init__(self) -> None:
        self.device = gpushim.device("host")

    def upload(self, values: np.ndarray[Any, Any]) -> Any:
        array = self.device.array(values)
        self.device.queue.wait()
        return array

    def build_and_run(self, source: str, outputs: Any, inputs: Any) -> Any:
        self.device.load(source)["k"](outputs, inputs, COUNT, size=COUNT, local=LOCAL_SIZE)
        return outputs.numpy()


class Driver:
    def __init__(self, name: str) -> None:
        self.library = ctypes.CDLL("libOpenCL.so.1")
        device = cpu_devices(self.library)[name]
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, device, c_uint64(0))

    def call(self, name: str, *arguments: Any) -> None:
        if status := self.library[name](*arguments):
            sys.exit(f"{name} failed with {status}")

    def create(self, name: str, *arguments: Any) -> c_void_p:
        function, status = self.library[name], c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status.value:
            sys.exit(f"{name} failed with {status.value}")
        return c_void_p(handle)

    def upload(self, values: np.ndarray[Any, Any]) -> Any:
        flags = c_uint64(CL_MEM_COPY_HOST_PTR)
        return self.create("clCreateBuffer", self.context, flags, c_size_t(values.nbytes), values.ctypes)

    def build_and_run(self, source: str, outputs: Any, inputs: Any) -> Any:
        program = self.create("clCreateProgramWithSource", self.context, 1, byref(c_char_p(source.encode())), None)
        self.call("clBuildProgram", program, 0, None, None, None, None)
        kernel = self.create("clCreateKernel", program, b"k")
        for position, value in enumerate((outputs, inputs, c_int(COUNT))):
            self.call("clSetKernelArg", kernel, position, c_size_t(ctypes.sizeof(value)), byref(value))
        sizes, no_events = (byref(c_size_t(COUNT)), byref(c_size_t(LOCAL_SIZE))), (0, None, None)
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, 1, None, *sizes, *no_events)
        result = np.empty_like(INPUTS)
        span = c_size_t(0), c_size_t(result.nbytes)
        self.call("clEnqueueReadBuffer", self.queue, outputs, True, *span, result.ctypes, *no_events)
        return result


def cpu_devices(library: ctypes.CDLL) -> dict[str, c_void_p]:
    """A CPU device for the name of each platform that has one."""
    platforms, devices = (c_void_p * 16)(), {}
    library.clGetPlatformIDs(len(platforms), platforms, None)
    for platform in map(c_void_p, filter(None, platforms)):
        name, device = ctypes.create_string_buffer(256), c_void_p()
        library.clGetPlatformInfo(platform, CL_PLATFORM_NAME, c_size_t(len(name)), name, None)
        if library.clGetDeviceIDs(platform, c_uint64(CL_DEVICE_TYPE_CPU), 1, byref(device), None) == 0:
            devices[name.value.decode()] = device
    return devices


def time_to_result(side: Host | Driver, body: str, seed: float) -> tuple[float, float]:
    """The milliseconds, and the sum of the result."""
    source = KERNEL.format(body.replace("SEED", f"{seed}f"))
    outputs, inputs = side.upload(np.zeros_like(INPUTS)), side.upload(INPUTS)
    start = time.perf_counter()
    result = side.build_and_run(source, outputs, inputs)
    return 1000 * (time.perf_counter() - start), float(result.sum())


def measure(name: str, seed: int, is_cold: bool) -> dict[str, tuple[float, float]]:
    side = Host() if name == "host" else Driver(name)
    numbers = random.Random(seed)
    rows = {COLD: BODIES["saxpy"]} if is_cold else {FIRST: BODIES["saxpy"]} | BODIES
    return {row: time_to_result(side, body, 1 + numbers.random()) for row, body in rows.items()}


def measure_in_new_process(name: str, seed: int, is_cold: bool, caches: str) -> dict[str, list[float]]:
    environment = os.environ | {"GPUSHIM_CACHE": f"{caches}/gpushim", "POCL_CACHE_DIR": f"{caches}/pocl"}
    command = [sys.executable, __file__, "--one", name, str(seed), *["--cold"] * is_cold]
    rows: dict[str, list[float]] = json.loads(subprocess.check_output(command, env=environment))
    return rows


def run_round(names: list[str], times: dict[str, dict[str, list[float]]]) -> None:
    sums: dict[str, float] = {}
    seeds = {is_cold: random.getrandbits(60) for is_cold in (True, False)}
    for name in names:
        with tempfile.TemporaryDirectory() as caches:
            for is_cold, seed in seeds.items():
                for row, (milliseconds, total) in measure_in_new_process(name, seed, is_cold, caches).items():
                    times.setdefault(row, {}).setdefault(name, []).append(milliseconds)
                    if not np.isclose(total, sums.setdefault(row, total), rtol=1e-4):
                        sys.exit(f"the results of {row} disagree: {sums[row]} on host, and {total} on {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)  # NAME SEED: this script runs itself with it
    parser.add_argument("--cold", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(measure(options.one[0], int(options.one[1]), options.cold)))
        return

    names = ["host", *cpu_devices(ctypes.CDLL("libOpenCL.so.1"))]
    times: dict[str, dict[str, list[float]]] = {}
    for _ in range(options.rounds):
        run_round(names, times)
    print(f"{'ms (ratio)':34}{'host':>6}" + "".join(f"{name:>30}" for name in names[1:]))
    for row, by_name in times.items():
        ours, *others = (statistics.median(series) for series in by_name.values())
        print(f"{row:34}{ours:6.0f}" + "".join(f"{other:23.0f} ({ours / other:.2f})" for other in others))


if __name__ == "__main__":
    main()
