// One traced call of a forwarded function. The generated code drives it, and runs the hooks of generator/hooks.py:
//
//   Call call(...);
//   call.run_hook([&] { BEFORE });
//   call.start();
//   returned = original(arguments...);
//   call.stop(returned);
//   call.run_hook([&] { AFTER });
//   call.emit(arguments, returned);
#pragma once

#include <optional>
#include <string>

#include "loader/forward/function_table.hpp"

namespace shim::forward {

class Call {
 public:
  Call(const FunctionTable& table, size_t index, Callee callee) noexcept;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // How many forwarded calls this thread is in. A look-up that a driver makes during a call is the driver's own affair,
  // and is not wrapped.
  static int depth();

  template <class Hook>
  void run_hook(const Hook& hook) const noexcept try {
    if (callee.address != nullptr) hook();
  } catch (const std::exception&) {
    // The program must get its call and its result, even if the trace loses something.
  }

  void start() noexcept;
  void stop(loader::TracedValue result) noexcept;
  void emit(std::span<const loader::TracedValue> arguments, loader::TracedValue result) const noexcept;

  // Hooks tell the summary about objects with these. `what` is a string literal, such as "buffer".
  template <class Handle>
  void creates(const char* what, Handle handle, uint64_t size = 0) {
    record_creation(what, (uint64_t)handle, size);
  }
  template <class Handle>
  static void retains(const char* what, Handle handle) {
    trace::retained(what, (uint64_t)handle);
  }
  template <class Handle>
  static void releases(const char* what, Handle handle) {
    trace::released(what, (uint64_t)handle);
  }

  const Callee callee;
  bool succeeded = false;

  // Hooks may set these.
  uint64_t bytes = 0;
  std::string build_log;  // its lines follow that of the call

 protected:
  const FunctionTable& table_;
  Function& function_;
  uint64_t start_ = 0, end_ = 0;

  // loader::FinishedCall explains these.
  std::string_view kernel_name_;
  std::string more_arguments_;
  bool is_captured_ = false;
  bool has_plain_texts_ = false, has_lasting_kernel_name_ = false;

 private:
  void record_creation(const char* what, uint64_t handle, uint64_t size);

  std::optional<trace::ScopedDriverCall> in_driver_;
};

// The trace numbers the tracks of device work. gpushim's own queues count from 1, and the others from these.
inline constexpr uint64_t kFirstOpenclTrack = 100'000'000, kFirstCuptiTrack = 200'000'000,
                          kFirstEventTrack = 300'000'000;

// What the trace calls work that is not a kernel.
inline constexpr const char *kCopyToDevice = "copy host to device", *kCopyToHost = "copy device to host",
                            *kCopyOnDevice = "copy device to device", *kCopyOnHost = "copy host to host",
                            *kCopyBetweenDevices = "copy between devices", *kFill = "fill";

}  // namespace shim::forward
