// Runs OpenCL C on CUDA, as cross-compiled PTX. kernels/cross/entry_points/ptx_entry.ll is the other side of a launch.
//
// CUDA has no global offset, and a grid is always whole blocks. So each kernel takes one more parameter, an NDRange,
// from which it works out its ids. A grid also has at most 65535 blocks along y and z, so a longer launch is cut into
// several grids, called slices.
#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "backends/cuda/kernel.hpp"
#include "backends/cuda/module.hpp"
#include "backends/cuda/program.hpp"
#include "kernels/cross/work_item_state.hpp"
#include "kernels/cross_compiled_code.hpp"
#include "support/small_array.hpp"

namespace shim::cuda {
namespace {

// A GPU would need hours to start this many work-groups. The limit keeps one launch to about 65,000 slices.
constexpr uint64_t kMaxSlicedGroups = uint64_t{1} << 44;

// A kernel's last parameter. In a slice, the size and the offset describe the range from the slice's first group on.
struct NDRange {
  Size3 global_size;
  Size3 global_offset;
  uint64_t dimensions_and_first_group;  // kernels/cross/work_item_state.hpp gives the bits
};
static_assert(sizeof(NDRange) == 7 * sizeof(uint64_t), "the kernel reads it as [7 x i64]");

class OpenclCKernel final : public Kernel {
 public:
  OpenclCKernel(const Context& context, const backend::DeviceInfo& device, CUmodule module,
                const Signature& kernel_signature, const cross::Kernel& compiled)
      : Kernel(context, device, {module, compiled.entry, CodeKind::opencl_c}, kernel_signature),
        max_grid_(device.max_groups) {
    is_opencl_c = true;
    allows_partial_groups = !compiled.uses_groups;
    if (compiled.takes_slices) {
      constexpr uint64_t kMaxGroups = (uint64_t{1} << cross::kFirstGroupBits) - 1;
      group_limits = {{max_grid_[0], kMaxGroups, kMaxGroups}, kMaxSlicedGroups};
    }
  }

  void launch(backend::Queue& queue, const backend::LaunchConfig& config,
              std::span<backend::Argument> arguments) override {
    // The `local` arguments go in dynamic shared memory. A kernel that ignores its work-groups uses none.
    const uint64_t shared_bytes = allows_partial_groups ? 0 : backend::place_local_arguments(*signature, arguments);
    SmallArray<void*> pointers(arguments.size() + 1);
    void** next_pointer = pointers.data();
    for (backend::Argument& argument : arguments) {
      *next_pointer = prepare_argument(argument);
      ++next_pointer;
    }
    NDRange range{config.global, config.offset, config.dimensions};
    *next_pointer = &range;

    const LaunchCall call{queue, config, shared_bytes, pointers.data(), nullptr};
    if (config.groups[1] > max_grid_[1] || config.groups[2] > max_grid_[2]) [[unlikely]] {
      enqueue_slices(call, range);
    } else {
      enqueue(call);
    }
  }

 private:
  // The call's last pointer is to `range`. The driver copies the arguments at each launch, so one can serve all slices.
  [[gnu::cold, gnu::noinline]] void enqueue_slices(LaunchCall whole, NDRange& range) {
    const backend::LaunchConfig& config = whole.config;
    backend::LaunchConfig slice = config;
    for (uint64_t z = 0; z < config.groups[2]; z += max_grid_[2]) {
      for (uint64_t y = 0; y < config.groups[1]; y += max_grid_[1]) {
        const Size3 first_group{0, y, z};
        for (size_t axis = 1; axis < 3; ++axis) {
          const uint64_t skipped_items = first_group[axis] * config.local[axis];
          slice.groups[axis] = std::min(config.groups[axis] - first_group[axis], max_grid_[axis]);
          range.global_size[axis] = config.global[axis] - skipped_items;
          range.global_offset[axis] = config.offset[axis] + skipped_items;
        }
        range.dimensions_and_first_group =
            config.dimensions | (y << cross::kFirstGroupYShift) | (z << cross::kFirstGroupZShift);
        enqueue({whole.queue, slice, whole.shared_bytes, whole.pointers, nullptr});
      }
    }
  }

  const Size3 max_grid_;
};

class OpenclCProgram final : public backend::Program {
 public:
  OpenclCProgram(const Context& context, const backend::DeviceInfo& device, std::vector<cross::Kernel> compiled,
                 const Code& ptx)
      : context_(context), device_(device), compiled_(std::move(compiled)), module_(context, {&ptx}) {
    handle = reinterpret_cast<uint64_t>(module_.handle);
    for (const cross::Kernel& kernel : compiled_) signatures.push_back(kernel.signature);
    runs_every_kernel = can_run_all(compiled_);
    log = module_.log;
  }

  backend::Kernel& kernel(size_t index) override {
    require_runnable(compiled_[index]);
    const std::lock_guard lock(mutex_);
    return kernels_.try_emplace(index, context_, device_, module_.handle, signatures[index], compiled_[index])
        .first->second;
  }

 private:
  const Context& context_;
  const backend::DeviceInfo& device_;
  const std::vector<cross::Kernel> compiled_;
  const Module module_;
  std::mutex mutex_;
  std::map<size_t, OpenclCKernel> kernels_;
};

}  // namespace

std::unique_ptr<backend::Program> build_opencl_c(const Context& context, const backend::DeviceInfo& device,
                                                 const Code& code, const BuildOptions& options) {
  cross::Compiled compiled = cross_compiled_code(code, options, std::array{cross::Target::ptx});
  auto program = std::make_unique<OpenclCProgram>(context, device, std::move(compiled.kernels),
                                                  Code::from_bytes(compiled.code, code.name, CodeKind::ptx));
  program->log = trim(compiled.log + '\n' + program->log);
  return program;
}

}  // namespace shim::cuda
