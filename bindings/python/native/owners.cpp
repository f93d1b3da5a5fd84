// Keeps another library's memory alive while queued work uses it.
#include "core.hpp"

// After Python.h.
#include <atomic>
#include <memory>

namespace python {
namespace {

// gpushim calls a buffer's deleter on any thread, which may not hold the GIL. So the deleter only pushes the owner on a
// lock-free list, and the reference is dropped later, with the GIL.
struct Owner {
  PyObject* object;
  Owner* next = nullptr;
};
std::atomic<Owner*> finished_owners{nullptr};

void mark_owner_finished(void* user) {
  auto* owner = static_cast<Owner*>(user);
  Owner* before = finished_owners;
  do {
    owner->next = before;
  } while (!finished_owners.compare_exchange_weak(before, owner));
  const auto release = [](void* /*nothing*/) {
    release_finished_owners();
    return 0;
  };
  const CallbackGuard guard;
  // If the list was not empty, a call to empty it is pending already.
  if (before == nullptr && guard.may_use_python()) Py_AddPendingCall(release, nullptr);
}

}  // namespace

PyObject* buffer_wrap(CallScope& scope, Args args) {
  require_count(args, 4);
  auto* device = static_cast<gpushim_device*>(handle_of(args[0], registry.device));
  const uint64_t address = size_of(scope, args[1]), size = size_of(scope, args[2]);
  release_finished_owners();
  auto owner = std::make_unique<Owner>(Owner{args[3]});
  gpushim_buffer* buffer = nullptr;
  call([&] { return gpushim_buffer_wrap(device, address, size, mark_owner_finished, owner.get(), &buffer); });
  Py_INCREF(owner.release()->object);
  return adopt(reinterpret_cast<PyObject*>(object_type), buffer);
}

// If no callback can be had, the object is kept for ever: a leak is better than a kernel that writes to freed memory.
void keep_until_done(gpushim_queue* queue, PyObject* object) {
  Py_INCREF(object);
  auto* owner = new Owner{object};
  const gpushim_done_callback finish = [](void* user, gpushim_status /*status*/) { mark_owner_finished(user); };
  if (without_gil([&] { return gpushim_queue_on_done(queue, finish, owner); }) != GPUSHIM_OK) delete owner;
}

void release_finished_owners() {
  for (Owner* next = finished_owners.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Owner> owner(next);
    next = owner->next;
    Py_DECREF(owner->object);
  }
}

PyObject* release_owners(CallScope& /*scope*/, Args /*args*/) {
  release_finished_owners();
  Py_RETURN_NONE;
}

}  // namespace python
