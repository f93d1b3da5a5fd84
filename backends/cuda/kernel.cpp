// Launches of CUDA kernels. kernel.hpp lists the steps, and has the fast path.
#include "backends/cuda/kernel.hpp"

#include "backends/cuda/graph.hpp"
#include "backends/cuda/launch_attributes.hpp"
#include "support/small_array.hpp"

namespace shim::cuda {

Kernel::Kernel(const Context& context, const backend::DeviceInfo& device, const KernelCode& code,
               const Signature& kernel_signature)
    : context_(context), cu_(context.cu), device_(device) {
  constexpr uint64_t kWarpSize = 32;
  signature = &kernel_signature;
  compiled_from = code.compiled_from;
  const ScopedContext scope(context);
  context.call(cu_.cuModuleGetFunction, &function_, code.module, code.symbol.c_str());
  handle = reinterpret_cast<uint64_t>(function_);
  max_local_items = read_attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  local_multiple = kWarpSize;
  // CUDA's "shared" memory is OpenCL's "local", and CUDA's "local" is OpenCL's "private".
  local_memory = read_attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  private_memory = read_attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  registers = int64_t(read_attribute(CU_FUNC_ATTRIBUTE_NUM_REGS));
  has_occupancy = bool(cu_.cuOccupancyMaxActiveBlocksPerMultiprocessor);
  has_clusters = context.architecture >= 90;
  if (!has_clusters || code.compiled_from == CodeKind::opencl_c) return;
  required_cluster[0] = read_attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (required_cluster[0] == 0) return;
  required_cluster[1] = read_attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
  required_cluster[2] = read_attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
  allow_cluster(required_cluster);
}

void Kernel::launch(backend::Queue& queue, const backend::LaunchConfig& config,
                    std::span<backend::Argument> arguments) {
  SmallArray<void*> pointers(arguments.size());
  void** next_pointer = pointers.data();
  for (backend::Argument& argument : arguments) {
    if (argument.type == Type::local || argument.type == Type::native) [[unlikely]] {
      fail(Status::unsupported,
           "CUDA cannot pass {} as an argument; for dynamic shared memory, declare an "
           "`extern __shared__` array and give shared_bytes",
           name_of(argument.type));
    }
    *next_pointer = prepare_argument(argument);
    ++next_pointer;
  }
  if (signature->known) {
    enqueue({queue, config, config.shared_bytes, pointers.data(), nullptr});
  } else {
    launch_without_signature(queue, config, arguments);
  }
}

void Kernel::enqueue_slowly(LaunchCall call) const {
  auto* recorder = call.queue.handle == 0 ? dynamic_cast<NodeRecorder*>(&call.queue) : nullptr;
  const backend::LaunchAttributes& attributes = call.config.attributes;
  allow_cluster(cluster_size(attributes));
  if (recorder != nullptr) {
    if (attributes.any()) check_grid_is_resident(call);
    const Size3& grid = call.config.groups;
    const Size3& block = call.config.local;
    recorder->add(
        KernelNode{function_, unsigned(grid[0]), unsigned(grid[1]), unsigned(grid[2]), unsigned(block[0]),
                   unsigned(block[1]), unsigned(block[2]), unsigned(call.shared_bytes), call.pointers, call.extra},
        attributes);
    return;
  }
  const CurrentContext scope(context_);
  if (attributes.any()) return launch_with_attributes(call);
  const CUresult status = call_launch_kernel(call);
  if (status != CUDA_SUCCESS) fail_launch(status);
}

// cuLaunchKernelEx came with clusters, in CUDA 11.8. Older drivers have only the function for cooperative launches.
void Kernel::launch_with_attributes(const LaunchCall& call) const {
  const backend::LaunchConfig& config = call.config;
  AttributeList list(config.attributes);
  const ExtendedLaunch launch = list.launch_of(config.groups, config.local, call.shared_bytes, stream_of(call.queue));
  try {
    if (cu_.cuLaunchKernelEx || config.attributes.cluster[0] != 0 || call.extra != nullptr) {
      context_.call(cu_.cuLaunchKernelEx, &launch, function_, call.pointers, call.extra);
    } else {
      context_.call(cu_.cuLaunchCooperativeKernel, function_, launch.gridDimX, launch.gridDimY, launch.gridDimZ,
                    launch.blockDimX, launch.blockDimY, launch.blockDimZ, launch.sharedMemBytes, launch.hStream,
                    call.pointers);
    }
  } catch (const Error& error) {
    const int status = error.driver_code;
    if (status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE || status == CUDA_ERROR_INVALID_CLUSTER_SIZE) {
      check_grid_is_resident(call);
    }
    throw;
  }
}

// The driver checks this too, but gives no numbers. For a graph it does so only when that is instantiated.
void Kernel::check_grid_is_resident(const LaunchCall& call) const {
  backend::LaunchConfig config = call.config;
  config.shared_bytes = call.shared_bytes;
  const uint64_t limit = resident_groups(config);
  const uint64_t groups = config.groups[0] * config.groups[1] * config.groups[2];
  if (!config.attributes.is_cooperative || groups <= limit) return;
  fail(Status::limit_exceeded,
       "{}: {}all {} work-groups of a cooperative launch must run at once, and {} can run {} of this size: "
       "ask for the largest grid, and loop over the work in the kernel",
       signature->name, signature->syncs_grid ? "it synchronises its grid, so " : "", groups, device_.name, limit);
}

// A kernel has to opt in to a cluster that is larger than every GPU with clusters can run.
void Kernel::allow_cluster(const Size3& size) const {
  constexpr uint64_t kMaxPortableCluster = 8;
  if (size[0] * size[1] * size[2] <= kMaxPortableCluster || allows_large_clusters_) return;
  const ScopedContext scope(context_);
  context_.call(cu_.cuFuncSetAttribute, function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  allows_large_clusters_ = true;
}

// An old driver cannot describe a cubin's kernels, so the number of arguments has not been checked. Given pointers, the
// driver would read as many as the kernel has parameters, perhaps past the array. So the values go in one block, whose
// size the driver is told.
void Kernel::launch_without_signature(backend::Queue& queue, const backend::LaunchConfig& config,
                                      std::span<backend::Argument> arguments) {
  std::string block;
  for (const backend::Argument& argument : arguments) {
    // A number is aligned to its own size, but a struct's alignment is unknown.
    if (argument.type == Type::bytes && arguments.size() > 1) {
      fail(Status::unsupported,
           "the driver (CUDA {}) does not report the offsets of this kernel's struct parameters: load it "
           "as PTX, or update the driver to 12.4",
           version_text(cu_.version));
    }
    block.resize(round_up(block.size(), argument.size));
    block.append(static_cast<const char*>(argument.data()), argument.size);
  }
  size_t size = block.size();
  std::array<void*, 5> extra{reinterpret_cast<void*>(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), block.data(),
                             reinterpret_cast<void*>(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &size,
                             reinterpret_cast<void*>(CU_LAUNCH_PARAM_END_AS_INT)};
  enqueue({queue, config, config.shared_bytes, nullptr, size > 0 ? extra.data() : nullptr});
}

// The first launch that needs more than the default opts in to all that the device has, so that no later one has to.
void Kernel::raise_shared_memory_limit(uint64_t dynamic_bytes) const {
  if (local_memory + dynamic_bytes > device_.local_memory) {
    fail(Status::limit_exceeded, "{}: once aligned, its local memory takes {} bytes, and a work-group can have {}",
         signature->name, local_memory + dynamic_bytes, device_.local_memory);
  }
  if (shared_memory_limit_raised_) return;
  const ScopedContext scope(context_);
  context_.call(cu_.cuFuncSetAttribute, function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                int(device_.local_memory - local_memory));
  shared_memory_limit_raised_ = true;
}

void Kernel::fail_launch(CUresult status) const {
  const Error error = error_of(cu_, status, "cuLaunchKernel");
  if (status != CUDA_ERROR_INVALID_CLUSTER_SIZE || required_cluster[0] != 0) throw Error(error);
  throw Error(Status::invalid_argument,
              format("{} runs in clusters, and declares no size for them: give one with the launch; {}",
                     signature->name, error.what()),
              status);
}

uint64_t Kernel::read_attribute(int attribute) const {
  int value = 0;
  context_.call(cu_.cuFuncGetAttribute, &value, attribute, function_);
  return uint64_t(value);
}

}  // namespace shim::cuda
