// Copies, fills and events, as jobs and markers of the thread pool.
#include "backends/host/queue.hpp"

#include <algorithm>
#include <cstring>

namespace shim::host {
namespace {

using backend::DeviceAddress;

// A copy or a fill is shared out in pieces of this size. Less is not worth another thread.
constexpr uint64_t kBytesPerThread = 1 << 20;

std::byte* address_of(DeviceAddress address) {
  return reinterpret_cast<std::byte*>(address.memory->handle + address.offset);
}

class CopyJob final : public Job {
 public:
  CopyJob(void* to, const void* from, uint64_t size)
      : Job(size, overlap(to, from, size) ? size : kBytesPerThread),
        to_(static_cast<std::byte*>(to)),
        from_(static_cast<const std::byte*>(from)) {}

  void run(size_t /*worker*/, uint64_t first, uint64_t end) const override {
    std::memmove(to_ + first, from_ + first, end - first);
  }

 private:
  // Wrapped buffers can overlap without the runtime's knowing. One thread then does the whole copy.
  static bool overlap(const void* to, const void* from, uint64_t size) {
    const auto distance = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
    return distance < size || -distance < size;
  }

  std::byte* to_;
  const std::byte* from_;
};

class RegionCopyJob final : public Job {
 public:
  explicit RegionCopyJob(const backend::RegionCopy& region)
      : Job(region.row_count(), std::max<uint64_t>(kBytesPerThread / region.size[0], 1)), region_(region) {
    for (backend::RegionEnd* end : {&region_.to, &region_.from}) {
      if (end->memory != nullptr) end->offset += end->memory->handle;
    }
  }

  void run(size_t /*worker*/, uint64_t first, uint64_t end) const override {
    region_.for_rows(first, end, [&](uint64_t to, uint64_t from) {
      std::memmove(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), region_.size[0]);
    });
  }

 private:
  backend::RegionCopy region_;  // its offsets are addresses
};

class FillJob final : public Job {
 public:
  FillJob(std::byte* to, uint64_t size, std::span<const std::byte> pattern)
      : Job(size, round_up(kBytesPerThread, pattern.size())), to_(to) {
    const uint64_t min_block_size = std::min<uint64_t>(size, 4096);
    while (block_.size() < min_block_size) block_.insert(block_.end(), pattern.begin(), pattern.end());
  }

  void run(size_t /*worker*/, uint64_t first, uint64_t end) const override {
    for (uint64_t offset = first; offset < end; offset += block_.size()) {
      std::memcpy(to_ + offset, block_.data(), std::min<uint64_t>(block_.size(), end - offset));
    }
  }

 private:
  std::byte* to_;
  std::vector<std::byte> block_;  // the pattern repeated, so that each memcpy is a long one
};

class Event final : public backend::Event {
 public:
  explicit Event(ThreadPool& workers) : workers_(workers) {}

  bool wait(uint64_t nanoseconds) override { return workers_.wait(*marker, nanoseconds); }

  double seconds_since(const backend::Event& start) override {
    return std::chrono::duration<double>(marker->time - static_cast<const Event&>(start).marker->time).count();
  }

  const std::shared_ptr<ThreadPool::Marker> marker = std::make_shared<ThreadPool::Marker>();

 private:
  ThreadPool& workers_;
};

class Queue final : public backend::Queue {
 public:
  explicit Queue(ThreadPool& workers) : workers_(workers) {}

  void write(DeviceAddress to, const void* from, uint64_t size, bool wait) override {
    copy_bytes(address_of(to), from, size, wait);
  }
  void read(void* to, DeviceAddress from, uint64_t size, bool wait) override {
    copy_bytes(to, address_of(from), size, wait);
  }
  void copy(DeviceAddress to, DeviceAddress from, uint64_t size) override {
    copy_bytes(address_of(to), address_of(from), size, false);
  }

  void copy_region(const backend::RegionCopy& region, bool wait) override {
    if (wait && is_quicker_on_caller(region.size[0] * region.row_count())) {
      RegionCopyJob(region).run(0, 0, region.row_count());
      return;
    }
    add(std::make_unique<RegionCopyJob>(region));
    if (wait) finish();
  }

  void* map(DeviceAddress start, uint64_t /*size*/, bool /*is_written*/) override { return address_of(start); }

  bool fill(DeviceAddress to, uint64_t size, std::span<const std::byte> pattern) override {
    add(std::make_unique<FillJob>(address_of(to), size, pattern));
    return true;
  }

  std::unique_ptr<backend::Event> record() override {
    auto event = std::make_unique<Event>(workers_);
    workers_.add(jobs_, {.marker = event->marker});
    return event;
  }

  void after(const backend::Event& event) override {
    workers_.add(jobs_, {.marker = static_cast<const Event&>(event).marker, .waits_for_marker = true});
  }

  // This must not fail, since the work may be using the caller's memory. With no memory for an event, it polls.
  void finish() override try {
    if (!workers_.is_idle(*jobs_)) record()->wait(backend::kForever);
  } catch (const std::bad_alloc&) {
    backend::poll([&] { return workers_.is_idle(*jobs_); }, backend::kForever, false);
  }

  void add(std::unique_ptr<Job> job) { workers_.add(jobs_, {.job = std::move(job)}); }

 private:
  // A small blocking copy with nothing ahead of it is done on the caller's thread, which saves waking a worker.
  bool is_quicker_on_caller(uint64_t size) const { return size <= kBytesPerThread && workers_.is_idle(*jobs_); }

  void copy_bytes(void* to, const void* from, uint64_t size, bool wait) {
    if (wait && is_quicker_on_caller(size)) {
      std::memmove(to, from, size);
      return;
    }
    add(std::make_unique<CopyJob>(to, from, size));
    if (wait) finish();
  }

  ThreadPool& workers_;
  const std::shared_ptr<ThreadPool::JobQueue> jobs_ = std::make_shared<ThreadPool::JobQueue>();
};

}  // namespace

std::unique_ptr<backend::Queue> new_queue(ThreadPool& workers) { return std::make_unique<Queue>(workers); }

void enqueue(backend::Queue& queue, std::unique_ptr<Job> job) { static_cast<Queue&>(queue).add(std::move(job)); }

}  // namespace shim::host
