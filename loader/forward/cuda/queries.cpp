// Looks up the driver functions that the trace itself calls.
#include "loader/forward/cuda/queries.hpp"

#include "loader/forward/loaded_files.hpp"
#include "support/once.hpp"

namespace shim::forward::cuda {
namespace {

// The called function may be in a library that only forwards a few, so the one with the driver's name comes first.
loader::Library driver_library(const void* called) {
  const loader::Library named = loader::Library::already_open("libcuda.so.1");
  return named && named.symbol("gpushim_interposer") == nullptr ? named : library_containing(called);
}

}  // namespace

[[gnu::hot]] const Queries& Queries::of_driver(const void* called) {
  static constinit Once<Queries> queries;
  return queries.get([&](bool /*interrupted*/) {
    auto* found = new Queries;
    const loader::Library library = driver_library(called);
    if (!library) return found;
#define GPUSHIM_RESOLVE_QUERY(name, parameters) found->name.address = library.symbol(#name);
    GPUSHIM_CUDA_QUERIES(GPUSHIM_RESOLVE_QUERY)
#undef GPUSHIM_RESOLVE_QUERY
    found->cuDriverGetVersion(&found->driver_version);
    return found;
  });
}

}  // namespace shim::forward::cuda
