"""Times a PyTorch training step under `gpushim trace`, and compares its device time with torch.profiler's.

    python3 bench/trace_training.py build/cli/gpushim

The network is so small that the step is bound by launches, which is the worst case for a trace.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

WARM_UP_STEPS, STEPS_PER_ROUND, ROUNDS = 20, 50, 15
PROFILED_STEPS = 300
# Two processes of one program differ by a few percent, so each way of tracing gets several.
PROCESSES_PER_WAY = 5
CORES = 4
# The form of the trace, and the settings.
WAYS: dict[str, tuple[str, dict[str, str]]] = {
    "untraced": ("", {}),
    "untraced again": ("", {}),  # shows the noise
    "summary, no device times": ("summary", {"GPUSHIM_TRACE_TIMING": "off"}),
    "JSON, no device times": ("json", {"GPUSHIM_TRACE_TIMING": "off"}),
    "summary, CUPTI": ("summary", {}),
    "JSON, CUPTI": ("json", {}),
    "summary, events": ("summary", {"GPUSHIM_CUPTI_LIBRARY": "off"}),
    "lines, to a file": ("txt", {}),
}


def make_trainer() -> Callable[[int], None]:
    """Returns a function that runs that many steps, and waits for them."""
    import torch  # only the child processes need it

    layers = [torch.nn.Conv2d(3, 32, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(32 * 30 * 30, 10)]
    model = torch.nn.Sequential(*layers).cuda()
    images = torch.randn(64, 3, 32, 32).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)

    def train(steps: int) -> None:
        for _ in range(steps):
            optimizer.zero_grad()
            model(images).square().mean().backward()
            optimizer.step()
        torch.cuda.synchronize()

    return train


def serve_rounds() -> None:
    """For each line of its input, prints the microseconds that a step takes."""
    train = make_trainer()
    train(WARM_UP_STEPS)
    # Cores differ in speed on a shared machine, so every process gets the same few.
    cores = sorted(os.sched_getaffinity(0))[-CORES:]
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)
    for _ in sys.stdin:
        start = time.perf_counter()
        train(STEPS_PER_ROUND)
        print((time.perf_counter() - start) / STEPS_PER_ROUND * 1e6, flush=True)


def print_profilers_totals() -> None:
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        make_trainer()(PROFILED_STEPS)
    events = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    print(len(events), sum(event.device_time for event in events) / 1e3)


def child_command(gpushim: str, output: str, role: str) -> list[str]:
    return [*([gpushim, "trace", "-o", output, "--"] if output else []), sys.executable, __file__, role]


def time_round(child: "subprocess.Popen[str]") -> float:
    assert child.stdout is not None
    print(file=child.stdin, flush=True)
    return float(child.stdout.readline())


def compare_steps(gpushim: str, folder: Path) -> None:
    """All the processes are alive at once, and take turns, so that each meets the same noise."""
    children: list[tuple[str, subprocess.Popen[str]]] = []
    for way, (form, settings) in [*WAYS.items()] * PROCESSES_PER_WAY:
        output = str(folder / f"{len(children)}.{form}") if form in ("json", "txt") else form
        command, pipe = child_command(gpushim, output, "--serve"), subprocess.PIPE
        child = subprocess.Popen(
            command, env=os.environ | settings, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        children.append((way, child))
    for _, child in children:
        time_round(child)  # waits until it has started

    times: dict[str, list[float]] = {way: [] for way in WAYS}
    for way, child in children * ROUNDS:
        times[way].append(time_round(child))
    for _, child in children:
        child.communicate()
    baseline = statistics.median(times["untraced"] + times["untraced again"])
    for way, samples in times.items():
        print(f"{way:28}{statistics.median(samples):8.0f} us a step  {statistics.median(samples) / baseline:5.3f}")


def compare_device_times(gpushim: str, folder: Path) -> None:
    printed = subprocess.run(child_command(gpushim, "", "--profile"), check=True, capture_output=True, text=True)
    count, reference = map(float, printed.stdout.split())
    print(f"{'torch.profiler':28}{reference:8.2f} ms in {count:.0f} kernels and copies")
    for way, cupti in {"gpushim, CUPTI": "on", "gpushim, events": "off"}.items():
        command = child_command(gpushim, str(folder / "once.json"), "--train")
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"GPUSHIM_CUPTI_LIBRARY": cupti})
        events = json.loads((folder / "once.json").read_text())
        work = [event["dur"] / 1e3 for event in events if "bytes" in event.get("args", {})]
        print(f"{way:28}{sum(work):8.2f} ms in {len(work)} kernels and copies  {sum(work) / reference:5.3f}")


def main() -> None:
    roles: dict[str, Callable[[], None]] = {
        "--serve": serve_rounds,
        "--profile": print_profilers_totals,
        "--train": lambda: make_trainer()(PROFILED_STEPS),
    }
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] in roles:
        roles[sys.argv[1]]()
        return
    with tempfile.TemporaryDirectory() as folder:
        compare_steps(sys.argv[1], Path(folder))
        compare_device_times(sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
