#include "backends/backend.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace shim::backend {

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
