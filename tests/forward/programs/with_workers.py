"""Scales numbers with PyOpenCL in three forked workers, and then in the parent. Worker N launches N kernels."""

import multiprocessing
import os

import numpy as np
import pyopencl as cl

SOURCE = """
// A comment, with a comma.
kernel void scale(global float* values /* in, out */, const float factor, int2 unused, local int* scratch) {
  values[get_global_id(0)] *= factor;
}"""


def work(launches):
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, SOURCE).build(["-DUNUSED=1"]).scale
    values = np.arange(256, dtype=np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
    cl.enqueue_copy(queue, buffer, values)
    for _ in range(launches):
        kernel(queue, values.shape, None, buffer, np.float32(1.5), np.int32([3, -4]), cl.LocalMemory(64))
    cl.enqueue_copy(queue, values, buffer)
    return float(values.sum())


def work_as_rank(launches):
    os.environ["RANK"] = str(launches)
    return work(launches)


forking = multiprocessing.get_context("fork")
results = []
# The first pool's worker ends with os._exit(), and the others are killed with SIGTERM.
pool = forking.Pool(1)
results.append(pool.apply(work_as_rank, [1]))
pool.close()
pool.join()
with forking.Pool(1) as second, forking.Pool(1) as third:
    waiting = [second.apply_async(work_as_rank, [2]), third.apply_async(work_as_rank, [3])]
    results += [result.get() for result in waiting]
print(*results, work(4))
