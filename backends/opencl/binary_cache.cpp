// Gets a program's binary from the driver, and makes a program from a binary.
#include "backends/opencl/binary_cache.hpp"

#include "kernels/bundle/sections.hpp"
#include "loader/opencl/host_guard.hpp"
#include "support/cache.hpp"

namespace shim::opencl {
namespace {

struct CachedProgram {
  std::string binary;
  Builder::Result result;  // all of it is stored but the cl_program
};

void fields(auto& visit, CachedProgram& entry) {
  visit("BITS", entry.binary);
  visit("FLAG", entry.result.flags);
  visit("WARN", entry.result.log);
  visit("DECL", entry.result.declarations);
}

// Empty if the driver gives none. The context has one device, so the program has one binary.
std::string binary_of(const Platform& cl, cl_program program) {
  // When asked for the binary, PoCL generates machine code for every kernel, used or not. For a large program, that
  // costs far more than relying on PoCL's own cache.
  constexpr size_t kMaxKernels = 4;
  const loader::HostGuard guard;
  if (cl.is_pocl() && query<size_t>(cl.clGetProgramInfo, program, cl_uint{CL_PROGRAM_NUM_KERNELS}) > kMaxKernels) {
    return {};
  }
  size_t size = 0;
  if (cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
  std::string binary(size, '\0');
  char* start = binary.data();
  if (cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr) != CL_SUCCESS) return {};
  return binary;
}

// Null if the driver refuses the binary.
Owned<cl_program> load_binary(const Context& context, const CachedProgram& entry) {
  const Platform& cl = context.cl;
  context.require_memory_to_compile();
  const loader::HostGuard guard;
  const auto* start = reinterpret_cast<const unsigned char*>(entry.binary.data());
  const size_t size = entry.binary.size();
  cl_int status = CL_SUCCESS;
  auto program =
      make_owned(cl.clCreateProgramWithBinary(context.get(), 1, &context.device, &size, &start, nullptr, &status),
                 cl.clReleaseProgram);
  if (status == CL_SUCCESS) {
    status = cl.clBuildProgram(program.get(), 1, &context.device, entry.result.flags.c_str(), nullptr, nullptr);
  }
  return status == CL_SUCCESS ? std::move(program) : nullptr;
}

}  // namespace

Builder::Result build_through_cache(const Builder& builder, const std::function<Builder::Result()>& build) {
  const auto key = builder.cache_key("binary and declarations");
  if (!key || !builder.context.cl.clCreateProgramWithBinary) return build();
  if (const auto found = cache::find(*key)) {
    auto entry = sections::read<CachedProgram>(*found);
    entry.result.program = load_binary(builder.context, entry);
    if (entry.result.program) return std::move(entry.result);
  }
  CachedProgram entry{{}, build()};
  if (cache::can_store()) entry.binary = binary_of(builder.context.cl, entry.result.program.get());
  if (!entry.binary.empty()) cache::store(*key, sections::write(entry));
  return std::move(entry.result);
}

}  // namespace shim::opencl
