// What the fake drivers share: the gate that every call passes, and which variant this library is.
//
// FAKE_DRIVER_LOG names a file that gets a line "VARIANT FUNCTION" for each call, and "VARIANT loaded" at loading.
// gpushim's probe logs only "VARIANT probed". A program that exports fake_driver_should_fail can have any call fail.
#pragma once

#include <atomic>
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

// Whether the host wants this call to fail. Ask before taking the mutex.
bool should_fail(const char* function);

// How many objects of each kind there are, for fake_live().
std::atomic<int>& live(std::string_view kind);

template <const std::string_view& kKind>
struct Counted {
  Counted() { ++live(kKind); }
  Counted(const Counted&) = delete;
  ~Counted() { --live(kKind); }
};

inline constexpr std::string_view kQueue = "queue", kEvent = "event", kMemory = "memory", kProgram = "program",
                                  kKernel = "kernel", kGraph = "graph";

// Ends the process. A status would not do: the library rightly ignores those of its clean-up calls.
[[noreturn]] void misuse(const char* what);

// An environment variable as a number.
long long variable(const char* name, long long otherwise);

}  // namespace fake
