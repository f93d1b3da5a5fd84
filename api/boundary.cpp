#include "api/boundary.hpp"

#include <array>
#include <filesystem>

#include "runtime/device.hpp"

namespace shim::api {
namespace {

static_assert(int(Status::invalid_argument) == GPUSHIM_INVALID_ARGUMENT &&
              int(Status::no_device) == GPUSHIM_NO_DEVICE && int(Status::not_found) == GPUSHIM_NOT_FOUND &&
              int(Status::unsupported) == GPUSHIM_UNSUPPORTED && int(Status::invalid_code) == GPUSHIM_INVALID_CODE &&
              int(Status::build_failed) == GPUSHIM_BUILD_FAILED &&
              int(Status::limit_exceeded) == GPUSHIM_LIMIT_EXCEEDED &&
              int(Status::out_of_memory) == GPUSHIM_OUT_OF_MEMORY && int(Status::timeout) == GPUSHIM_TIMEOUT &&
              int(Status::device_lost) == GPUSHIM_DEVICE_LOST && int(Status::forked) == GPUSHIM_FORKED &&
              int(Status::too_late) == GPUSHIM_TOO_LATE && int(Status::file_error) == GPUSHIM_FILE_ERROR &&
              int(Status::driver_error) == GPUSHIM_DRIVER_ERROR &&
              int(Status::internal_error) == GPUSHIM_INTERNAL_ERROR && int(Status::singular) == GPUSHIM_SINGULAR &&
              int(Status::interrupted) == GPUSHIM_INTERRUPTED);

constexpr uint32_t kMaxStructSize = 4096;

// These have no destructor, so a finalizer that runs late in a thread's exit can still fail and read why.
thread_local const char* last_message = "";
thread_local int32_t last_driver_code = 0;
thread_local std::string* kept_message = nullptr;

struct FreeAtThreadExit {
  ~FreeAtThreadExit() {
    delete std::exchange(kept_message, nullptr);
    last_message = "";
  }
};

// Null for a value that is not a Kind, which means that the pointer was not a handle.
const char* name_of(runtime::Kind kind) {
  switch (kind) {
    case runtime::Kind::device: return "a device";
    case runtime::Kind::queue: return "a queue";
    case runtime::Kind::event: return "an event";
    case runtime::Kind::buffer: return "a buffer";
    case runtime::Kind::code: return "code";
    case runtime::Kind::program: return "a program";
    case runtime::Kind::kernel: return "a kernel";
    case runtime::Kind::graph: return "a graph";
    case runtime::Kind::image: return "an image";
    case runtime::Kind::sampler: return "a sampler";
  }
  return nullptr;
}

}  // namespace

gpushim_status set_last_error(Status status, const char* message, int32_t driver_code) noexcept {
  last_driver_code = driver_code;
  try {
    thread_local const FreeAtThreadExit free_at_exit;
    if (kept_message == nullptr) kept_message = new std::string;
    *kept_message = message;
    last_message = kept_message->c_str();
  } catch (const std::bad_alloc&) {
    last_message = "the host is out of memory, even for the message";
  }
  return gpushim_status(status);
}

gpushim_status status_of_exception() noexcept try { throw; } catch (const Error& error) {
  return set_last_error(error.status, error.what(), error.driver_code);
} catch (const std::bad_alloc&) {
  runtime::Device::trim_all();
  return set_last_error(Status::out_of_memory, "the host is out of memory", 0);
} catch (const std::length_error&) {
  return set_last_error(Status::out_of_memory, "a count is larger than the host's memory could hold", 0);
} catch (const std::filesystem::filesystem_error& error) {
  return set_last_error(Status::file_error, error.what(), 0);
} catch (const std::exception& error) {
  return set_last_error(Status::internal_error, error.what(), 0);
} catch (...) {
  return set_last_error(Status::internal_error, "a driver or a callback threw an exception", 0);
}

void fail_for_kind(const runtime::Object* object, runtime::Kind wanted, const char* name) {
  const char* found = object == nullptr ? "NULL" : name_of(object->kind);
  fail(Status::invalid_argument, "`{}` must be {}, but is {}", name, name_of(wanted),
       found != nullptr ? found : "not a gpushim handle");
}

runtime::Object& any_object(void* handle) {
  auto& found = *static_cast<runtime::Object*>(required(handle, "object"));
  if (name_of(found.kind) == nullptr) fail(Status::invalid_argument, "`object` is not a gpushim handle");
  return found;
}

void check_struct_size(uint32_t given, size_t min_size, const char* name) {
  if (given < min_size || given > kMaxStructSize) {
    fail(Status::invalid_argument, "the struct_size of `{}` is {}: set it to the struct's sizeof, {}", name, given,
         min_size);
  }
}

void check_tail_is_zero(const void* given, size_t known, size_t size, const char* name) {
  const auto* bytes = static_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    fail(Status::unsupported, "`{}` sets a field that gpushim {} does not know: update the library", name,
         GPUSHIM_VERSION);
  }
}

}  // namespace shim::api

using namespace shim;

const char* gpushim_status_name(gpushim_status status) { return name_of(Status(status)); }

const char* gpushim_last_error(void) { return api::last_message; }

int32_t gpushim_last_driver_code(void) { return api::last_driver_code; }

const char* gpushim_version(void) { return GPUSHIM_VERSION; }

void gpushim_retain(void* object) {
  if (object != nullptr) static_cast<runtime::Object*>(object)->retain();
}

void gpushim_release(void* object) {
  if (object != nullptr) api::guarded([&] { static_cast<runtime::Object*>(object)->release(); });
}

gpushim_status gpushim_device_of(void* object, gpushim_device** device) {
  return api::guarded_create(device, [&]() -> runtime::Device& {
    const runtime::Object& found = api::any_object(object);
    if (!found.has_device()) fail(Status::invalid_argument, "code belongs to no device until it is built");
    return found.device();
  });
}
