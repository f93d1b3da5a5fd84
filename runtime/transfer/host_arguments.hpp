// Makes a packed call's host objects visible to its kernel, and brings the kernel's changes back.
#pragma once

#include "runtime/launch/packed_call.hpp"

namespace shim::runtime {

// One object of a packed call, or its result.
struct HostArgument {
  // The packed call sets these.
  CallObject object;
  size_t position = 0;            // of its parameter
  bool may_use_in_place = false;  // as in ObjectFacts

  // The stager sets these. It leaves alone an object that is a buffer or is empty.
  std::optional<Route> route{};
  std::optional<Buffer> view{};       // what the kernel is given
  uintptr_t host_address = 0;         // only to find overlaps; 0 if the call has one host object
  std::byte* staged_copy = nullptr;   // for the routes zero_copy and staged
  std::shared_ptr<Allocation> pin{};  // for the route pinned_copy
};

// Call prepare() and copy_in(), launch the kernel, and then call copy_out().
class HostArgumentStager {
 public:
  // `arguments` has the call's objects in order, and then its result if it has one.
  HostArgumentStager(const PackedCall& call, Queue& queue, std::span<HostArgument> arguments);
  HostArgumentStager(const HostArgumentStager&) = delete;
  HostArgumentStager& operator=(const HostArgumentStager&) = delete;
  // After a failure it waits for the queue, whose work may still use the staging buffer or the caller's memory.
  ~HostArgumentStager();

  // Gives each host object a route and a view.
  void prepare();
  void copy_in();
  // Waits for the queue too. Nothing is copied unless the kernel `ran`.
  void copy_out(bool ran);

 private:
  // Objects that overlap on the host must be one memory on the device too. So they get one route together.
  struct Group {
    std::span<HostArgument* const> members;  // in order of address
    uint64_t size;                           // from the start of the first to the furthest end
    uint64_t padding = 0;                    // left before the first, to keep its alignment
  };

  bool should_use_zero_copy() const;
  void place(Group group);
  ObjectFacts facts_of(const Group& group) const;
  Route choose_route(const Group& group, ObjectFacts facts);
  bool should_pipeline(const CallObject& object, const ObjectFacts& facts);
  bool try_borrow_staging_buffer();
  bool try_pin_for_copies(HostArgument& argument);
  void place_in_device_memory(const Group& group, Route route, const ObjectFacts& facts);
  void place_in_own_memory(const Group& group);
  void give_views(const Group& group, Route route, const std::shared_ptr<Allocation>& memory, uint64_t offset);
  uint64_t reserve_staging(const Group& group);

  void enqueue_reads();
  void copy_blocking(size_t index, bool to_device);

  const PackedCall& call_;
  Queue& queue_;
  Device& device_;
  const std::span<HostArgument> arguments_;
  std::optional<StagingBuffer> staging_;
  uint64_t staging_used_ = 0;
  bool is_zero_copy_ = false;
  bool may_have_queued_work_ = false;
  uint64_t started_at_ = 0;  // of a zero-copy call, for its backoff
};

}  // namespace shim::runtime
