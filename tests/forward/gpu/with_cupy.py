"""Uses CuPy's own kernels, cuFFT, cuBLAS, and a kernel that NVRTC compiles."""

import cupy

values = cupy.arange(1 << 16, dtype=cupy.float32)
source = 'extern "C" __global__ void halve(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] /= 2; }'
cupy.RawKernel(source, "halve")((256,), (256,), (values,))
matrix = values.reshape(256, 256) / 1000
print(float(abs(cupy.fft.fft(values))[1]), float((matrix @ matrix).sum()), float(cupy.sort(-values)[3]))
try:
    cupy.RawKernel("__global__ void broken() { no_such_name; }", "broken").compile()
except cupy.cuda.compiler.CompileException:
    print("refused")
