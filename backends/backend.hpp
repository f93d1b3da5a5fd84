// The classes that a backend implements. A backend only translates calls for its driver. runtime/ checks every size and
// argument first, sends no empty work, and destroys nothing that queued work still uses.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/device_info.hpp"
#include "backends/graph.hpp"
#include "backends/images.hpp"
#include "backends/poll.hpp"
#include "kernels/source/source.hpp"
#include "support/error.hpp"

namespace shim::backend {

// Owns one object of a driver.
class NativeObject {
 public:
  NativeObject() = default;
  NativeObject(const NativeObject&) = delete;
  NativeObject& operator=(const NativeObject&) = delete;
  virtual ~NativeObject() = default;

  uint64_t handle = 0;  // such as a CUstream or a cl_mem; gpushim_native_get returns it
};

class Memory : public NativeObject {
 public:
  std::byte* host = nullptr;  // the host's address, if this is pinned memory
};

// A position in device memory. OpenCL has no addresses, so it is an allocation and an offset.
struct DeviceAddress {
  const Memory* memory;
  uint64_t offset;
};

class Event : public NativeObject {
 public:
  // False if the event has not completed within that many nanoseconds. A long wait must not keep a core busy.
  virtual bool wait(uint64_t nanoseconds) = 0;
  // Waits with the driver's own blocking call, which may spin.
  virtual void synchronize() { wait(kForever); }
  // Both events have completed.
  virtual double seconds_since(const Event& start) = 0;
};

// An in-order queue: a CUDA stream, or an OpenCL command queue.
class Queue : public NativeObject {
 public:
  // With `wait`, these return when the copy is done. Without it they are asynchronous, and the caller leaves the host
  // memory alone until the copy is done.
  virtual void write(DeviceAddress to, const void* from, uint64_t size, bool wait) = 0;
  virtual void read(void* to, DeviceAddress from, uint64_t size, bool wait) = 0;
  // The ranges do not overlap.
  virtual void copy(DeviceAddress to, DeviceAddress from, uint64_t size) = 0;
  // False if the driver cannot fill with this pattern at this address. The runtime then fills by copying.
  virtual bool fill(DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) = 0;
  // `wait` is as for write(). Unless it is overridden, each row is one write(), read() or copy().
  virtual void copy_region(const RegionCopy& region, bool wait);
  // The host's address of that device memory, or null if the host cannot use it in place. The queue is idle.
  virtual void* map(DeviceAddress /*start*/, uint64_t /*size*/, bool /*is_written*/) { return nullptr; }
  // Ends what map() began. On return, every queue sees what the host wrote.
  virtual void unmap(const Memory& /*memory*/, void* /*host*/) {}
  // An event that completes after all work queued so far.
  virtual std::unique_ptr<Event> record() = 0;
  // Makes later work wait for the event, which is of the same device.
  virtual void after(const Event& event) = 0;
  // Waits for all queued work. A long wait must not keep a core busy.
  virtual void finish() = 0;
  // Waits with the driver's own blocking call, which may spin. It needs no event.
  virtual void synchronize() { finish(); }
  // The queue on which a blocking copy is cheapest. It may be another queue, which is not ordered with this one.
  virtual Queue& for_blocking_copies() { return *this; }
  // True if all queued work finishes within kQuickWaitNanoseconds, and the driver can tell that with no event.
  virtual bool finishes_quickly() { return false; }

  // Whether the application is capturing the queue into a graph of its own, or a capture of another queue bars its use.
  virtual bool is_capturing() { return false; }
  // Gives `owned` to the graph that is being captured, which destroys it once no launch of the graph can run any more.
  // That may happen on a thread of the driver's, where no driver call is allowed.
  virtual void attach_to_capture(std::shared_ptr<void> /*owned*/) {}  // NOLINT(performance-unnecessary-value-param)

  // A queue whose work always waits for this one's earlier work, and which is never destroyed. Only a borrowed default
  // stream has one.
  Queue* follower = nullptr;
};

// What a CUDA launch asks for beyond its sizes. It is small, because every launch has to look at it.
struct LaunchAttributes {
  bool operator==(const LaunchAttributes&) const = default;
  bool any() const { return std::bit_cast<uint32_t>(*this) != 0; }

  std::array<uint8_t, 3> cluster;  // work-groups in a cluster; zeros for none, or for the size that the kernel declares
  bool is_cooperative;             // all work-groups run at once
};

// The sizes of one launch, after the runtime has checked and completed them.
struct LaunchConfig {
  uint32_t dimensions;
  LaunchAttributes attributes;
  Size3 global;  // work-items in all
  Size3 local;   // work-items in a work-group. Zeros leave that to the driver: see DeviceInfo::chooses_local_up_to
  Size3 groups;  // work-groups; zeros if `local` is
  Size3 offset;
  uint64_t shared_bytes;  // CUDA's dynamic shared memory
};

// One checked argument of a launch.
struct Argument {
  const void* data() const { return type == Type::bytes ? bytes : &bits; }

  Type type;
  uint64_t size;  // of the value, or of the buffer or local memory
  uint64_t bits;  // a number's bits, a native handle, or the offset into `memory`
  union {
    const void* bytes;
    const Memory* memory;  // if it is null, `bits` is the address itself
  };
};

// A native image, or the descriptor of a linear one: see images.hpp.
class Image : public Memory {
 public:
  Argument argument{};  // what a kernel is given. It may point into this object
};

// The most work-groups in a launch.
struct GroupLimits {
  Size3 along;  // each axis
  uint64_t total;
};

// How full a kernel can keep the compute units, with no dynamic shared memory.
struct Occupancy {
  uint64_t local_items;  // the work-group size that fills them best
  uint64_t percent;      // of the work-items that a unit can hold, at that size
};

class Kernel : public NativeObject {
 public:
  // It may change the arguments.
  virtual void launch(Queue& queue, const LaunchConfig& config, std::span<Argument> arguments) = 0;
  // How many work-groups the device can run at once. It reads only the local size, the shared memory and the cluster.
  // Fails with unsupported unless it is overridden.
  virtual uint64_t resident_groups(const LaunchConfig& config) const;
  // It is called only with `has_occupancy`.
  virtual Occupancy occupancy() const { return {}; }

  // The cluster size that a launch gives, or else the one that the kernel declares. Zeros if there is neither.
  Size3 cluster_size(const LaunchAttributes& attributes) const {
    const auto& given = attributes.cluster;
    return given[0] != 0 ? Size3{given[0], given[1], given[2]} : required_cluster;
  }

  const Signature* signature = nullptr;
  CodeKind compiled_from = CodeKind::opencl_c;
  bool is_opencl_c = false;  // it is launched as OpenCL C, as a bundle's CUDA twin is too
  bool has_occupancy = false;
  bool has_clusters = false;                // the device can run its work-groups in clusters
  Size3 required_cluster{};                 // the cluster size that it declares, or zeros
  bool allows_partial_groups = false;       // the work-group size need not divide the global size
  std::optional<GroupLimits> group_limits;  // where they are not the device's
  uint64_t max_local_items = 1;
  uint64_t local_multiple = 1;  // a work-group's size is best a multiple of this, such as a warp
  uint64_t local_memory = 0;
  uint64_t private_memory = 0;
  // A work-group size that the caller gives or the kernel requires may have this many items, even if the driver reports
  // a lower limit. launch() then fails with limit_exceeded if the driver refuses.
  uint64_t max_explicit_local_items = 0;
  int64_t registers = -1;  // for each work-item; -1 if unknown
};

class Program : public NativeObject {
 public:
  struct Global {
    std::unique_ptr<Memory> memory;
    uint64_t size;
  };

  // The kernel with that index in `signatures`. The program owns its kernels.
  virtual Kernel& kernel(size_t signature) = 0;
  // A kernel under a name that is not among the signatures, such as a template's; null if there is none.
  virtual Kernel* other_kernel(const std::string& /*name*/) { return nullptr; }
  // A program's variable in device memory. Fails with unsupported unless it is overridden.
  virtual Global global(const std::string& name);

  std::vector<Signature> signatures;
  std::string log;
  bool runs_every_kernel = true;  // if not, kernel() fails with unsupported for those that the device cannot run
};

class Device : public NativeObject {
 public:
  // These two fail with out_of_memory. The runtime then frees what it can, and tries again.
  virtual std::unique_ptr<Memory> allocate(uint64_t size) = 0;
  virtual std::unique_ptr<Memory> allocate_pinned(uint64_t size) = 0;
  // For memory that the caller allocated with the driver, and still owns.
  virtual std::unique_ptr<Memory> wrap_memory(uint64_t handle, uint64_t size) = 0;
  // Fails with invalid_argument unless a kernel can use that memory. It is called only with `has_addresses`.
  // `is_captured` says that the launch goes into the application's graph, and so does not run now.
  virtual void check_address(uint64_t /*address*/, uint64_t /*size*/, bool /*is_captured*/) {}
  // Lets kernels use the caller's memory in place. It is called only on a CPU, or with `can_access_host_memory`. On a
  // device without addresses, a kernel's changes are sure to show only after a read into that same memory.
  virtual std::unique_ptr<Memory> pin(void* host, uint64_t size) = 0;
  // Whether the driver copies this memory at full speed as it is. If not, it is pageable.
  virtual bool is_pinned(const void* host) = 0;
  // These two are called only with `images`. `pixels` is the image's memory, which outlives it. Its `memory` is null
  // where the driver is to allocate that. Returns null if the driver lacks the format.
  virtual std::unique_ptr<Image> new_image(const ImageInfo& /*image*/, DeviceAddress /*pixels*/) { return nullptr; }
  // What a kernel is given for the sampler with those cross::SamplerBits. It stays valid for as long as the device.
  virtual uint64_t sampler(uint64_t bits) { return bits; }
  // The events of a queue that is not `timed` are cheaper, and are only for polling.
  virtual std::unique_ptr<Queue> new_queue(bool timed) = 0;
  virtual std::unique_ptr<Queue> wrap_queue(uint64_t handle) = 0;
  // Like wrap_queue(), for a stream that is used only until the caller's call returns, and only on its thread. Fails
  // with unsupported unless it is overridden.
  virtual std::unique_ptr<Queue> borrow_stream(uint64_t handle, bool timed);
  // The code is of one of the descriptor's kinds. Fails with unsupported where another device might succeed.
  virtual std::unique_ptr<Program> build(const std::shared_ptr<const Code>& code, const BuildOptions& options) = 0;
  // Null where the driver has no graphs. The runtime then replays a graph's steps one by one.
  virtual std::unique_ptr<Graph> new_graph() { return nullptr; }
  virtual uint64_t free_memory() = 0;
  virtual uint64_t context_handle() = 0;

  DeviceInfo info;
};

// What a build throws when the code uses double and the device has no fp64.
class NeedsFp64 final : public Error {
 public:
  NeedsFp64(const std::string& message, int32_t driver_code) : Error(Status::unsupported, message, driver_code) {}
};

// For cross-compiled kernels, whose `local` arguments share one block of memory. Sets each such argument's `bits` to
// its offset in the block, and returns the block's size.
uint64_t place_local_arguments(const Signature& signature, std::span<Argument> arguments);

}  // namespace shim::backend
