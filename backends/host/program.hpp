// Programs of the host.
#pragma once

#include "backends/backend.hpp"
#include "kernels/cross/compiled.hpp"

namespace shim::host {

std::unique_ptr<backend::Program> load_program(cross::Compiled compiled, size_t workers);

}  // namespace shim::host
