"""filters.py SELECTOR_A SELECTOR_B times image kernels on two devices, and checks that their pictures agree."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gpushim
import numpy as np

ROUNDS = 7
BATCH_SECONDS = 0.015  # a thousand times what a wait costs
# Each device runs with whichever of these work-group sizes is fastest on it. None leaves the choice to gpushim.
LOCAL_SIZES = (None, (16, 16), (32, 8), (128, 2))


class Pixels(NamedTuple):
    dtype: str
    channels: int
    order: str | None = None
    scale: float = 1  # of the size, against that of the output


class Workload(NamedTuple):
    kernel: str
    inputs: list[Pixels]
    output: Pixels
    more: Callable[[gpushim.Device], list[Any]] = lambda device: []  # the arguments after the images

    def __str__(self) -> str:
        first = self.inputs[0]
        return f"{self.kernel}, {first.order or 'rgba'[: first.channels]} {np.dtype(first.dtype)}"


BYTES, FLOATS = Pixels("u1", 4), Pixels("f4", 4)


def gaussian(device: gpushim.Device) -> list[Any]:
    weights = np.exp(-(np.linspace(-2.5, 2.5, 17, dtype="f4") ** 2) / 2)
    return [device.array(weights / weights.sum()), 8]


def rotation(device: gpushim.Device) -> list[Any]:
    return [device.sampler(addressing="clamp", filter="linear"), np.array([np.cos(0.3), np.sin(0.3)], "f4").tobytes()]


def look_up_table(device: gpushim.Device) -> list[Any]:
    red, green, blue = np.indices((33, 33, 33), "f4")[::-1] / 32
    return [device.image(np.stack([red**2, (red + green) / 2, 1 - blue, np.ones_like(red)], axis=-1))]


WORKLOADS = [
    Workload("blur", [BYTES], BYTES),
    Workload("blur", [FLOATS], FLOATS),
    Workload("blur", [Pixels("f2", 4)], Pixels("f2", 4)),
    Workload("blur_columns", [BYTES], BYTES, gaussian),
    Workload("blur_columns", [FLOATS], FLOATS, gaussian),
    Workload("resize", [BYTES._replace(scale=1.5)], BYTES),
    Workload("resize", [FLOATS._replace(scale=0.5)], FLOATS),
    Workload("resize", [Pixels("u1", 4, "bgra", 0.5)], Pixels("u1", 4, "bgra")),
    Workload("rotate_picture", [BYTES], BYTES, rotation),
    Workload("nv12_to_rgba", [Pixels("u1", 1), Pixels("u1", 2, scale=0.5)], BYTES),
    Workload("rgb_to_lab", [FLOATS], FLOATS),
    Workload("rgb_to_lab", [Pixels("u2", 4)], FLOATS),
    Workload("sobel", [Pixels("f4", 1)], Pixels("f4", 1)),
    Workload("sobel", [Pixels("u1", 1)], Pixels("u1", 1)),
    Workload("grade", [BYTES], BYTES, look_up_table),
]


def picture(pixels: Pixels, width: int, height: int) -> np.ndarray[Any, Any]:
    """Waves with a little noise. Like a photograph, and unlike noise alone, its neighbouring pixels are alike."""
    y, x = np.indices((int(height * pixels.scale), int(width * pixels.scale)), "f4")
    waves = [np.sin(x / (90 + 40 * channel) + y / (170 - 30 * channel)) for channel in range(pixels.channels)]
    values = 0.48 + 0.45 * np.stack(waves, axis=-1) + 0.04 * np.random.default_rng(0).random((*x.shape, 1), "f4")
    return np.asarray(values * (np.iinfo(pixels.dtype).max if pixels.dtype[0] == "u" else 1)).astype(pixels.dtype)


class Side:
    """A workload on one device, with its best work-group size."""

    def __init__(
        self, program: gpushim.Program, workload: Workload, pictures: list[Any], size: tuple[int, int]
    ) -> None:
        self.device = program.device
        output = workload.output
        self.output = self.device.empty_image((*size[::-1], output.channels), output.dtype, order=output.order)
        inputs = [
            self.device.image(one, order=pixels.order) for one, pixels in zip(pictures, workload.inputs, strict=True)
        ]
        launch = partial(program[workload.kernel], *inputs, self.output, *workload.more(self.device), size=size)
        choices = [partial(launch, local=local) for local in LOCAL_SIZES]
        for choice in choices:
            choice()  # a driver may compile the kernel again for each work-group size
        self.batch = 1 + int(BATCH_SECONDS / self.seconds_each(choices[0], 1))
        self.launch = min(choices, key=lambda choice: self.seconds_each(choice, self.batch))

    def seconds_each(self, launch: Callable[[], Any], count: int) -> float:
        self.device.queue.wait()
        start = time.perf_counter()
        for _ in range(count):
            launch()
        self.device.queue.wait()
        return (time.perf_counter() - start) / count


def measure(programs: list[gpushim.Program], workload: Workload, size: tuple[int, int]) -> list[float]:
    """The median seconds of a launch on each device. The two take turns to go first."""
    pictures = [picture(pixels, *size) for pixels in workload.inputs]
    sides = [Side(program, workload, pictures, size) for program in programs]
    first, second = (side.output.numpy().astype("f4") for side in sides)
    # Texture units keep 8 bits of each weight, and a channel of 8 bits may be rounded either way.
    if not abs(first - second).max() <= 0.01 * abs(second).max() + (workload.output.dtype == "u1"):
        sys.exit(f"{workload}: the pictures differ by {abs(first - second).max()}")
    times: list[list[float]] = [[], []]
    for number in range(ROUNDS):
        for which in (number % 2, 1 - number % 2):
            times[which].append(sides[which].seconds_each(sides[which].launch, sides[which].batch))
    return [statistics.median(series) for series in times]


def main(*selectors: str) -> None:
    devices = [gpushim.device(selector) for selector in selectors]
    size = (3840, 2160) if all(device.type == "gpu" for device in devices) else (1280, 720)
    programs = [device.load_file(Path(__file__).with_name("filters.cl")) for device in devices]
    for letter, device in zip("AB", devices, strict=True):
        print(f"{letter}: {device.id}, {device.name}")
    print(f"  {size[0]} x {size[1]:<24} {'A, ms':>9} {'B, ms':>9} {'A/B':>7}")
    ratios = {}
    for workload in WORKLOADS:
        try:
            first, second = measure(programs, workload, size)
        except gpushim.Error as error:
            if error.status != "unsupported":
                raise
            print(f"  {workload!s:<31} left out: {error}")
            continue
        ratios[str(workload)] = first / second
        print(f"  {workload!s:<31} {1e3 * first:9.4f} {1e3 * second:9.4f} {first / second:7.3f}", flush=True)
    worst = max(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values())
    print(f"  {len(ratios)} cases, geometric mean {mean:.3f}, worst {ratios[worst]:.3f} ({worst})")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
