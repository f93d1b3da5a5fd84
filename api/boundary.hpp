// What every C function does on its way in and out: handles become objects, and exceptions become statuses.
#pragma once

#include <gpushim.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/object.hpp"
#include "support/error.hpp"
#include "support/trace/trace.hpp"

namespace shim::api {

// Keeps a failure for gpushim_last_error(), and returns its status.
gpushim_status set_last_error(Status status, const char* message, int32_t driver_code) noexcept;

// Calls set_last_error() for the exception that is being handled.
gpushim_status status_of_exception() noexcept;

// Runs `body`, and turns any exception into a status.
template <class Body>
gpushim_status untraced(const Body& body) noexcept try {
  body();
  return GPUSHIM_OK;
} catch (...) {
  return status_of_exception();
}

void trace_call(const char* function, uint64_t start, gpushim_status status) noexcept;

// Like untraced(), and it traces the call. Nearly every C function is one call of this.
template <class Body>
gpushim_status guarded(const Body& body, const char* function = __builtin_FUNCTION()) noexcept {
  const uint64_t start = trace::maybe_on.load(std::memory_order_relaxed) ? trace::now() : 0;
  const gpushim_status status = untraced(body);
  if (start != 0) [[unlikely]] {
    trace_call(function, start, status);
  }
  return status;
}

// `name` is the parameter's, for the message.
template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(Status::invalid_argument, "`{}` is NULL", name);
  return pointer;
}

// A pointer and a count, of which the pointer may be null only if the count is zero.
template <class T>
std::span<T> span_of(T* items, uint64_t count, const char* name) {
  return {count > 0 ? required(items, name) : items, count};
}

inline std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }

inline void check_flags(uint32_t flags, uint32_t known, const char* name) {
  if ((flags & ~known) != 0) fail(Status::invalid_argument, "`{}` has the unknown bits {:#x}", name, flags & ~known);
}

[[noreturn]] void fail_for_kind(const runtime::Object* object, runtime::Kind wanted, const char* name);

runtime::Object& any_object(void* handle);

// The object behind a handle, which must be of that kind.
template <class T>
T& object(void* handle, const char* name) {
  auto* found = static_cast<runtime::Object*>(handle);
  if (found == nullptr || found->kind != T::kKind) [[unlikely]] {
    fail_for_kind(found, T::kKind, name);
  }
  return static_cast<T&>(*found);
}

template <class T>
T* optional_object(void* handle, const char* name) {
  return handle != nullptr ? &object<T>(handle, name) : nullptr;
}

// For the functions that cannot fail.
template <class T>
T* object_or_null(void* handle) {
  auto* found = static_cast<runtime::Object*>(handle);
  return found != nullptr && found->kind == T::kKind ? static_cast<T*>(found) : nullptr;
}

template <class Handle>
Handle* handle_of(runtime::Object& object) {
  return reinterpret_cast<Handle*>(&object);
}

// For a function that makes a handle. `body` returns a Ref, or an object that the caller gets a reference to.
template <class Handle, class Body>
gpushim_status guarded_create(Handle** result, const Body& body, const char* function = __builtin_FUNCTION()) noexcept {
  return guarded(
      [&] {
        *required(result, "the handle to write") = nullptr;
        decltype(auto) made = body();
        if constexpr (std::is_reference_v<decltype(made)>) {
          made.retain();
          *result = handle_of<Handle>(made);
        } else {
          *result = handle_of<Handle>(*made.detach());
        }
      },
      function);
}

// A struct that begins with its size may come from a newer header, and be longer. If you add a field to one, input()
// and output() must go on accepting the size that was released before.
void check_struct_size(uint32_t given, size_t min_size, const char* name);
void check_tail_is_zero(const void* given, size_t known, size_t size, const char* name);

// Checks a struct that the caller has filled in. If the struct has grown, `first_size` is the size that it was first
// released with, and a later field may be read only if struct_size covers it.
template <class Struct>
const Struct& input(const Struct* given, const char* name, size_t first_size = sizeof(Struct)) {
  const size_t size = required(given, name)->struct_size;
  if (size != sizeof(Struct) && size != first_size) [[unlikely]] {
    check_struct_size(given->struct_size, sizeof(Struct), name);
    check_tail_is_zero(given, sizeof(Struct), size, name);
  }
  return *given;
}

// Clears all but the size, and returns the struct to be filled. `first_size` is as for input().
template <class Struct>
Struct& output(Struct* given, const char* name, size_t first_size = sizeof(Struct)) {
  const uint32_t size = required(given, name)->struct_size;
  if (size != first_size) check_struct_size(size, sizeof(Struct), name);
  std::memset(given, 0, size);
  given->struct_size = size;
  return *given;
}

}  // namespace shim::api
