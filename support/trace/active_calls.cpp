// Numbers the threads, and keeps a table of the driver call that each is in.
#include "support/trace/active_calls.hpp"

#include <array>
#include <cstdio>

#include "support/trace/interposer.hpp"

namespace shim::trace {
namespace {

// A signal handler on any thread reads these, so they are a fixed table and not thread-local. Each fills a cache line.
struct alignas(64) ActiveCall {
  std::atomic<const char*> source, function;  // the function is null between calls
  std::atomic<uint64_t> thread;
};
std::array<ActiveCall, 256> active_calls;

// If there are more threads than entries, some share an entry.
ActiveCall& active_call_of(uint64_t thread) { return active_calls[thread % active_calls.size()]; }

bool report_if_active(const ActiveCall& call, Sink& sink, const char* cause) {
  const char* function = call.function;
  if (function == nullptr) return false;
  std::array<char, 256> report{};
  std::snprintf(report.data(), report.size(), "[%s] %.100s(...) did not return: %s, thread %u\n", call.source.load(),
                function, cause, unsigned(call.thread));
  sink.on_crash(report.data());
  return true;
}

}  // namespace

[[gnu::hot]] uint64_t thread_number() {
  static std::atomic<uint64_t> count{0};
  thread_local const uint64_t number = find_interposer() != nullptr ? find_interposer()->thread_number() : ++count;
  return number;
}

[[gnu::hot]] ScopedDriverCall::ScopedDriverCall(const char* source, const char* function) : thread_(thread_number()) {
  ActiveCall& call = active_call_of(thread_);
  const bool is_own_entry = call.thread.load(std::memory_order_relaxed) == thread_;
  outer_source_ = call.source.load(std::memory_order_relaxed);
  outer_function_ = is_own_entry ? call.function.load(std::memory_order_relaxed) : nullptr;
  call.thread.store(thread_, std::memory_order_relaxed);
  call.source.store(source, std::memory_order_relaxed);
  call.function.store(function, std::memory_order_release);  // last, because it marks the entry as valid
}

[[gnu::hot]] ScopedDriverCall::~ScopedDriverCall() {
  ActiveCall& call = active_call_of(thread_);
  call.function.store(outer_function_, std::memory_order_relaxed);
  if (outer_function_ != nullptr) call.source.store(outer_source_, std::memory_order_relaxed);
}

bool is_in_driver_call() { return active_call_of(thread_number()).function != nullptr; }

bool report_own_active_call(Sink& sink, const char* cause) {
  return report_if_active(active_call_of(thread_number()), sink, cause);
}

void report_all_active_calls(Sink& sink, const char* cause) {
  for (const ActiveCall& call : active_calls) report_if_active(call, sink, cause);
}

}  // namespace shim::trace
