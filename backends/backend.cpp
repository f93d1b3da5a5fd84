#include "backends/backend.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace shim::backend {

void Queue::copy_region(const RegionCopy& region, bool wait) {
  const Memory *to_memory = region.to.memory, *from_memory = region.from.memory;
  region.for_rows(0, region.row_count(), [&](uint64_t to, uint64_t from) {
    if (from_memory == nullptr) {
      write({to_memory, to}, reinterpret_cast<const void*>(from), region.size[0], wait);
    } else if (to_memory == nullptr) {
      read(reinterpret_cast<void*>(to), {from_memory, from}, region.size[0], wait);
    } else {
      copy({to_memory, to}, {from_memory, from}, region.size[0]);
    }
  });
}

Program::Global Program::global(const std::string& name) {
  fail(Status::unsupported, "OpenCL C gives the host no access to a program's variables: pass {} as a buffer",
       string_literal(name));
}

uint64_t Kernel::resident_groups(const LaunchConfig& /*config*/) const {
  fail(Status::unsupported, "{}: only CUDA can tell how many work-groups run at once", signature->name);
}

std::unique_ptr<Queue> Device::borrow_stream(uint64_t /*handle*/, bool /*timed*/) {
  fail(Status::unsupported, "only CUDA has streams to launch on: use gpushim_launch() with a queue");
}

uint64_t place_local_arguments(const Signature& signature, std::span<Argument> arguments) {
  // Kernels often read a `local float*` as vectors.
  constexpr uint64_t kMinAlignment = 16, kMaxAlignment = 128;
  uint64_t end = 0;
  for (size_t position = 0; position < arguments.size(); ++position) {
    if (arguments[position].type != Type::local) continue;
    arguments[position].bits =
        round_up(end, std::clamp(signature.parameters[position].pointee_alignment, kMinAlignment, kMaxAlignment));
    end = arguments[position].bits + arguments[position].size;
  }
  return end;
}

}  // namespace shim::backend
