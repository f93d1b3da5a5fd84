// The functions that host code may call.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shim::host {

// `index` is into cross::kImports.
uint64_t import_address(size_t index);

}  // namespace shim::host
