// A device, with all that the runtime keeps for it. Device::run() wraps the backend calls whose failures reach the
// caller.
#pragma once

#include <optional>

#include "backends/descriptor.hpp"
#include "runtime/memory/collectors.hpp"
#include "runtime/memory/lifetime_tracker.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/object.hpp"
#include "runtime/transfer/pending_writes.hpp"
#include "runtime/transfer/pipelined_copy.hpp"
#include "runtime/transfer/staging.hpp"
#include "support/error.hpp"
#include "support/once.hpp"

namespace shim::runtime {

class Queue;

// Such as "cuda:1", or "host".
std::string id_of(const backend::Descriptor& descriptor, uint64_t index);

// Devices are never destroyed.
class Device final : public Object {
 public:
  static constexpr Kind kKind = Kind::device;

  Device(std::unique_ptr<backend::Device> native, const backend::Descriptor& descriptor, size_t index,
         const TransferThresholds& thresholds, ForkMark opened);

  // Runs `work`, which calls the backend, after any pending writes have arrived. Hold no lock around it.
  // - It fails at once if the device is lost, or was inherited through fork().
  // - If memory runs out, it frees what it can and runs `work` again. `bytes_wanted` is for the application's garbage
  //   collectors and for the message.
  // - It adds the device's name to an error.
  template <class Work>
  auto run(const Work& work, uint64_t bytes_wanted = 0) -> decltype(work()) {
    if (!pending_writes.is_empty()) [[unlikely]] {
      flush_pending_writes();
    }
    return run_without_flush(work, bytes_wanted);
  }

  // Like run(), for work that cannot see whether the pending writes have arrived.
  template <class Work>
  auto run_without_flush(const Work& work, uint64_t bytes_wanted = 0) -> decltype(work()) {
    for (int attempt = 1;; ++attempt) {
      require_usable();
      try {
        return work();
      } catch (const Error& error) {
        if (error.status != Status::out_of_memory || attempt == kMaxAttempts) rethrow_with_name(error, bytes_wanted);
      }
      free_memory_after(attempt, bytes_wanted);
    }
  }

  void flush_pending_writes();

  // Fails with device_lost or forked.
  void require_usable() const {
    if (lost_.load(std::memory_order_acquire) || inherited()) [[unlikely]] {
      fail_as_unusable();
    }
  }

  Queue& default_queue() {
    Queue* queue = default_queue_.load(std::memory_order_acquire);
    return queue != nullptr ? *queue : make_default_queue();
  }

  // The queue that the caller gave, which must be of this device, or else the default one. `operand` is what else the
  // call was given, such as "kernel", for the message.
  Queue& queue_or_default(Queue* queue, const char* operand) {
    return queue == nullptr ? default_queue() : require_own_queue(*queue, operand);
  }

  // Call once a program is built. PoCL crashes if the process exits while it is compiling, so exit then waits a little.
  void wait_for_work_at_exit();
  // Runs as the process exits. It waits for the calls that hold an ExitDelay, and then for the work of such devices.
  static void prepare_exit();

  // Gives the memory that nothing uses back to the driver.
  void trim() noexcept;
  static void trim_all() noexcept;

  // Whether it was opened by a parent of this process.
  bool inherited() const { return opened_.inherited(); }

  // Such as "cuda:0 (NVIDIA H100)".
  std::string title() const;

  backend::Device& native;
  const backend::DeviceInfo& info;
  const backend::Descriptor& descriptor;
  const std::string id;

  // What the choice of transfer routes depends on. Only a benchmark changes the thresholds, with no work under way.
  TransferThresholds thresholds;
  const DeviceFacts facts;

  Pool pool{info.memory, descriptor.trace_label, !thresholds.is_direct};
  LifetimeTracker lifetimes{pool};
  collectors::Trigger collection_trigger{info};
  StagingPool staging{native};
  CopyPipeline pipeline{native, thresholds};
  PendingWrites pending_writes{native, staging, thresholds};

  // What ops/ keeps for the device. The runtime is the lower layer, so it does not know the type.
  struct Extension {};
  std::atomic<Extension*> extension{nullptr};

  // Filled by properties.cpp on first use.
  Once<backend::Properties> properties;

 private:
  // The second attempt comes after freeing what was released, and the third after the application's garbage collectors.
  static constexpr int kMaxAttempts = 3;

  [[noreturn]] void fail_as_unusable() const;
  [[noreturn]] void rethrow_with_name(const Error& error, uint64_t bytes_wanted);
  void free_memory_after(int failed_attempt, uint64_t bytes_wanted);
  Queue& make_default_queue();
  Queue& require_own_queue(Queue& queue, const char* operand) const;

  const ForkMark opened_;
  std::atomic<Queue*> default_queue_{nullptr};
  std::atomic<bool> lost_{false};
  std::atomic<bool> waits_at_exit_{false};
  Device* previous_device_ = nullptr;  // links all devices, newest first
  std::mutex mutex_;
  std::optional<Error> cause_of_loss_;  // set once, before `lost_`
};

}  // namespace shim::runtime
