"""Runs seeded random launches beside PyTorch on a CUDA GPU, and holds each result against PyTorch's own.

In the first phase, threads with streams of their own mix tensors with gpushim's arrays, and drop both right after the
launch, while the main thread captures and replays graphs. In the second, the captures are in CUDA's global mode, in
which other threads may hardly use PyTorch. So those threads then do everything else that gpushim can do.
"""

import argparse
import collections
import random
import time
from concurrent.futures import ThreadPoolExecutor

import gpushim
import numpy as np
import torch

# The delay comes first, so that whatever wrongly overtakes the kernel is seen.
SOURCE = """
extern "C" __global__ void mix(const int* x, const int* y, int* out, int count, int delay) {
  for (const long long start = clock64(); clock64() - start < delay;) {}
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = (x[i] * 31 + y[i]) & 0xFFFFF;
}"""
THREADS = 4

device = gpushim.device("cuda:0")
shared_kernel = device.load(SOURCE).mix


# compute-sanitizer synchronizes the device in each cuModuleUnload, which ruins a capture in any program. With
# --keep-programs, this list therefore holds them all.
kept_programs = None


def new_kernel():
    program = device.load(SOURCE)
    if kept_programs is not None:
        kept_programs.append(program)
    return program.mix


def mixed(x, y):
    return (x * 31 + y) & 0xFFFFF


def launch(chance, x, y, out, kernel=shared_kernel, **options):
    count = out.shape[0]
    kernel(x, y, out, count, chance.choice([0, 0, 20_000, 400_000]), size=count, local=128, round_up=True, **options)


def host_values(chance, count):
    return np.random.default_rng(chance.getrandbits(32)).integers(0, 1 << 20, count, dtype="int32")


def tensor(chance, count):
    return torch.from_numpy(host_values(chance, count)).cuda()


def require(is_right, what):
    if not is_right:
        raise AssertionError(f"wrong result: {what}")


# ---- Steps of the first phase. Each takes a tensor, and returns the next, and what PyTorch makes of the same.


def on_dropped_tensors(chance, state, **options):
    other, out = tensor(chance, len(state)), torch.empty_like(state)
    expected = mixed(state + 1, other)
    launch(chance, state + 1, other.clone(), out, **options)
    for _ in range(2):
        torch.full_like(state, -1)  # the allocator hands out the dropped memory again
    return out, expected


def on_a_given_queue(chance, state):
    return on_dropped_tensors(chance, state, queue=chance.choice([device.queue, device.new_queue()]))


def with_a_dropped_kernel(chance, state):
    return on_dropped_tensors(chance, state, kernel=new_kernel())


def from_a_dropped_array(chance, state):
    values, out = host_values(chance, len(state)), torch.empty_like(state)
    own, queue = device.array(values), chance.choice([None, device.new_queue()])
    launch(chance, own, own, own, queue=queue)
    launch(chance, state, own, out)
    del own
    device.empty(len(state), "int32").fill(-1, device.new_queue())  # it would get that memory if it were pooled early
    other = torch.from_numpy(values).cuda()
    return out, mixed(state, mixed(other, other))


def into_an_array(chance, state):
    own = device.empty(len(state), "int32")
    launch(chance, state, state + 2, own)
    own += 1
    out = torch.from_dlpack(own).clone() if chance.random() < 0.5 else torch.from_numpy(own.numpy()).cuda()
    return out, mixed(state, state + 2) + 1


def use_tensors(seed, end):
    chance, counts = random.Random(seed), collections.Counter()
    steps = [on_dropped_tensors, from_a_dropped_array, into_an_array] * 4 + [on_a_given_queue, with_a_dropped_kernel]
    while time.monotonic() < end:
        with torch.cuda.stream(streams[seed % THREADS]):
            state, results = tensor(chance, chance.choice([1, 1000, 100_000])), []
            for step in chance.choices(steps, k=8):
                state, expected = step(chance, state)
                results.append((step.__name__, state, expected))
            for name, found, expected in results:
                require(torch.equal(found, expected), name)
                counts[name] += 1
    return counts


# ---- Steps of the second phase, which use no PyTorch.


def copy_both_ways(chance):
    values = host_values(chance, chance.choice([10, 100_000, 6_000_000]))
    return np.array_equal(device.array(values).numpy(), values)


def load_launch_and_unload(chance):
    values, queue = host_values(chance, 1000), device.new_queue()
    own = device.array(values)
    launch(chance, own, own, own, kernel=new_kernel(), queue=queue)
    queue.completion().result()
    return np.array_equal(own.numpy(), mixed(values, values))


def replay_a_graph(chance):
    values, graph = host_values(chance, 128), device.new_graph()
    own = device.array(values)
    graph.launch(shared_kernel, own, own, own, 128, 0, size=128)
    graph.replay()
    return np.array_equal(own.numpy(), mixed(values, values))


def solve(chance):
    size = chance.choice([20, 300])
    matrix = device.array(np.eye(size) * 4 + 1 / size)
    return np.allclose((matrix @ gpushim.linalg.inv(matrix)).numpy(), np.eye(size)) and matrix.sum() > 0


def free_memory(chance):
    device.zeros(chance.randrange(1, 1 << 24), "uint8")
    device.trim()
    return device.free_memory > 0


def use_opencl(chance):
    return all(other.array([1, 2]).sum() == 3 for other in gpushim.devices("opencl,gpu"))


def use_gpushim(seed, end):
    chance, counts = random.Random(seed), collections.Counter()
    while time.monotonic() < end:
        step = chance.choice([copy_both_ways, load_launch_and_unload, replay_a_graph, solve, free_memory, use_opencl])
        require(step(chance), step.__name__)
        counts[step.__name__] += 1
    return counts


def capture_and_replay(chance, mode):
    """The graph's kernel and its array of gpushim's are dropped before the capture ends."""
    values, graph = host_values(chance, 1000), torch.cuda.CUDAGraph()
    given = tensor(chance, 1000)
    with torch.cuda.graph(graph, stream=capture_stream, capture_error_mode=mode):
        between, out = torch.empty_like(given), torch.empty_like(given)
        launch(chance, given + 1, device.array(values) * 2, between, kernel=new_kernel())
        time.sleep(0.02)  # so that the other threads' work falls inside the capture
        launch(chance, between * 2, given, out)
    device.trim()
    for _ in range(3):
        given.copy_(tensor(chance, 1000))
        graph.replay()
        require(torch.equal(out, mixed(mixed(given + 1, torch.from_numpy(values).cuda() * 2) * 2, given)), "a replay")


def run_phase(work, mode, seed, seconds):
    end, chance, counts = time.monotonic() + seconds, random.Random(seed), collections.Counter()
    with ThreadPoolExecutor(THREADS) as pool:
        workers = [pool.submit(work, seed * THREADS + index, end) for index in range(THREADS)]
        while not all(worker.done() for worker in workers):
            capture_and_replay(chance, mode)
            counts["captures"] += 1
        for worker in workers:
            counts += worker.result()
    print(f"seed {seed}, {mode} captures: all agreed: {dict(counts)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=20, help="for each phase")
    parser.add_argument("--keep-programs", action="store_true", help="for compute-sanitizer")
    options = parser.parse_args()
    kept_programs = [] if options.keep_programs else None
    capture_stream = torch.cuda.Stream()
    streams = [torch.cuda.default_stream(), *(torch.cuda.Stream() for _ in range(THREADS - 1))]
    run_phase(use_tensors, "thread_local", options.seed, options.seconds)
    run_phase(use_gpushim, "global", options.seed, options.seconds)
