// What the interposer does for the functions of tools.h.
#pragma once

#include <string>

#include "loader/forward/call.hpp"

namespace shim::forward {

// A process may hold several versions of these libraries, so each call goes to its caller's own.
Callee linked_tool(const Function& function, const void* caller) noexcept;

namespace nvrtc {

extern const FunctionTable kFunctions;  // generated
std::string status_name(int status);
inline constexpr int kMissing = 11;  // NVRTC_ERROR_INTERNAL_ERROR

void remember_source(const void* program, const char* source);
void forget_source(const void* program);

class Call : public forward::Call {
 public:
  using forward::Call::Call;

  void compiles(const void* program, int count, const char* const* options);
  void after_compile(void* program);
};

}  // namespace nvrtc

namespace cupti {

extern const FunctionTable kFunctions;  // generated
std::string status_name(int status);
inline constexpr int kMissing = 15;  // CUPTI_ERROR_NOT_INITIALIZED

using forward::Call;

}  // namespace cupti
}  // namespace shim::forward
