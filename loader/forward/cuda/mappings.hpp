// Follows cuMemMap and cuMemUnmap. Memory from cuMemCreate lasts until it is both released and unmapped, so each
// mapping counts as a reference to it.
#pragma once

#include <cstdint>

namespace shim::forward::cuda {

void remember_mapping(uint64_t address, uint64_t allocation);
// One call may unmap several mappings.
void forget_mappings(uint64_t address, uint64_t size);

}  // namespace shim::forward::cuda
