#include "support/interrupts.hpp"

#include <mutex>

#include "support/error.hpp"
#include "support/once.hpp"

namespace shim::interrupts {
namespace {

struct HostCheck {
  int (*function)(void* user) = nullptr;
  void* user = nullptr;
};

HostCheck host_check;

HostCheck current_check() {
  const std::lock_guard lock(process_mutex<HostCheck>());
  return host_check;
}

}  // namespace

void set_check(int (*function)(void* user), void* user) {
  const std::lock_guard lock(process_mutex<HostCheck>());
  host_check = {function, user};
}

bool has_check() { return current_check().function != nullptr; }

void check() {
  const HostCheck host = current_check();
  if (host.function != nullptr && host.function(host.user) != 0) {
    fail(Status::interrupted, "the call was interrupted while it waited for earlier work, which goes on");
  }
}

}  // namespace shim::interrupts
