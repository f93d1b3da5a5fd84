// The functions that are forwarded, and how a pointer to one of them is exchanged for a wrapper.
//
// This folder builds libraries that export the whole CUDA driver API and OpenCL API, and forward each call to a driver.
// A program can be relinked with the static ones. Or `gpushim trace` can preload the shared one, the interposer, into a
// program that was not rebuilt. generator/ writes the functions from the official headers.
//
// A call arrives in one of two ways. A program that links a function calls our export of that name. A program that
// looks a function up, as with dlsym or cuGetProcAddress, is given a wrapper in place of the driver's address.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "loader/call_description.hpp"

namespace shim::forward {

namespace opencl {
struct Target;
}

// Where a call goes.
struct Callee {
  void* address = nullptr;                 // null if the driver lacks the function
  const opencl::Target* target = nullptr;  // for OpenCL, the library that has it
};

// A wrapper is a plain function, so it can stand for only one address. OpenCL's vendors each have their own address for
// an extension function, and a process may hold several versions of NVRTC. So a function has up to this many wrappers.
inline constexpr size_t kMaxWrappers = 4;

struct Function {
  const char* symbol;
  const char* parameters;         // as CallDescription takes them
  bool is_context_query = false;  // traced only if the trace needs details

  std::atomic<void*> linked_address{nullptr};  // where the export sends its calls, once that is known
  std::array<Callee, kMaxWrappers> wrapped{};  // where each wrapper sends its calls; each is set once
  std::atomic<loader::CallDescription*> description{nullptr};
};

struct FunctionTable {
  // Returns null for a function that the headers did not have when gpushim was built.
  Function* find(std::string_view symbol) const;

  // Returns a function that traces a call and passes it to `callee`. If all of the function's wrappers are taken, it
  // warns, and returns the callee's own address.
  void* wrap(Function& function, Callee callee) const;

  const loader::Api& api;
  std::span<Function> functions;  // sorted by symbol
  // Returns null if that function has no wrapper of that number.
  void* (*wrapper_of)(size_t function, size_t number);
};

// The generated code has tables of these, so that the trace can show enumerations by name.
struct NamedConstant {
  const char* name;
  int64_t value;
};

// Returns "" if there is none.
std::string name_of_constant(std::span<const NamedConstant> constants, uint64_t value);

}  // namespace shim::forward
