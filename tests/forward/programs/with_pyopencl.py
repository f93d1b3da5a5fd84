"""Prints the sum of the squares below 1000, by PyOpenCL's own kernels."""

import numpy as np
import pyopencl as cl
import pyopencl.array

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
values = cl.array.to_device(queue, np.arange(1000, dtype=np.int64))
print((values * values).get().sum())
