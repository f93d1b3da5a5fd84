// Measures each choice that gpushim makes from timing or history, beside the same work without that choice:
//   heuristics SELECTOR
// A choice must gain 1.2 times on a device that it is for, or it is not worth its complexity. Its figure on any
// other device means nothing.
#include <gpushim.hpp>

#include <chrono>
#include <cstdio>
#include <functional>

#include "runtime/device.hpp"
#include "support/thread_pool.hpp"

namespace {

using shim::runtime::TransferThresholds;

// Each work-item adds 1 to one counter. That is fast in device memory, and slow across the bus.
constexpr const char* kCountInOpenClC = "kernel void count(global uint* counter) { atomic_inc(counter); }";
constexpr const char* kCountInPtx = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry count(.param .u64 counter) {
  .reg .b32 %before;
  .reg .b64 %address;
  ld.param.u64 %address, [counter];
  atom.add.u32 %before, [%address], 1;
  ret;
}
)";

struct Comparison {
  const char* name;
  const char* meant_for;
  std::function<void()> with, without;
  std::function<void()> prepare = [] {};  // runs untimed before each side
};

shim::runtime::Device& internals_of(const gpushim::Device& device) {
  return static_cast<shim::runtime::Device&>(*reinterpret_cast<shim::runtime::Object*>(device.get()));
}

void run_with(const gpushim::Device& device, const TransferThresholds& thresholds, const std::function<void()>& work) {
  const TransferThresholds before = std::exchange(internals_of(device).thresholds, thresholds);
  work();
  internals_of(device).thresholds = before;
}

gpushim::Kernel count_kernel(const gpushim::Device& device) {
  const bool takes_ptx = internals_of(device).descriptor.code_kinds.contains(shim::CodeKind::ptx);
  return device.load(takes_ptx ? kCountInPtx : kCountInOpenClC).kernel("count");
}

// A program that makes one copy of 8 MiB. Without the choice, that copy pins the ring.
Comparison late_ring(const gpushim::Device& device) {
  // It is shared, so that no side pays for copying it with the lambda.
  const auto bytes = std::make_shared<const std::vector<char>>(8 << 20, 1);
  const auto buffer = device.allocate<char>(bytes->size());
  const auto upload = [=] { buffer.upload(*bytes); };
  return {"pin the ring only after 128 MiB", "a discrete GPU", upload,
          [=] { run_with(device, {.bytes_to_repay_ring = 0}, upload); }, [=] { device.trim(); }};
}

void count_by_packed_calls(const gpushim::Kernel& kernel) {
  constexpr uint32_t kCalls = 200, kItems = 4096;
  uint32_t counter = 0;
  const uint64_t pointer = 0;
  const gpushim::Range range{kItems};
  auto object = gpushim::sized<gpushim_object>();
  object.access = GPUSHIM_READ | GPUSHIM_WRITE;
  object.memory = &counter;
  object.size = sizeof counter;
  auto call = gpushim::sized<gpushim_packed_call>();
  call.kernel = kernel.get();
  call.range = range.get();
  call.parameters = &pointer;
  call.parameters_size = sizeof pointer;
  call.objects = &object;
  call.object_count = 1;
  for (uint32_t round = 0; round < kCalls; ++round) gpushim::check(gpushim_call(&call));
  if (counter != kCalls * kItems) throw std::runtime_error("the packed calls gave a wrong count");
}

// Small packed calls of a kernel with atomics. Without the choice, every one is zero-copy.
Comparison zero_copy_backoff(const gpushim::Device& device) {
  // A kernel keeps its own history, so each side has one.
  const gpushim::Kernel backing_off = count_kernel(device), persisting = count_kernel(device);
  const auto persist = [=] { count_by_packed_calls(persisting); };
  return {"back off from slow zero-copy", "CUDA", [=] { count_by_packed_calls(backing_off); },
          [=] { run_with(device, {.max_zero_copy_nanoseconds = UINT64_MAX}, persist); }};
}

// A short launch and a wait. Without the choice, every wait is for a marker event.
Comparison wait_predictor(const gpushim::Device& device) {
  const gpushim::Kernel kernel = count_kernel(device);
  const auto counter = device.upload<uint32_t>({0});
  const gpushim::Queue queue = device.new_queue();
  const auto launch_and = [=](const std::function<void()>& wait) {
    for (int round = 0; round < 1000; ++round) {
      kernel.launch_on(queue, {1}, counter);
      wait();
    }
  };
  return {"spin for work that was short", "OpenCL on a GPU", [=] { launch_and([&] { queue.wait(); }); },
          [=] { launch_and([&] { queue.record().wait(); }); }, [=] { queue.wait(); }};
}

// A short launch and a wait, while other threads keep every core busy. Without the choice, every wait begins by
// polling.
Comparison poll_backoff(const gpushim::Device& device) {
  const gpushim::Kernel kernel = count_kernel(device);
  const auto counter = device.upload<uint32_t>({0});
  const auto launch_with = [=](uint32_t max_poll_pause) {
    const uint32_t before = shim::ThreadPool::of_process().max_poll_pause.exchange(max_poll_pause);
    for (int round = 0; round < 1000; ++round) {
      kernel.launch({1}, counter);
      device.queue().wait();
    }
    shim::ThreadPool::of_process().max_poll_pause = before;
  };
  const uint32_t usual = shim::ThreadPool::of_process().max_poll_pause;
  return {"stop polling when polls fail", "host, one core", [=] { launch_with(usual); }, [=] { launch_with(0); }};
}

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void measure(const Comparison& comparison) {
  constexpr int kRounds = 11;
  std::vector<double> with, without;
  for (int round = 0; round < kRounds; ++round) {
    comparison.prepare();
    with.push_back(milliseconds_of(comparison.with));
    comparison.prepare();
    without.push_back(milliseconds_of(comparison.without));
  }
  std::printf("%-34s %-16s %9.3f %10.3f %6.2f\n", comparison.name, comparison.meant_for, median(with), median(without),
              median(without) / median(with));
}

}  // namespace

int main(int count, char** words) try {
  const gpushim::Device device = gpushim::device(count > 1 ? words[1] : "");
  std::printf("%s (%s)\n", device.id().c_str(), device.name().c_str());
  std::printf("%-34s %-16s %9s %10s %6s\n", "choice", "meant for", "ms with", "ms without", "gain");
  for (const auto make : {late_ring, zero_copy_backoff, wait_predictor, poll_backoff}) measure(make(device));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "heuristics: %s\n", error.what());
  return 1;
}
