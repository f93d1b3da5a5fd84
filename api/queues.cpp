// Queues and events.
#include "api/boundary.hpp"
#include "runtime/completions.hpp"
#include "support/interrupts.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

static_assert(GPUSHIM_FOREVER == backend::kForever);

// A timeout is not a failure, so it throws nothing and leaves the last error alone.
template <class T>
gpushim_status wait_for(void* handle, const char* name, uint64_t nanoseconds,
                        const char* function = __builtin_FUNCTION()) {
  bool done = false;
  const gpushim_status status = guarded([&] { done = object<T>(handle, name).wait(nanoseconds); }, function);
  return status != GPUSHIM_OK || done ? status : GPUSHIM_TIMEOUT;
}

void call_back(Event& event, gpushim_done_callback callback, void* user) {
  required(callback, "callback");
  completions::add(event, [callback, user](const std::exception_ptr& failure) {
    // Throwing it again makes it this thread's last error.
    const auto rethrow = [&] { std::rethrow_exception(failure); };
    callback(user, failure ? untraced(rethrow) : GPUSHIM_OK);
  });
}

}  // namespace

gpushim_status gpushim_queue_create(gpushim_device* device, gpushim_queue** queue) {
  return guarded_create(queue, [&] { return Queue::create(object<Device>(device, "device")); });
}

gpushim_status gpushim_queue_default(gpushim_device* device, gpushim_queue** queue) {
  return guarded_create(queue, [&]() -> Queue& { return object<Device>(device, "device").default_queue(); });
}

gpushim_status gpushim_queue_wait(gpushim_queue* queue, uint64_t nanoseconds) {
  return wait_for<Queue>(queue, "queue", nanoseconds);
}

gpushim_status gpushim_queue_after(gpushim_queue* queue, gpushim_event* event) {
  return guarded([&] {
    Event& awaited = object<Event>(event, "event");
    (queue != nullptr ? object<Queue>(queue, "queue") : awaited.device().default_queue()).after(awaited);
  });
}

gpushim_status gpushim_event_record(gpushim_queue* queue, gpushim_event** event) {
  return guarded_create(event, [&] { return object<Queue>(queue, "queue").record(); });
}

gpushim_status gpushim_event_wait(gpushim_event* event, uint64_t nanoseconds) {
  return wait_for<Event>(event, "event", nanoseconds);
}

gpushim_status gpushim_event_on_done(gpushim_event* event, gpushim_done_callback callback, void* user) {
  return guarded([&] { call_back(object<Event>(event, "event"), callback, user); });
}

gpushim_status gpushim_queue_on_done(gpushim_queue* queue, gpushim_done_callback callback, void* user) {
  return guarded([&] { call_back(*object<Queue>(queue, "queue").record(), callback, user); });
}

gpushim_status gpushim_event_elapsed(gpushim_event* start, gpushim_event* end, double* seconds) {
  return guarded(
      [&] { *required(seconds, "seconds") = object<Event>(end, "end").seconds_since(object<Event>(start, "start")); });
}

gpushim_status gpushim_interrupt_check_set(gpushim_interrupt_check check, void* user) {
  return guarded([&] { interrupts::set_check(check, user); });
}
