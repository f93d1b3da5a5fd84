"""Runs kernels on `host` and on the reference, in a process of its own, since either may crash.

It reads a pickled list of kernels, and prints JSON: which kernels gave another result, and what the vectoriser did.
"""

import ctypes
import json
import math
import mmap
import pickle
import re
import signal
import sys
import tempfile
from pathlib import Path

import gpushim
import numpy as np

from .generator import MAX_GROUP_SIZE, Output, program_of
from .loads import EDGE_LENGTH, TABLE_LENGTH
from .reference import SCRATCH, Reference
from .statements import COUNTERS
from .value_types import SIZES, UINT

MAX_SECONDS = 3  # of CPU time for a launch, after which a signal ends the process. One takes milliseconds
PADDING = 64  # elements after each output, which show a store beyond its end


def aligned(values):
    """A copy that is aligned for any vector."""
    room = np.empty(values.nbytes + 128, np.uint8)
    copy = room[-room.ctypes.data % 128 :][: values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


def tables():
    """The arguments `in`, `floats`, `doubles`, `edge` and `brink`."""
    rng = np.random.default_rng(0)
    reals = rng.integers(-4000, 4000, 2 * TABLE_LENGTH) / 37
    whole = [rng.integers(0, 256, 16 * TABLE_LENGTH, np.uint8), reals.astype(np.float32), reals]
    pages = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.uint32).reshape(3, -1)
    pages[1] = rng.integers(0, 2**32, pages.shape[1], np.uint32)
    for page in (pages[0], pages[2]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(page.ctypes.data), mmap.PAGESIZE, 0) == 0
    return [*(aligned(table)[len(table) // 2 :] for table in whole), pages[1][-EDGE_LENGTH:], pages[1]]


def outputs_of(kernel):
    return [Output("sums", UINT, 3), Output("counters", UINT, 0, COUNTERS), Output("rows", UINT, 16), *kernel.outputs]


def new_buffer(output, items):
    """An array of shape (elements, components), with values that are the same each time."""
    element = output.type
    kind = "f" if element.is_real else "u" if element.is_unsigned else "i"
    components = element.size // SIZES[element.name]
    count = (output.per_item * items + output.extra + PADDING) * components
    values = (np.arange(count) * 37 % 101).astype(f"{kind}{SIZES[element.name]}")
    return aligned(values).reshape(-1, components)


def difference(kernel, found, expected):
    """Describes the first buffer that differs. NaNs count as equal, and a 3-vector's padding is left out."""
    for output, ours, theirs in zip(outputs_of(kernel), found, expected, strict=True):
        ours, theirs = ours[:, : output.type.width], theirs[:, : output.type.width]
        bits = f"u{ours.itemsize}"
        differs = (ours.astype(ours.dtype).view(bits) != theirs.astype(ours.dtype).view(bits)) & (
            (ours == ours) | (theirs == theirs)
        )
        wrong = np.flatnonzero(differs.any(axis=1))
        if len(wrong) > 0:
            at = wrong[0]
            return f"{output.name}[{at}] is {ours[at]}, not {theirs[at]}. {len(wrong)} differ: {wrong[:20].tolist()}"
    return None


def compare(kernel, launch, inputs, reference, program):
    """Returns the kind of failure and its details, or None."""
    arguments = [*inputs, None, 1 << 44, 0, launch.a, launch.b, launch.count]
    assert len(arguments) == SCRATCH
    expected, backwards, found = (
        [new_buffer(one, math.prod(launch.size)) for one in outputs_of(kernel)] for _ in range(3)
    )
    scratch = np.zeros(MAX_GROUP_SIZE, np.uint64)
    reference.run(kernel, launch, [*arguments, scratch, *expected])
    reference.run(kernel, launch, [*arguments, scratch, *backwards], backwards=True)
    race = difference(kernel, backwards, expected)
    if race:
        return "fault of the test", f"{launch} has a race: {race}"

    # The device takes NumPy's arrays as they are, so `edge` and `brink` keep their unreadable neighbours.
    print("host", file=sys.stderr, flush=True)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    run = getattr(program, kernel.name)
    run(*arguments, gpushim.Local(scratch.nbytes), *found, size=launch.size, local=launch.local, offset=launch.offset)
    program.device.queue.wait()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    wrong = difference(kernel, found, expected)
    return ("wrong result", f"{launch}: {wrong}") if wrong else None


def main():
    kernels, flags = pickle.load(sys.stdin.buffer)
    inputs = tables()
    with tempfile.TemporaryDirectory() as folder:
        reference = Reference(kernels, Path(folder))
    # A build with an include folder is not cached, so the trace always says what the vectoriser did.
    with gpushim.record_trace() as events:
        program = gpushim.load(program_of(kernels), device="host", opencl_flags=["-w", "-I.", *flags])
    notes = [event.name for event in events if event.name.startswith("vectorize kernel=")]
    outcomes = [re.search(r'reason="(.*)"|$', note)[1] or "vectorised" for note in notes]
    problems = []
    for position, kernel in enumerate(kernels):
        for launch in kernel.launches:
            print(f"{launch} on the reference, and then on", end=" ", file=sys.stderr, flush=True)
            problem = compare(kernel, launch, inputs, reference, program)
            if problem:
                problems.append([position, *problem])
                break
    json.dump({"problems": problems, "outcomes": [re.sub(r"\d\.\d+", "N", one) for one in outcomes]}, sys.stdout)


if __name__ == "__main__":
    main()
