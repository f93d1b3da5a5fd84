"""Times gpushim's own matrix product, with no vendor library, on square and thin shapes.

`cublas` compares it with cuBLAS's plain sgemm. `vectors` compares a thin product with the matrix-vector products that
give the same result, on any device. The two sides of a row alternate in one process, and their results must be equal.

By default `cublas` counts only the GPU's time. `--wall` also counts the calls, which for a small product take longer.
"""

import argparse
import ctypes
import ctypes.util
import importlib
import statistics
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from c_api import Device, Library, Side, Word

# It is imported by name, so that type-checking this file does not need it.
np = importlib.import_module("numpy")

LAYOUTS = ["NN", "TN", "NT", "TT"]  # T marks a factor that is stored transposed, as in BLAS

SPIN = 'extern "C" __global__ void spin(long long n) { for (n += clock64(); clock64() < n;) {} }'


class Shape(NamedTuple):
    """The product of an m x k and a k x n matrix."""

    m: int
    k: int
    n: int

    def __str__(self) -> str:
        return f"{self.m} x {self.k} x {self.n}"


SQUARE_ROWS = [256, 300, 384, 512, 640, 768, 901, 1000, 1024, 1280, 1536, 1650, 1800, 2048, 2500, 3072, 3501, 4096]
SQUARE = [Shape(rows, rows, rows) for rows in SQUARE_ROWS]
FEW_COLUMNS = [Shape(10**6, 64, 8), Shape(10**6, 32, 32), Shape(10**5, 64, 64), Shape(4096, 4096, 8)]
FEW_ROWS = [Shape(8, 64, 10**6), Shape(16, 4096, 4096), Shape(32, 1000, 20_000), Shape(116, 9, 170_000)]
SHALLOW = [Shape(10**6, 4, 2), Shape(10**6, 8, 8), Shape(4096, 16, 4096), Shape(2000, 100, 2000)]
DEEP = [Shape(4, 80_000, 4), Shape(16, 10**6, 16), Shape(64, 10**4, 64), Shape(64, 10**6, 64), Shape(256, 16_384, 256)]

# These are small enough for a CPU. With the layout TN, the first is X'X of a column-major X.
AGAINST_VECTORS = [
    *(Shape(4, 80_000, 4), Shape(2, 80_000, 2), Shape(16, 80_000, 16), Shape(100, 20_000, 2)),
    *(Shape(80_000, 4, 4), Shape(20_000, 64, 2), Shape(1000, 1000, 3)),
]


class Factors:
    """Small random integers, whose sums are exact in any order. So results must be equal."""

    def __init__(self, shape: Shape, dtype: str) -> None:
        random = np.random.default_rng(1)
        self.shape, self.dtype = shape, dtype
        self.values = random.integers(-3, 4, shape.k * (shape.m + shape.n), "int8").astype(dtype)

    def stored(self, layout: str) -> tuple[Any, Any]:
        """The two column-major matrices as they lie in memory."""
        m, k, n = self.shape
        a = self.values[: m * k].reshape((k, m) if layout[0] == "T" else (m, k), order="F")
        b = self.values[m * k :].reshape((n, k) if layout[1] == "T" else (k, n), order="F")
        return a, b

    def empty_result(self) -> Any:
        return np.full((self.shape.m, self.shape.n), 7, self.dtype, order="F")


def transpose_flags(layout: str) -> int:
    return (layout[0] == "T") + 2 * (layout[1] == "T")


def own_product(device: Device, factors: Factors, layout: str) -> Side:
    c, a, b = (device.array(one) for one in (factors.empty_result(), *factors.stored(layout)))
    return device.side("gpushim_array_product", c, a, b, transpose_flags(layout), None, None, out=c)


def vector_products(device: Device, factors: Factors, layout: str) -> Side:
    """One call for each column of the result."""
    m, k, n = factors.shape
    c, a, b = (device.array(one) for one in (factors.empty_result(), *factors.stored(layout)))
    calls = []
    for column in range(n):
        vector = device.block(b, column, 0, 1, k) if layout[1] == "T" else device.block(b, 0, column, k, 1)
        calls.append((device.block(c, 0, column, m, 1), a, vector, transpose_flags(layout), None, None))

    def work() -> None:
        for arguments in calls:
            device.call("gpushim_array_product", None, *arguments)

    return Side(work, device.wait, lambda: device.values(c))


class CuBlas:
    """cuBLAS, on the stream of gpushim's queue."""

    def __init__(self, device: Device) -> None:
        self.cupy = importlib.import_module("cupy")
        self.cupy.zeros(1)  # makes the context current
        self.native_stream = device.native(device.queue.value)
        self.stream = self.cupy.cuda.Stream.from_external(self)
        self.call = Library(ctypes.util.find_library("cublas") or "libcublas.so")
        self.handle = self.call.create("cublasCreate_v2")
        self.call("cublasSetStream_v2", self.handle, self.native_stream)
        self.spin = self.cupy.RawKernel(SPIN, "spin")

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native_stream.value

    def gpu_milliseconds(self, side: Side, times: int) -> float:
        """The calls are queued behind a kernel that spins, so the GPU never waits for the host between the events."""
        start, end = self.cupy.cuda.Event(), self.cupy.cuda.Event()
        cycles = 150_000 * (times + 2)
        while True:
            with self.stream:
                self.spin((1,), (1,), (np.int64(cycles),))
            start.record(self.stream)
            for _ in range(times):
                side.work()
            end.record(self.stream)
            was_ahead = not start.done
            end.synchronize()
            if was_ahead:
                return float(self.cupy.cuda.get_elapsed_time(start, end)) / times
            if cycles > 10**9:
                sys.exit("products.py: a call waits for the GPU, so its time cannot be taken apart; use --wall")
            cycles *= 2

    def product(self, factors: Factors, layout: str) -> Side:
        m, k, n = factors.shape
        arrays = [self.cupy.array(one, order="F") for one in (*factors.stored(layout), factors.empty_result())]
        self.cupy.cuda.Device().synchronize()
        a, b, c = ((Word(one.data.ptr), one.shape[0]) for one in arrays)
        is_single = factors.dtype == "float32"
        name, real = ("cublasSgemm_v2", ctypes.c_float) if is_single else ("cublasDgemm_v2", ctypes.c_double)
        alpha, beta = ctypes.byref(real(1)), ctypes.byref(real(0))
        arguments = (self.handle, layout[0] == "T", layout[1] == "T", m, n, k, alpha, *a, *b, beta, *c)
        return Side(lambda: self.call(name, *arguments), self.stream.synchronize, lambda: arrays[-1].get())


def compare(
    title: str, ours: Side, theirs: Side, rounds: int, milliseconds: Callable[[Side, int], float] = Side.milliseconds
) -> tuple[float, float]:
    """Returns gpushim's time in microseconds, and the median of its ratio to the other side's."""
    for side in (ours, theirs):
        side.milliseconds(1)  # builds the kernels
    times = min(max(int(3 / theirs.milliseconds(1)), 3), 40)  # so that a round takes about 3 ms
    pairs = [(milliseconds(ours, times), milliseconds(theirs, times)) for _ in range(rounds)]
    if not np.array_equal(ours.result(), theirs.result()):
        sys.exit(f"products.py: {title}: the two sides disagree")
    return 1000 * statistics.median(own for own, _ in pairs), statistics.median(own / other for own, other in pairs)


def parse_shape(text: str) -> Shape:
    return Shape(*map(int, text.split("x")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["cublas", "vectors"])
    parser.add_argument("--library", default="libgpushim.so", metavar="PATH")
    parser.add_argument("--device", default="cuda", metavar="SELECTOR")
    parser.add_argument("--type", default="float32", choices=["float32", "float64"])
    parser.add_argument("--shapes", type=parse_shape, nargs="+", metavar="MxKxN")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--wall", action="store_true", help="time by the host's clock, as `vectors` always does")
    options = parser.parse_args()
    if options.peer == "cublas" and options.device != "cuda":
        parser.error("cublas runs on the first CUDA device, so leave out --device")
    library = Library(options.library)
    library("gpushim_setting_set", b"vendor_libraries", b"off")
    device = Device(library, options.device)
    cublas = CuBlas(device) if options.peer == "cublas" else None
    timer = cublas.gpu_milliseconds if cublas and not options.wall else Side.milliseconds
    shapes, target = ([*SQUARE, *FEW_COLUMNS, *FEW_ROWS, *SHALLOW, *DEEP], 1.5) if cublas else (AGAINST_VECTORS, 2)

    print(f"gpushim's time in us, and divided by that of {options.peer}. The target is at most {target}.")
    print(f"{'m x k x n':<20}" + "".join(f"{layout:>16}" for layout in LAYOUTS))
    for shape in options.shapes or shapes:
        factors, cells = Factors(shape, options.type), []
        for layout in LAYOUTS:
            theirs = cublas.product(factors, layout) if cublas else vector_products(device, factors, layout)
            ours = own_product(device, factors, layout)
            cells.append(compare(f"{shape}, {layout}", ours, theirs, options.rounds, timer))
            device.release_arrays()
        verdict = "met" if all(ratio <= target for _, ratio in cells) else "MISSED"
        print(f"{shape!s:<20}" + "".join(f"{time:>10.1f}{ratio:>6.2f}" for time, ratio in cells), verdict, flush=True)


if __name__ == "__main__":
    main()
