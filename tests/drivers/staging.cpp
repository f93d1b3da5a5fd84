// The routes that copies and packed calls take on a fake GPU. tests/runtime/routes.cpp has the table of choices.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <numeric>
#include <thread>

#include "tests/conformance/packed.hpp"
#include "tests/drivers/machine.hpp"

namespace drivers {
namespace {

int64_t staged(const gpushim::Device& device) { return device.property<int64_t>("staging_memory"); }

int64_t threads() {
  const int64_t count = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
#ifdef __SANITIZE_THREAD__
  if (count > 1) return count - 1;  // it starts one of its own with the first
#endif
  return count;
}

int cores() {
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  return CPU_COUNT(&allowed);
}

void check_round_trip(const gpushim::Device& device, uint64_t count) {
  std::vector<uint32_t> values(count);
  std::iota(values.begin(), values.end(), uint32_t(count));
  const auto buffer = device.allocate<uint32_t>(count + 2);
  buffer.fill(7);
  buffer.view(1, count).upload(values);
  values.insert(values.begin(), 7);
  values.push_back(7);
  CHECK((buffer.download() == values));
}

void call_saxpy(const Floats& x, Floats& y) {
  using namespace conformance;
  call(gpushim::load_file(kCardPtx).kernel("saxpy"), {x.size()}, SaxpyParameters{2},
       {on_host(8, GPUSHIM_READ, x), on_host(16, kReadWrite, y)});
}

using Notes = std::vector<std::string>;

// The trace's notes on routes while `work` runs.
Notes routes_of(const std::function<void()>& work) {
  Notes notes;
  const auto listener = [](void* user, const gpushim_trace_event* event) {
    const std::string name = event->name;
    if (event->kind == GPUSHIM_TRACE_NOTE && name.find(" route=") != std::string::npos)
      static_cast<Notes*>(user)->push_back(name);
  };
  gpushim::set("trace_timing", "off");  // a write that is timed cannot be a pending one
  gpushim::check(gpushim_trace_listen(listener, &notes));
  work();
  gpushim::check(gpushim_trace_listen(nullptr, nullptr));
  return notes;
}

Notes routes_of_round_trip(uint64_t size) {
  const std::vector<char> bytes(size, 7);
  return routes_of([&] { CHECK((gpushim::device().upload(bytes).download() == bytes)); });
}

Notes routes_of_saxpy(size_t count) {
  Floats y(count, 10);
  Notes notes = routes_of([&] { call_saxpy(Floats(count, 1), y); });
  CHECK((y == Floats(count, 12)));
  return notes;
}

TEST_CASE("the trace names the route that each write and read took") {
  if (cores() < 2) return harness::skip("there is one core");
  const Machine machine;
  CHECK(routes_of_round_trip(100) == Notes{"write route=pending size=100", "read route=staged size=100"});
  // The ring is pinned at the read, which brings the total to 128 MiB.
  CHECK(routes_of_round_trip(64 * kMebibyte) ==
        Notes{"write route=driver size=67108864", "read route=pipelined size=67108864"});
  CHECK(routes_of_round_trip(8 * kMebibyte) ==
        Notes{"write route=pipelined size=8388608", "read route=pipelined size=8388608"});
}

TEST_CASE("the trace names the route of each object of a packed call") {
  const Machine machine;
  CHECK(routes_of_saxpy(3) == Notes(2, "object route=zero-copy size=12"));
  CHECK(routes_of_saxpy(5000) == Notes(2, "object route=staged size=20000"));
  Notes large = routes_of_saxpy(kMebibyte);
  std::sort(large.begin(), large.end());  // objects come in order of address
  CHECK(large == Notes{"object route=driver size=4194304", "object route=pinned-copy size=4194304",
                       "read route=driver size=4194304", "write route=driver size=4194304",
                       "write route=driver size=4194304"});
}

TEST_CASE("direct mode pins nothing, and makes one blocking driver call a copy") {
  const Machine machine;
  set_variable("GPUSHIM_TRANSFER", "direct");
  const int64_t threads_before = threads();
  for (const int64_t size : {int64_t{100}, 130 * kMebibyte}) {
    const std::string ending = " route=driver size=" + std::to_string(size);
    CHECK(routes_of_round_trip(size) == Notes{"write" + ending, "read" + ending});
  }
  CHECK(machine.count("cuda cuMemcpyHtoDAsync_v2") == 2);
  CHECK(machine.count("cuda cuMemcpyDtoHAsync_v2") == 2);
  for (const size_t count : {3, 5000, 1 << 20}) {
    for (const std::string& note : routes_of_saxpy(count)) CHECK_MENTIONS(note, " route=driver ");
  }
  CHECK(machine.count("cuda cuMemHostAlloc") + machine.count("cuda cuMemHostRegister_v2") == 0);
  CHECK(machine.count("cuda cuStreamCreate") == 1);
  CHECK(threads() == threads_before);
}

TEST_CASE("direct mode allocates and waits with the driver's own calls") {
  const Machine machine;
  gpushim::set("transfer", "direct");
  const auto device = gpushim::device();
  for (int round = 0; round < 3; ++round) {
    const auto buffer = device.allocate<int>(100);
    buffer.fill(1);
    device.queue().record().wait();
    device.queue().wait();
  }
  CHECK(machine.count("cuda cuMemAlloc_v2") == 3);
  CHECK(machine.allocated() == 0);
  CHECK(machine.count("cuda cuEventSynchronize") == 3);
  CHECK(machine.count("cuda cuStreamSynchronize") == 3);
  CHECK(machine.count("cuda cuStreamQuery") + machine.count("cuda cuEventQuery") == 0);
}

TEST_CASE("a wrong transfer mode is refused until it is corrected, and the mode cannot change once a device is open") {
  const Machine machine;
  set_variable("GPUSHIM_TRANSFER", "fast");
  CHECK_MENTIONS(failure_of([] { gpushim::device(); }).message, "GPUSHIM_TRANSFER is \"fast\"");
  CHECK(failure_of([] { gpushim::set("transfer", "slow"); }).status == "invalid_argument");
  gpushim::set("transfer", "auto");
  CHECK(gpushim::device().id() == "cuda:0");
  CHECK(failure_of([] { gpushim::set("transfer", "direct"); }).status == "too_late");
}

TEST_CASE("large copies go through a ring of pinned memory that is made once it is needed") {
  if (cores() < 2) return harness::skip("there is one core");
  const Machine machine;
  const auto device = gpushim::device();
  const int64_t before = threads();
  check_round_trip(device, 100);
  CHECK(staged(device) == kMebibyte);
  CHECK(threads() == before);
  for (const uint64_t count : {33 * kMebibyte + 3, 4 * kMebibyte, kMebibyte - 1}) check_round_trip(device, count);
  CHECK(staged(device) == 33 * kMebibyte);
  CHECK(machine.count("cuda cuMemHostAlloc") == 2);
  CHECK(threads() > before);
  CHECK(threads() - before < cores());
  device.trim();
  CHECK(staged(device) == 0);
  CHECK(machine.count("cuda cuMemFreeHost") == 2);
}

TEST_CASE("a series of large copies does not keep the pool's threads from the host device") {
  if (cores() < 2) return harness::skip("there is one core");
  const Machine machine;
  gpushim::set("threads", "1");
  const auto host = gpushim::device("host");
  const auto on_host = host.allocate<char>(kMebibyte);
  const std::vector<char> bytes(128 * kMebibyte, 7);
  const auto on_card = gpushim::device("cuda").allocate<char>(bytes.size());
  on_host.fill(1);
  host.queue().wait();
  on_card.upload(bytes);

  std::atomic<bool> is_queued = false;
  const std::jthread waiter([&] {
    while (!is_queued) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(host.queue().wait_for(std::chrono::seconds(10)));
    machine.hold_work(false);
  });
  on_card.upload(bytes);
  on_host.fill(2);
  machine.hold_work(true);  // so that the next copy stands for the rest of an endless series
  is_queued = true;
  on_card.write(0, bytes.data(), kMebibyte);
}

TEST_CASE("a run of small writes is waited for once, and the caller's memory is free at once") {
  const Machine machine;
  const auto device = gpushim::device();
  const auto buffer = device.allocate<int>(100);
  const auto other = device.new_queue();
  std::vector<int> expected(100);
  machine.hold_work(true);
  int value = 0;
  for (int index = 0; index < 100; ++index) {
    value = 7 * index;
    expected[index] = value;
    buffer.write(sizeof value * index, &value, sizeof value);
  }
  machine.hold_work(false);
  CHECK(machine.count("cuda cuStreamSynchronize") == 0);
  other.wait();
  CHECK(machine.count("cuda cuStreamSynchronize") == 1);
  CHECK(buffer.download() == expected);
}

TEST_CASE("pending writes that fill the staging buffer many times all arrive, with no wait for the whole queue") {
  const Machine machine;
  constexpr size_t kCount = 170'001, kWrites = 6;
  const auto buffer = gpushim::device().allocate<uint32_t>(kCount * kWrites);
  std::vector<uint32_t> values(kCount * kWrites);
  std::iota(values.begin(), values.end(), 1);
  machine.hold_work(true);  // so that a write that reused the buffer too soon would overwrite an earlier one's data
  const std::jthread timer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    machine.hold_work(false);
  });
  for (size_t first = 0; first < values.size(); first += kCount) buffer.write(4 * first, &values[first], 4 * kCount);
  CHECK(machine.count("cuda cuStreamSynchronize") == 0);
  CHECK((buffer.download() == values));
}

TEST_CASE("a pending write holds up neither a poll nor the release of other memory") {
  const Machine machine;
  const auto device = gpushim::device();
  auto written = device.allocate<int>(1), other = device.allocate<int>(1);
  const auto queue = device.new_queue();
  machine.hold_work(true);
  written.upload({1});
  CHECK(queue.wait_for({}));
  other = {};
  CHECK(machine.count("cuda cuStreamSynchronize") == 0);
  machine.hold_work(false);
}

TEST_CASE("a pending write that fails is reported even after its buffer is released") {
  const Machine machine;
  const auto device = gpushim::device();
  auto buffer = device.upload<int>({1});
  set_variable("FAKE_CUDA_SYNCHRONIZE", "2");
  buffer = {};
  set_variable("FAKE_CUDA_SYNCHRONIZE", "0");
  CHECK(failure_of([&] { device.queue().wait(); }).status == "out_of_memory");
  CHECK(failure_of([&] { device.queue().wait(); }).status == "ok");
}

TEST_CASE("a pending write that fails is reported by the write that waits for its half of the staging buffer") {
  const Machine machine;
  const std::vector<char> half(kMebibyte / 2, 7);
  const auto buffer = gpushim::device().allocate<char>(half.size());
  buffer.upload(half);
  buffer.upload(half);
  set_variable("FAKE_CUDA_EVENT_WAIT", "2");
  CHECK(failure_of([&] { buffer.upload(half); }).status == "out_of_memory");
  set_variable("FAKE_CUDA_EVENT_WAIT", "0");
  buffer.upload(half);
  CHECK((buffer.download() == half));
}

TEST_CASE("a write to memory that another queue uses, and a copy between devices, have arrived on return") {
  const Machine machine("cuda", 2);
  const auto device = gpushim::device("cuda:0");
  const auto buffer = device.allocate<int>(1), far = gpushim::device("cuda:1").allocate<int>(1);
  const auto queue = device.new_queue();
  buffer.fill(0, queue);
  buffer.upload({1});
  CHECK(machine.count("cuda cuStreamSynchronize") == 1);
  far.copy_from(buffer);
  CHECK(machine.count("cuda cuStreamSynchronize") == 3);  // the read's, and the write's
}

TEST_CASE("a write has arrived before anyone else can see the memory") {
  const Machine machine;
  const auto buffer = gpushim::device().upload<int>({1});
  buffer.native();
  CHECK(machine.count("cuda cuStreamSynchronize") == 1);
  buffer.upload({2});
  CHECK(machine.count("cuda cuStreamSynchronize") == 2);
}

TEST_CASE("memory that is pinned already is copied as it is") {
  const Machine machine;
  set_variable("FAKE_CUDA_MEMORY", std::to_string(300 * kMebibyte));
  const auto device = gpushim::device();
  const auto pinned = device.pinned<char>(130 * kMebibyte);
  device.allocate<char>(130 * kMebibyte).write(0, pinned.data(), pinned.size());
  CHECK(machine.count("cuda cuMemcpyHtoDAsync_v2") == 1);
}

TEST_CASE("copies and packed calls work where nothing can be pinned") {
  const Machine machine("cuda_required_only");
  const auto device = gpushim::device();
  for (const uint64_t count : {int64_t{10'000}, 33 * kMebibyte}) check_round_trip(device, count);
  Floats y{10, 20, 30};
  call_saxpy({1, 2, 3}, y);
  CHECK(y == kSaxpyResult);
  CHECK(staged(device) == 0);
}

TEST_CASE("a small packed call allocates and copies nothing on the device") {
  const Machine machine;
  Floats y{10, 20, 30};
  call_saxpy({1, 2, 3}, y);
  CHECK(y == kSaxpyResult);
  CHECK(machine.count("cuda cuMemAlloc_v2") + machine.count("cuda cuMemcpyHtoDAsync_v2") == 0);
}

TEST_CASE("an object of a few mebibytes that goes both ways is pinned for its copies") {
  const Machine machine;
  Floats y(kMebibyte, 10);
  call_saxpy(Floats(y.size(), 1), y);
  CHECK((y == Floats(y.size(), 12)));
  CHECK(machine.count("cuda cuMemHostRegister_v2") == 1);
  CHECK(machine.count("cuda cuMemHostUnregister") == 1);
  CHECK(machine.count("cuda cuMemcpyDtoHAsync_v2") == 1);
}

TEST_CASE("once there is a ring, an object is pinned only if there are too few cores to pipeline its copies") {
  if (cores() < 2) return harness::skip("there is one core");
  const Machine machine;
  check_round_trip(gpushim::device(), 16 * kMebibyte);
  const Notes notes = routes_of_saxpy(kMebibyte);
  const bool is_pinned = cores() < 4;
  CHECK(machine.count("cuda cuMemHostRegister_v2") == int(is_pinned));
  CHECK(notes.back() == (is_pinned ? "read route=driver size=4194304" : "read route=pipelined size=4194304"));
}

TEST_CASE("a packed call pins an object for which the device has no room") {
  const Machine machine;
  set_variable("FAKE_CUDA_MEMORY", std::to_string(8 * kMebibyte));
  Floats y(1'500'000, 10);
  call_saxpy(Floats(y.size(), 1), y);
  CHECK((y == Floats(y.size(), 12)));
  CHECK(machine.count("cuda cuMemHostRegister_v2") + machine.count("cuda cuMemHostUnregister") == 2);
}

}  // namespace
}  // namespace drivers
