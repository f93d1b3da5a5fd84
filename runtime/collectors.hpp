// The hosts' collectors, which are called when a device runs out of memory.
#pragma once

#include <cstdint>

namespace shim::runtime {

class Device;

namespace collectors {

struct Collector {
  void (*invoke)(const Collector& self, Device& device, uint64_t size);
  void (*function)();  // the host's, of a type that only `invoke` knows
  void* user;
};

void add(const Collector& collector);
// Fails with not_found.
void remove(const Collector& collector);
// Does nothing from inside a collector.
void run(Device& device, uint64_t size);

}  // namespace collectors
}  // namespace shim::runtime
