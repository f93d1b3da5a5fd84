extern "C" __global__ void saxpy(float factor, const float* source, float* target) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  target[i] += factor * source[i];
}
