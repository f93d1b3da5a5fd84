"""Checks that 10 times the PTX, kernels or buffers take at most 12 times the time and memory.

Each figure is the median of 5 new processes. Memory is the growth of the peak resident size.

With --builds host or --builds ptx, it checks that a kernel 10 times as long takes at most 15 times as long to build.
"""

import argparse
import ctypes
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gpushim
from long_kernels import KINDS, long_kernel

KERNELS = Path(__file__).resolve().parent / "overhead"
TARGET = 12
BUILD_TARGET = 15


def ptx_of(count: int) -> str:
    """PTX with `count` copies of one kernel."""
    head, entry, *_ = re.split(r"(?=\.visible \.entry)", (KERNELS / "kernels.ptx").read_text())
    return head + "".join(entry.replace("count", f"count{number}") for number in range(count))


def read_ptx(_: gpushim.Device, count: int) -> Callable[[], object]:
    text = ptx_of(count)
    return lambda: gpushim.Code.of(text).signatures


def load_kernels(device: gpushim.Device, count: int) -> Callable[[], object]:
    source = "".join(f"kernel void count{number}(global int* x) {{ *x += {number}; }}\n" for number in range(count))
    text = ptx_of(count) if device.backend == "cuda" else source

    def work() -> object:
        program = gpushim.load(text, device)
        return [program[f"count{number}"] for number in range(count)]

    return work


def hold_buffers(device: gpushim.Device, count: int) -> Callable[[], object]:
    def work() -> None:
        buffers = [device.zeros(64, "int32") for _ in range(count)]
        del buffers  # releasing them is part of the work
        device.queue.wait()

    return work


# For each row, the function that prepares the work, and the smaller count.
ROWS = {"PTX read": (read_ptx, 5000), "kernels loaded": (load_kernels, 200), "buffers": (hold_buffers, 10000)}


def kibibytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(selector: str, row: str, count: int) -> list[float]:
    """The seconds and the MiB that the work takes in this process."""
    gpushim.configure(cache="off")
    device = gpushim.device(selector)
    prepare, _ = ROWS[row]
    warm_up = prepare(device, 1)
    warm_up()
    work = prepare(device, count)
    ctypes.CDLL(None).malloc_trim(0)  # otherwise the smaller count would fit in memory that malloc already holds
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = kibibytes("VmRSS"), time.perf_counter()
    work()
    return [time.perf_counter() - start, max(kibibytes("VmHWM") - before, 1) / 1024]


def build_seconds(target: str, kind: str, count: int) -> float:
    """The cache may have the built-in functions, but not this source, which ends in a random comment."""
    source = f"{long_kernel(kind, count)}// {random.random()}\n"
    start = time.perf_counter()
    if target == "host":
        gpushim.load(source, "host")
    else:
        gpushim.Code.of(source).pack(targets="ptx")
    return time.perf_counter() - start


def report_builds(target: str, kinds: list[str], rounds: int) -> None:
    build_seconds(target, kinds[0], 1)
    for kind in kinds:
        count = KINDS[kind].length
        pairs = [[build_seconds(target, kind, size) for size in (count, 10 * count)] for _ in range(rounds)]
        less, more = (statistics.median(column) for column in zip(*pairs, strict=True))
        print_ratio(f"{kind}, {count} and {10 * count} lines", "s", less, more, BUILD_TARGET)


def print_ratio(title: str, unit: str, less: float, more: float, target: int) -> None:
    verdict = "met" if more <= target * less else "MISSED"
    print(f"{title}: {less:.3g} and {more:.3g} {unit}, {more / less:.1f} times, {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--builds", choices=["host", "ptx"])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help="of kernel, for --builds")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)  # ROW COUNT: this script runs itself with it
    options = parser.parse_args()
    if options.one:
        print(json.dumps(measure(options.device, options.one[0], int(options.one[1]))))
        return
    if options.builds:
        report_builds(options.builds, options.kinds, options.rounds)
        return
    for row, (_, count) in ROWS.items():
        runs: dict[int, list[list[float]]] = {count: [], 10 * count: []}
        for size in list(runs) * options.rounds:
            command = [sys.executable, __file__, "--device", options.device, "--one", row, str(size)]
            runs[size].append(json.loads(subprocess.check_output(command)))
        small, large = ([statistics.median(column) for column in zip(*found, strict=True)] for found in runs.values())
        for unit, less, more in zip(("s", "MiB"), small, large, strict=True):
            print_ratio(f"{row}, {count} and {10 * count}", unit, less, more, TARGET)


if __name__ == "__main__":
    main()
