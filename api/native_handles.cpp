// Native handles, out and in.
#include "api/boundary.hpp"
#include "runtime/kernel.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

// The caller can use a handle behind gpushim's back, so what it stands for is marked external.
void get_handle(Object& object, gpushim_native& native) {
  if (object.kind == Kind::device) {
    native.handle = object.device().native.handle;
  } else if (object.kind == Kind::queue) {
    Timeline& timeline = *static_cast<Queue&>(object).timeline;
    timeline.mark_external();
    native.handle = timeline.queue().handle;
  } else if (object.kind == Kind::event) {
    native.handle = static_cast<Event&>(object).native->handle;
  } else if (object.kind == Kind::buffer) {
    const auto& buffer = static_cast<Buffer&>(object);
    buffer.allocation->mark_external();
    native.offset = object.device().info.has_addresses || buffer.address() == 0 ? 0 : buffer.offset;
    native.handle = buffer.address() - native.offset;
  } else if (object.kind == Kind::image) {
    const auto& image = static_cast<Image&>(object);
    image.for_each_allocation([](Allocation& allocation) { allocation.mark_external(); });
    native.handle = image.native->memory->handle;
  } else if (object.kind == Kind::sampler) {
    native.handle = static_cast<Sampler&>(object).handle;
  } else if (object.kind == Kind::program) {
    Module& module = *static_cast<Program&>(object).module;
    module.mark_external();
    native.handle = module.native->handle;
  } else {
    const auto& kernel = static_cast<Kernel&>(object);
    kernel.module->mark_external();
    native.handle = kernel.native.handle;
  }
}

}  // namespace

gpushim_status gpushim_native_get(void* object, gpushim_native* native) {
  return guarded([&] {
    gpushim_native& result = output(native, "native");
    Object& found = any_object(object);
    if (!found.has_device()) fail(Status::invalid_argument, "code has no native handle until it is built");
    if (found.kind == Kind::graph) fail(Status::invalid_argument, "a graph has no native handle");
    result.context = found.device().run([&] { return found.device().native.context_handle(); });
    get_handle(found, result);
    found.device().flush_pending_writes();  // the caller's own work must see them
  });
}

gpushim_status gpushim_queue_wrap(gpushim_device* device, uint64_t handle, gpushim_queue** queue) {
  return guarded_create(queue, [&] { return Queue::wrap(object<Device>(device, "device"), handle); });
}

gpushim_status gpushim_buffer_wrap(gpushim_device* device, uint64_t handle, uint64_t size, void (*deleter)(void* user),
                                   void* user, gpushim_buffer** buffer) {
  return guarded_create(buffer,
                        [&] { return Buffer::wrap(object<Device>(device, "device"), handle, size, deleter, user); });
}
