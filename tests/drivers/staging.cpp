// When copies and packed calls go through pinned memory.
#include <sched.h>

#include <iterator>
#include <numeric>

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
  values.insert(values.begin(), 7), values.push_back(7);
  CHECK((buffer.download() == values));
}

void call_saxpy(const Floats& x, Floats& y) {
  using namespace conformance;
  call(gpushim::load_file(kCardPtx).kernel("saxpy"), {x.size()}, SaxpyParameters{2},
       {on_host(8, GPUSHIM_READ, x), on_host(16, kReadWrite, y)});
}

TEST_CASE("large copies go through a ring of pinned memory that is made once it is needed") {
  if (cores() < 2) return harness::skip("there is one core");
  const Machine machine;
  const auto device = gpushim::device();
  const int64_t before = threads();
  check_round_trip(device, 100);
  CHECK(staged(device) == 0);
  CHECK(threads() == before);
  for (const uint64_t count : {33 * kMebibyte + 3, 4 * kMebibyte, kMebibyte - 1}) check_round_trip(device, count);
  CHECK(staged(device) == 32 * kMebibyte);
  CHECK(machine.count("cuda cuMemHostAlloc") == 1);
  CHECK(threads() > before);
  CHECK(threads() - before < cores());
  device.trim();
  CHECK(staged(device) == 0);
  CHECK(machine.count("cuda cuMemFreeHost") == 1);
}

TEST_CASE("a run of small writes is waited for once, and the caller's memory is free at once") {
  const Machine machine;
  const auto device = gpushim::device();
  const auto buffer = device.allocate<int>(100);
  const auto other = device.new_queue();
  std::vector<int> expected(100);
  machine.hold_work(true);
  for (int index = 0, value = 0; index < 100; ++index)
    buffer.write(sizeof value * index, &(value = expected[index] = 7 * index), sizeof value);
  machine.hold_work(false);
  CHECK(machine.count("cuda cuStreamSynchronize") == 0);
  other.wait();
  CHECK(machine.count("cuda cuStreamSynchronize") == 1);
  CHECK(buffer.download() == expected);
}

TEST_CASE("a write on its way holds up neither a poll nor the release of other memory") {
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

TEST_CASE("a write that fails on its way is reported even after its buffer is released") {
  const Machine machine;
  const auto device = gpushim::device();
  auto buffer = device.upload<int>({1});
  set_variable("FAKE_CUDA_SYNCHRONIZE", "2");
  buffer = {};
  set_variable("FAKE_CUDA_SYNCHRONIZE", "0");
  CHECK(failure_of([&] { device.queue().wait(); }).status == "out_of_memory");
  CHECK(failure_of([&] { device.queue().wait(); }).status == "ok");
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
