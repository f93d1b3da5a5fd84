// A sorted map from the start of each mapping to its allocation.
#include "loader/forward/cuda/mappings.hpp"

#include <map>
#include <vector>

#include "support/once.hpp"
#include "support/trace/trace.hpp"

namespace shim::forward::cuda {
namespace {

constexpr const char* kPhysicalAllocation = "physical allocation";

struct Mappings {
  static Mappings& instance() {
    static auto& mappings = *new Mappings;
    return mappings;
  }

  std::map<uint64_t, uint64_t> allocation_at;
};

}  // namespace

void remember_mapping(uint64_t address, uint64_t allocation) {
  trace::retained(kPhysicalAllocation, allocation);
  const std::lock_guard lock(process_mutex<Mappings>());
  Mappings::instance().allocation_at[address] = allocation;
}

void forget_mappings(uint64_t address, uint64_t size) {
  std::vector<uint64_t> allocations;
  {
    const std::lock_guard lock(process_mutex<Mappings>());
    auto& mappings = Mappings::instance().allocation_at;
    const auto first = mappings.lower_bound(address), last = mappings.lower_bound(address + size);
    for (auto mapping = first; mapping != last; ++mapping) allocations.push_back(mapping->second);
    mappings.erase(first, last);
  }
  for (const uint64_t allocation : allocations) trace::released(kPhysicalAllocation, allocation);
}

}  // namespace shim::forward::cuda
