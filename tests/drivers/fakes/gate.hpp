// What the fake drivers share: the gate that every call passes, and which variant this library is.
//
// FAKE_DRIVER_LOG names a file that gets a line "VARIANT FUNCTION" for each call, and "VARIANT loaded" at loading.
#pragma once

#include <mutex>
#include <string_view>

#ifdef _WIN32
#define FAKE_EXPORT extern "C" __declspec(dllexport)
#else
#define FAKE_EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace fake {

extern const char* const kVariant;

inline bool is_variant(std::string_view name) { return name == kVariant; }

// Guards all of a fake's state.
std::mutex& mutex();

// Records the call, and holds the mutex for its length.
[[nodiscard]] std::unique_lock<std::mutex> enter(const char* function);

// Ends the process. A status would not do: the library rightly ignores those of its clean-up calls.
[[noreturn]] void misuse(const char* what);

// An environment variable as a number.
long long variable(const char* name, long long otherwise);

}  // namespace fake
