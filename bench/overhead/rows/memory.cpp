// The rows that measure allocation, leaks, and the threads and pinned memory that the process holds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "bench/overhead/rows/row.hpp"
#include "support/os/machine.hpp"

namespace gpushim::bench {
namespace {

// Drivers and malloc take memory in steps of up to this size. Over a full run, a leak of 3 bytes a round exceeds it.
constexpr double kMaxGrowthMiB = 2;

std::optional<int64_t> initial_threads;

// Reads the number after `label` in Linux's /proc/self/status. Returns nothing if there is no such file or line.
std::optional<int64_t> process_status(const char* label) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen("/proc/self/status", "r"), std::fclose);
  if (!file) return std::nullopt;
  const size_t length = std::strlen(label);
  std::array<char, 256> line{};
  while (std::fgets(line.data(), line.size(), file.get()) != nullptr) {
    if (std::strncmp(line.data(), label, length) == 0) return std::strtoll(line.data() + length, nullptr, 10);
  }
  return std::nullopt;
}

// Where the raw side's memory comes from.
enum class RawAllocator { plain, pooled };

struct AllocationRow {
  const char* id;
  AllocationUse use;
  RawAllocator raw;
  uint64_t size;
  const char* note;
};

constexpr const char* kWaitedNote = ", with a fill of 4 bytes and a wait";
constexpr const char* kQueuedNote = ", filled, with one wait at the end";
constexpr std::array<AllocationRow, 6> kAllocationRows{{
    {"allocate.bare", AllocationUse::none, RawAllocator::plain, 64 * kMiB, ""},
    {"allocate.used", AllocationUse::fill, RawAllocator::plain, 64 * kMiB, kWaitedNote},
    {"allocate.pooled", AllocationUse::fill, RawAllocator::pooled, 64 * kMiB, kWaitedNote},
    {"allocate.64KiB", AllocationUse::queued_fill, RawAllocator::pooled, 64 * kKiB, kQueuedNote},
    {"allocate.4MiB", AllocationUse::queued_fill, RawAllocator::pooled, 4 * kMiB, kQueuedNote},
    {"allocate.64MiB", AllocationUse::queued_fill, RawAllocator::pooled, 64 * kMiB, kQueuedNote},
}};

std::optional<double> target_of(const AllocationRow& row, const BackendInfo& backend) {
  if (row.raw == RawAllocator::pooled) return 1;
  // If the driver allocates at once, `allocate.bare` already shows the whole cost, and `allocate.used` needs no target.
  if (row.use != AllocationUse::none && !backend.allocates_at_first_use) return std::nullopt;
  return 50;
}

Measurement measure_allocation(TestDevice& device, const AllocationRow& row, bool quick) {
  const uint64_t size = quick ? std::min(row.size, kMiB) : row.size;
  const bool is_pooled = row.raw == RawAllocator::pooled;
  const int full_times = is_pooled ? 200 : 20;
  const int times = quick ? 2 : full_times;
  require_memory(device, size, 2);
  const auto allocate = [&](SideId side, AllocationUse use, uint32_t fill, int count) {
    if (side == kRaw && is_pooled) return device.raw->allocate_and_free_pooled(size, use, fill, count);
    return device.side(side).allocate_and_free(size, use, fill, count);
  };
  uint32_t word = 0x5EED1234;
  const auto sample = [&](SideId side) {
    // Each fill uses a new word, so that recycled memory cannot pass the check with its old contents.
    word += 2;
    expect(side, "the word filled in", allocate(side, AllocationUse::fill_and_read, word, 1), word);
    return microseconds([&] { allocate(side, row.use, word + 1, times); }) / times;
  };
  return {alternate_sides({quick ? 3 : 21}, sample), "us", Metric::speed, target_of(row, *device.backend),
          size_name(size) + row.note};
}

// Looks for leaks: how much memory grows between the first tenth of a long run and its end. One run serves two rows.
class LeakTest {
 public:
  explicit LeakTest(int rounds) : rounds_(rounds) {}

  Measurement host_growth(TestDevice& device) {
    run_once(device);
    if (baseline_.resident == 0) throw Skipped("this system does not give a process's resident memory in /proc");
    return single_figure(double(latest_.resident - baseline_.resident) / kMiB, "MiB", kMaxGrowthMiB, note());
  }

  Measurement device_growth(TestDevice& device) {
    run_once(device);
    const char* source = device.backend->reports_free_memory ? "" : ", by gpushim's own count";
    return single_figure(double(baseline_.device_free - latest_.device_free) / kMiB, "MiB", kMaxGrowthMiB,
                         note() + source);
  }

 private:
  // In bytes. `resident` is 0 on a system that does not report it.
  struct Usage {
    int64_t resident = 0, device_free = 0;
  };

  static Usage usage(const TestDevice& device) {
    return {process_status("VmRSS:").value_or(0) * int64_t{kKiB}, int64_t(device.library->property("free_memory"))};
  }

  std::string note() const { return "growth in the last nine tenths of " + std::to_string(rounds_) + " rounds"; }

  void run_once(TestDevice& device) {
    if (has_run_) return;
    // The run goes in steps, so that a large leak is stopped before it exhausts the machine.
    constexpr int kSteps = 100;
    const auto launcher = device.library->new_launcher();
    const int64_t max_resident = usage(device).resident + int64_t(shim::machine::usable_memory() / 8);
    for (int step = 1; step <= kSteps; ++step) {
      device.library->launch_on_new_buffers(*launcher, rounds_ / kSteps);
      latest_ = usage(device);
      if (step == kSteps / 10) baseline_ = latest_;
      if (latest_.resident > max_resident) {
        throw std::runtime_error("the run was stopped, because it had taken an eighth of the machine's memory");
      }
    }
    expect(kLibrary, "the count of launches", launcher->total(), rounds_);
    has_run_ = true;
  }

  int rounds_;
  bool has_run_ = false;
  Usage baseline_, latest_;
};

Measurement threads_started(TestDevice& /*device*/) {
  const auto threads = process_status("Threads:");
  if (!threads || !initial_threads) throw Skipped("this system does not give a process's threads in /proc");
  return single_figure(double(*threads - *initial_threads), "threads", double(shim::machine::usable_cores()),
                       "started by the rows above, the driver's too");
}

Measurement pinned_memory(TestDevice& device) {
  return single_figure(double(device.library->property("staging_memory")) / kMiB, "MiB", 128,
                       "after the rows above, by gpushim's own count");
}

}  // namespace

void record_initial_threads() { initial_threads = process_status("Threads:"); }

void add_memory_rows(std::vector<Row>& rows, bool quick) {
  rows.push_back({"held.threads", threads_started});
  rows.push_back({"held.pinned", pinned_memory});
  for (const AllocationRow& row : kAllocationRows) {
    rows.push_back({row.id, [=](TestDevice& device) { return measure_allocation(device, row, quick); }});
  }
  const auto leaks = std::make_shared<LeakTest>(quick ? 1000 : 1'000'000);
  rows.push_back({"flat.host", [=](TestDevice& device) { return leaks->host_growth(device); }});
  rows.push_back({"flat.device", [=](TestDevice& device) { return leaks->device_growth(device); }});
}

}  // namespace gpushim::bench
