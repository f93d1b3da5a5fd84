"""Times launches on other libraries' tensors, against those libraries' own ways to run the same kernel.

The sides of a row alternate in one process, and their results are checked. The rows for CUDA need PyTorch, CuPy, Triton
and clang. The row for host needs only clang.
"""

import argparse
import importlib
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gpushim
import numpy as np
from peers import microseconds

COUNT, BLOCK = 4096, 256
LAUNCHES = 2000
LARGE_COUNT = 16 << 20  # 64 MiB of floats
OPENCL_C = """kernel void add(float a, global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}"""
CUDA_CPP = """extern "C" __global__ void add(float a, const float* x, float* y) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}"""


class Side(NamedTuple):
    title: str
    work: Callable[[], object]
    wait: Callable[[], object]
    total: Any = None  # an array that each call of `work` adds 1 to


class Row(NamedTuple):
    ours: Side
    theirs: Side
    target: float | None  # the maximum for gpushim's time over the other's


def triton_side(torch: Any) -> Side:
    triton_add = importlib.import_module("triton_add")
    x, y, grid = torch.ones(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda"), (COUNT // BLOCK,)
    return Side("Triton", lambda: triton_add.add[grid](1.0, x, y, BLOCK), torch.cuda.synchronize, y)


def raw_kernel_side(cupy: Any) -> Side:
    kernel, x, y = cupy.RawKernel(CUDA_CPP, "add"), cupy.ones(COUNT, "float32"), cupy.zeros(COUNT, "float32")
    grid, block, arguments = (COUNT // BLOCK,), (BLOCK,), (np.float32(1), x, y)
    return Side("RawKernel", lambda: kernel(grid, block, arguments), cupy.cuda.Device().synchronize, y)


def launch_rows(device: gpushim.Device, torch: Any, cupy: Any) -> Iterator[Row]:
    add = device.load(OPENCL_C).add

    def ours(title: str, x: Any, y: Any, factor: Any = 1.0) -> Side:
        return Side(title, lambda: add(factor, x, y, size=COUNT, local=BLOCK), torch.cuda.synchronize, y)

    def tensors() -> tuple[Any, Any]:
        return torch.ones(COUNT, device="cuda"), torch.zeros(COUNT, device="cuda")

    yield Row(ours("two PyTorch tensors", *tensors()), raw_kernel_side(cupy), 1)
    yield Row(ours("two PyTorch tensors", *tensors()), triton_side(torch), 0.5)
    yield Row(ours("the same, and np.float32", *tensors(), np.float32(1)), raw_kernel_side(cupy), None)
    arrays = cupy.ones(COUNT, "float32"), cupy.zeros(COUNT, "float32")
    yield Row(ours("two CuPy arrays", *arrays), raw_kernel_side(cupy), 1.25)
    own = device.ones(COUNT, "float32"), device.zeros(COUNT, "float32")
    yield Row(ours("two of gpushim's Arrays", *own), raw_kernel_side(cupy), None)
    yield Row(ours("an Array and a tensor", device.ones(COUNT, "float32"), tensors()[1]), raw_kernel_side(cupy), None)
    # Each row is measured before this goes on, so the next one has these streams.
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        yield Row(ours("two tensors, side stream", *tensors()), raw_kernel_side(cupy), 1)


def with_first_word(library: Any, word: int) -> Any:
    array = library.empty(LARGE_COUNT, "uint32")
    array[:1].fill(word)
    return array


def allocation_rows(device: gpushim.Device, cupy: Any) -> Iterator[Row]:
    """Each allocates 64 MiB, fills all or some of it, waits, and frees it. CuPy fills with a kernel unless it is 0."""

    def by_memset(library: Any) -> Any:
        """The least that CuPy can do: it makes no array, only memory."""
        if library is device:
            return with_first_word(device, 0)
        memory = cupy.cuda.alloc(4 * LARGE_COUNT)
        memory.memset_async(0, 4, stream)
        return memory

    def row(title: str, make: Callable[[Any], object], target: float | None) -> Row:
        def cycle(library: Any, wait: Callable[[], object]) -> None:
            array = make(library)
            wait()
            del array

        ours = Side(title, lambda: cycle(device, device.queue.wait), device.queue.wait)
        return Row(ours, Side("CuPy, mallocAsync", lambda: cycle(cupy, stream.synchronize), stream.synchronize), target)

    cupy.cuda.set_allocator(cupy.cuda.malloc_async)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        yield row("64 MiB: zeros", lambda library: library.zeros(LARGE_COUNT, "float32"), 1)
        yield row("64 MiB: ones", lambda library: library.ones(LARGE_COUNT, "float32"), 1)
        yield row("64 MiB: fill 4 bytes with 7", lambda library: with_first_word(library, 7), 1)
        yield row("64 MiB: fill 4 bytes with 0", lambda library: with_first_word(library, 0), 1)
        yield row("the same, against a memset", by_memset, 1)


def host_row() -> Row:
    host = gpushim.device("host")
    add, wait = host.load(OPENCL_C).add, host.queue.wait
    x, y = np.ones(COUNT, "float32"), np.zeros(COUNT, "float32")
    own_x, own_y = host.array(x), host.array(y)

    def launch_and_wait() -> None:
        add(1.0, own_x, own_y, size=COUNT)
        wait()

    ours = Side("host: two NumPy arrays", lambda: add(1.0, x, y, size=COUNT), wait, y)
    return Row(ours, Side("own arrays, wait", launch_and_wait, wait, own_y), 1.5)


def measure(row: Row, rounds: int) -> None:
    sides = row.ours, row.theirs
    pairs = [[microseconds(side.work, LAUNCHES, 1, side.wait) for side in sides] for _ in range(rounds)]
    for side in sides:
        # Each round has a warm-up, and so makes the calls twice.
        if side.total is not None and set(side.total.tolist()) != {2 * LAUNCHES * rounds}:
            sys.exit(f"tensors.py: wrong result from {side.title}")
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratio = statistics.median(own / other for own, other in pairs)
    print(
        f"{row.ours.title:<27} {ours:>7.2f}  {row.theirs.title:<18} {theirs:>7.2f} {ratio:>6.2f} {row.target or '':>7}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print(f"{'medians in microseconds':<27} {'gpushim':>7}  {'beside':<18} {'':>7} {'ratio':>6} {'at most':>7}")
    measure(host_row(), rounds)
    if not gpushim.devices("cuda"):
        print(f"The rows for CUDA are skipped: {gpushim.driver('cuda').reason}")
        return
    device, torch, cupy = gpushim.device("cuda:0"), importlib.import_module("torch"), importlib.import_module("cupy")
    for rows in (launch_rows(device, torch, cupy), allocation_rows(device, cupy)):
        for row in rows:
            measure(row, rounds)


if __name__ == "__main__":
    main()
