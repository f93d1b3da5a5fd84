"""Compares gpushim's array operations with CuPy, cuBLAS, cuSOLVER and CLBlast on an NVIDIA GPU.

The two sides of a row alternate in one process, and their results must agree.
"""

import argparse
import ctypes
import ctypes.util
import importlib
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from c_api import Device, Library, Side, Word

# These are imported by name, so that type-checking this file needs none of them.
np = importlib.import_module("numpy")
cupy = importlib.import_module("cupy")

# Values from gpushim_ops.h.
MULTIPLY, SUM = 103, 201

# Values from clblast_c.h.
CLBLAST_COLUMN_MAJOR, CLBLAST_NO_TRANSPOSE = 102, 111

SIZE = 4096  # the rows and the columns of a matrix


@dataclass
class Row:
    title: str
    ours: Side
    peer: str
    theirs: Side
    target: float  # the minimum for gpushim's speed over the peer's
    times: int = 10
    tolerance: float = 1e-4
    vendors: str = "off"  # the setting vendor_libraries; with "off", gpushim uses its own kernels


def on_cupy(work: Callable[[], object], out: Any) -> Side:
    return Side(work, cupy.cuda.Device().synchronize, out.get)


def pointer(array: Any) -> Word:
    return Word(array.data.ptr)


def elementwise_rows(devices: list[Device], dtype: str) -> Iterator[Row]:
    x, y = np.random.default_rng(1).random((2, (256 << 20) // np.dtype(dtype).itemsize, 1), dtype)
    xs, ys = cupy.array(x), cupy.array(y)
    products = cupy.empty_like(xs)
    multiply = on_cupy(lambda: cupy.multiply(xs, ys, out=products), products)
    add_up = on_cupy(xs.sum, xs.sum())
    for device in devices:
        a, b, out, total = (device.array(values) for values in (x, y, y, x[:1]))
        ours = device.side("gpushim_array_binary", MULTIPLY, out, a, b, out=out)
        yield Row(f"elementwise product, {dtype}, {device.selector}", ours, "CuPy", multiply, 1.2, 100)
        ours = device.side("gpushim_array_reduce", SUM, 0, total, a, out=total)
        yield Row(f"sum, {dtype}, {device.selector}", ours, "CuPy", add_up, 0.95, 100)


def cublas_product(a: Any, b: Any) -> Side:
    cublas = Library(ctypes.util.find_library("cublas") or "libcublas.so")
    handle, (left, right, out) = cublas.create("cublasCreate_v2"), (cupy.array(one, order="F") for one in (a, b, b))
    scalars = np.array([1, 0], a.dtype)
    name = "cublasSgemm_v2" if a.dtype == np.float32 else "cublasDgemm_v2"

    def work() -> None:
        alpha, beta = Word(scalars.ctypes.data), Word(scalars[1:].ctypes.data)
        operands = (pointer(left), SIZE, pointer(right), SIZE, beta, pointer(out), SIZE)
        cublas(name, handle, 0, 0, SIZE, SIZE, SIZE, alpha, *operands)

    return on_cupy(work, out)


def clblast_product(device: Device, a: Any, b: Any) -> Side:
    clblast, arrays = Library("libclblast.so.1"), [device.array(one) for one in (a, b, b)]
    left, right, out = ((device.native(one[0].buffer), Word(0), Word(SIZE)) for one in arrays)
    queue = ctypes.byref(device.native(device.queue.value))
    name, real = ("CLBlastSgemm", ctypes.c_float) if a.dtype == np.float32 else ("CLBlastDgemm", ctypes.c_double)
    layout = (CLBLAST_COLUMN_MAJOR, CLBLAST_NO_TRANSPOSE, CLBLAST_NO_TRANSPOSE)
    arguments = (*layout, *[Word(SIZE)] * 3, real(1), *left, *right, real(0), *out, queue, None)
    return Side(lambda: clblast(name, *arguments), device.wait, lambda: device.values(arrays[2]))


def product_rows(devices: list[Device], dtype: str) -> Iterator[Row]:
    a, b = np.random.default_rng(2).integers(-9, 10, (2, SIZE, SIZE)).astype(dtype)
    if dtype == "int32":
        left, right, out = (cupy.array(one) for one in (a, b, b))
        peer, theirs = "CuPy", on_cupy(lambda: cupy.matmul(left, right, out=out), out)
    else:
        peer, theirs = "CLBlast", clblast_product(devices[1], a, b)
    for device in devices:
        c = device.array(b)
        ours = device.side("gpushim_array_product", c, device.array(a), device.array(b), 0, None, None, out=c)
        yield Row(f"own product, {dtype}, {device.selector}", ours, peer, theirs, 1, tolerance=0)
        if device is devices[0] and dtype != "int32":
            yield Row(f"product, {dtype}", ours, "cuBLAS", cublas_product(a, b), 0.97, tolerance=0, vendors="on")


def cusolver_solve(a: Any, b: Any) -> Side:
    """Like gpushim, it leaves `a` and `b` unchanged, and checks whether `a` was singular."""
    cusolver = Library(ctypes.util.find_library("cusolver") or "libcusolver.so")
    handle, prefix = cusolver.create("cusolverDnCreate"), "cusolverDnS" if a.dtype == np.float32 else "cusolverDnD"
    matrix, factors, right, x = (cupy.array(one, order="F") for one in (a, a, b, b))
    workspace_size = cusolver.create(prefix + "getrf_bufferSize", handle, SIZE, SIZE, pointer(factors), SIZE)
    workspace = cupy.empty(workspace_size.value, a.dtype)
    pivots, status = cupy.empty(SIZE, "int32"), cupy.empty(2, "int32")

    def work() -> None:
        cupy.copyto(factors, matrix)
        cupy.copyto(x, right)
        cusolver(
            prefix + "getrf", handle, SIZE, SIZE, pointer(factors), SIZE, *map(pointer, (workspace, pivots, status))
        )
        system = (pointer(factors), SIZE, pointer(pivots), pointer(x), SIZE, pointer(status[1:]))
        cusolver(prefix + "getrs", handle, 0, SIZE, 1, *system)
        if status.get().any():
            sys.exit("array_operations.py: cuSOLVER failed")

    return on_cupy(work, x)


def solve_rows(devices: list[Device], dtype: str) -> Iterator[Row]:
    random = np.random.default_rng(3)
    a, b = random.standard_normal((SIZE, SIZE), dtype), random.standard_normal((SIZE, 1), dtype)
    theirs, tolerance = cusolver_solve(a, b), 0.05 if dtype == "float32" else 1e-9
    for device in devices:
        x = device.array(b)
        ours = device.side("gpushim_array_solve", x, device.array(a), device.array(b), out=x)
        yield Row(f"own solve, {dtype}, {device.selector}", ours, "cuSOLVER", theirs, 0.2, 1, tolerance)
        if device is devices[0]:
            yield Row(f"solve, {dtype}", ours, "cuSOLVER", theirs, 0.97, 1, tolerance, "on")


def measure(library: Library, row: Row, rounds: int) -> None:
    library("gpushim_setting_set", b"vendor_libraries", row.vendors.encode())
    pairs = [(row.ours.milliseconds(row.times), row.theirs.milliseconds(row.times)) for _ in range(rounds + 1)]
    del pairs[0]  # the warm-up round
    found, expected = row.ours.result(), row.theirs.result()
    if not np.abs(found - expected).max() <= row.tolerance * np.abs(expected).max():
        sys.exit(f"array_operations.py: {row.title}: the two sides disagree")
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    speed = statistics.median(other / own for own, other in pairs)
    verdict = "met" if speed >= row.target else "MISSED"
    print(
        f"{row.title:<42} {ours:>9.4f} {row.peer:>9} {theirs:>9.4f} {speed:>7.3f} {row.target:>7} {verdict}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default="libgpushim.so", metavar="PATH")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--only", choices=["elementwise", "product", "solve"])
    options = parser.parse_args()
    library = Library(options.library)
    devices = [Device(library, selector) for selector in ("cuda", "opencl,gpu")]
    reals = ["float32", "float64"]
    groups = {
        "elementwise": (elementwise_rows, reals),
        "product": (product_rows, [*reals, "int32"]),
        "solve": (solve_rows, reals),
    }
    print(f"{'work':<42} {'ms':>9} {'peer':>9} {'ms':>9} {'speed':>7} {'target':>7}")
    cupy.zeros(1)  # makes the context current for the libraries
    for name, (rows, dtypes) in groups.items():
        if options.only not in (None, name):
            continue
        for dtype in dtypes:
            for row in rows(devices, dtype):
                measure(library, row, options.rounds)


if __name__ == "__main__":
    main()
