// NVIDIA's header libraries, and the C++ headers that come from libcu++.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>
#include <mma.h>
#include <stdint.h>

#include <array>
#include <complex>
#include <cub/cub.cuh>
#include <functional>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

using namespace std;
namespace cg = cooperative_groups;

static_assert(is_same_v<conditional_t<true, int, float>, int> && numeric_limits<int16_t>::max() == 32767, "");

// For one block of 64 threads.
extern "C" __global__ void libraries(float* results) {
  using Reduce = cub::BlockReduce<float, 64>;
  __shared__ Reduce::TempStorage storage;
  const float block_sum = Reduce(storage).Sum(float(threadIdx.x));
  const int warp_sum = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), int(threadIdx.x), cg::plus<int>());
  if (threadIdx.x != 0) return;
  array<float, 2> pair{3, 4};
  std::swap(pair[0], pair[1]);
  results[0] = block_sum;
  results[1] = warp_sum;
  results[2] = std::abs(complex<float>(pair[0], pair[1])) + sqrt(pair[0]) + get<0>(make_tuple(1, 2));
  results[3] = __half2float(__float2half(0.5f)) + __bfloat162float(__float2bfloat16(0.25f));
}

// One warp multiplies two 16 x 16 matrices on the tensor cores.
extern "C" __global__ void tensor_product(const half* a, const half* b, float* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, 16, mem_row_major);
}

template <class T>
__global__ void one(T* value) {
  *value = 1;
}
