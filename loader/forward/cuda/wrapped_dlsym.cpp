// The CUDA runtime opens libcuda itself, and takes its functions from dlsym. gpushim-cuda.pc has the linker's option
// --wrap=dlsym, which sends those calls here. So a relinked program's <<<>>> launches are traced too.
//
// This file is an object of its own in the library, so that a program that is linked without the option never needs it.
#include <dlfcn.h>

#include "loader/forward/call.hpp"
#include "loader/forward/cuda/driver.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" void* __real_dlsym(void* library, const char* name);

extern "C" void* __wrap_dlsym(void* library, const char* name) try {
  using namespace shim;
  const bool may_wrap =
      library != RTLD_DEFAULT && library != RTLD_NEXT && !loader::Library::is_looking_up && forward::Call::depth() == 0;
  forward::Function* function = may_wrap ? forward::cuda::kFunctions.find(name) : nullptr;
  if (function == nullptr || !trace::enabled()) return __real_dlsym(library, name);
  void* address = loader::Library::borrow(library).symbol(name);
  return address != nullptr ? forward::cuda::kFunctions.wrap(*function, {address}) : nullptr;
} catch (const std::exception&) {
  return __real_dlsym(library, name);
}
// NOLINTEND(bugprone-reserved-identifier)
