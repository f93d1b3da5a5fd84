// Looks up the driver functions that the trace itself calls.
#include "loader/forward/cuda/queries.hpp"

#include "loader/forward/loaded_files.hpp"
#include "support/once.hpp"

namespace shim::forward::cuda {

[[gnu::hot]] const Queries& Queries::beside(const void* address) {
  static constinit Once<Queries> queries;
  return queries.get([&](bool /*interrupted*/) {
    auto* found = new Queries;
    found->library = library_containing(address);
    if (!found->library) return found;
#define GPUSHIM_RESOLVE_QUERY(name, parameters) found->name.address = found->library.symbol(#name);
    GPUSHIM_CUDA_QUERIES(GPUSHIM_RESOLVE_QUERY)
#undef GPUSHIM_RESOLVE_QUERY
    found->cuDriverGetVersion(&found->driver_version);
    return found;
  });
}

}  // namespace shim::forward::cuda
