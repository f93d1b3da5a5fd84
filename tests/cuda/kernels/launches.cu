// Kernels that need more than a plain launch.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

// It is a function of its own in the PTX, so the kernel's need shows only through the call.
__device__ __noinline__ void wait_for_grid() { cg::this_grid().sync(); }

// After the barrier, each block sees the count of all blocks. counts[1] ends as its square.
extern "C" __global__ void count_blocks(unsigned* counts) {
  if (threadIdx.x == 0) atomicAdd(&counts[0], 1);
  wait_for_grid();
  if (threadIdx.x == 0) atomicAdd(&counts[1], atomicAdd(&counts[0], 0));
}

extern "C" __global__ void ranks(unsigned* values) {
  const auto rank = cg::this_grid().thread_rank();
  values[rank] = rank;
}

#if __CUDA_ARCH__ >= 900
// Each block reads the number of the next block of its cluster, from that block's shared memory.
__device__ void read_neighbour(unsigned* values) {
  __shared__ unsigned number;
  const cg::cluster_group cluster = cg::this_cluster();
  number = blockIdx.x;
  cluster.sync();
  values[blockIdx.x * blockDim.x + threadIdx.x] =
      *cluster.map_shared_rank(&number, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) in_pairs(unsigned* values) { read_neighbour(values); }
extern "C" __global__ void in_any_cluster(unsigned* values) { read_neighbour(values); }
#endif
