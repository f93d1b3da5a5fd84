// What the pool hands out again, and when it gives memory back.
#include <atomic>
#include <thread>

#include "tests/drivers/machine.hpp"

namespace drivers {
namespace {

int64_t pooled(const gpushim::Device& device) { return device.property<int64_t>("pool_memory"); }

TEST_CASE("released memory serves the next buffer of about its size") {
  const Machine machine;
  const auto device = gpushim::device();
  for (const int size : {8000, 8000, 7200}) device.allocate<char>(size);
  CHECK(machine.count("cuda cuMemAlloc_v2") == 1);
  for (const int size : {8001, 7000}) device.allocate<char>(size);
  CHECK(machine.count("cuda cuMemAlloc_v2") == 3);
  CHECK(pooled(device) == 8000 + 8001 + 7000);
  CHECK(device.property<int64_t>("free_memory") == device.property<int64_t>("memory"));
  device.trim();
  CHECK(pooled(device) == 0);
  CHECK(machine.allocated() == 0);
}

TEST_CASE("memory is not handed out again while any queue may use it") {
  const Machine machine;
  const auto device = gpushim::device();
  const auto first = device.new_queue(), second = device.new_queue();
  for (int round = 1; round <= 100; ++round) {
    machine.hold_work(true);
    const auto buffer = device.allocate<char>(64);
    buffer.fill(1, round % 2 == 0 ? first : second);
    REQUIRE(machine.count("cuda cuMemAlloc_v2") == round);
  }
  CHECK(pooled(device) == 0);
  CHECK(machine.count("cuda cuEventRecord") <= 8);
  machine.hold_work(false);
  first.wait();
  second.wait();
  CHECK(pooled(device) == 100 * 64);
}

TEST_CASE("released buffers share an event until they come to a sixteenth of the pool's limit") {
  const Machine machine;
  gpushim::set("pool_limit", "512M");
  const auto device = gpushim::device();
  machine.hold_work(true);
  for (int released = 1; released <= 4; ++released) {
    device.allocate<char>(16 * kMebibyte).fill(1);
    CHECK(machine.count("cuda cuEventRecord") == released / 2);
  }
  machine.hold_work(false);
}

TEST_CASE("an allocation waits for released memory if the two would not fit in the pool together") {
  const Machine machine;
  gpushim::set("pool_limit", "40M");
  const auto device = gpushim::device();
  machine.hold_work(true);
  for (int round = 0; round < 2; ++round) device.allocate<char>(16 * kMebibyte).fill(1);
  // Without a wait, an allocation asks once whether the oldest work has finished, and its release asks again.
  const auto queries_to_allocate = [&](int64_t size) {
    const int before = machine.count("cuda cuEventQuery");
    device.allocate<char>(size);
    return machine.count("cuda cuEventQuery") - before;
  };
  CHECK(queries_to_allocate(8 * kMebibyte) <= 2);
  CHECK(queries_to_allocate(9 * kMebibyte) > 2);
  machine.hold_work(false);
}

TEST_CASE("work that does not end holds back one allocation and not each") {
  const Machine machine;
  gpushim::set("pool_limit", "20M");
  const auto device = gpushim::device();
  machine.hold_work(true);
  for (int round = 0; round < 2; ++round) device.allocate<char>(16 * kMebibyte).fill(1);
  device.allocate<char>(1);
  device.allocate<char>(100);
  const int asked = machine.count("cuda cuEventQuery");
  std::vector<gpushim::Buffer> kept(10);
  for (auto& buffer : kept) buffer = device.allocate<char>(1000);
  CHECK(machine.count("cuda cuEventQuery") - asked <= 30);
  machine.hold_work(false);
}

TEST_CASE("a queue that is released when no event can be had is waited for") {
  const Machine machine;
  const auto device = gpushim::device();
  const auto buffer = device.allocate<char>(64);
  auto queue = device.new_queue();
  machine.hold_work(true);
  buffer.fill(1, queue);
  set_variable("FAKE_CUDA_EVENT", "2");
  std::atomic<bool> let_go = false;
  const std::jthread timer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    let_go = true;
    machine.hold_work(false);
  });
  queue = {};
  CHECK(let_go);
}

TEST_CASE("memory that outlives its queue is freed though other queues are made meanwhile") {
  const Machine machine;
  const auto device = gpushim::device();
  for (int task = 0; task < 3; ++task) {
    const auto queue = device.new_queue();
    machine.hold_work(true);
    device.allocate<char>(16 * kMebibyte).fill(1, queue);  // large enough to get an event as it is released
    machine.hold_work(false);
  }
  device.trim();
  CHECK(machine.allocated() == 0);
}

TEST_CASE("a poll frees memory whose queue was released and has finished") {
  const Machine machine;
  gpushim::set("pool_limit", "off");
  const auto device = gpushim::device();
  const auto polled = device.queue();
  machine.hold_work(true);
  device.allocate<char>(64).fill(1, device.new_queue());
  CHECK(polled.wait_for({}));
  CHECK(machine.allocated() == 64);
  machine.hold_work(false);
  CHECK(polled.wait_for({}));
  CHECK(machine.allocated() == 0);
}

TEST_CASE("a loop that never waits uses the same few blocks") {
  const Machine machine;
  const auto device = gpushim::device();
  for (int round = 0; round < 2000; ++round) device.allocate<char>(64).fill(1);
  CHECK(machine.count("cuda cuMemAlloc_v2") <= 33);
}

TEST_CASE("the pool frees its oldest blocks to stay within its limit") {
  const Machine machine;
  gpushim::set("pool_limit", "5M");
  const auto device = gpushim::device();
  for (const int size : {1, 2, 3, 6}) device.allocate<char>(size * kMebibyte);
  CHECK(machine.allocated() == 5 * kMebibyte);
  CHECK(device.property<int64_t>("pool_limit") == 5 * kMebibyte);
  CHECK(failure_of([] { gpushim::set("pool_limit", "1M"); }).status == "too_late");
}

TEST_CASE("a pool that is off keeps nothing and a wrong limit is refused until it is corrected") {
  const Machine machine;
  set_variable("GPUSHIM_POOL_LIMIT", "lots");
  const auto device = gpushim::device();
  CHECK_MENTIONS(failure_of([&] { device.allocate<char>(1); }).message, "GPUSHIM_POOL_LIMIT is \"lots\"");
  gpushim::set("pool_limit", "off");
  device.allocate<char>(1);
  CHECK(machine.allocated() == 0);
}

TEST_CASE("every pool is trimmed before a collector is called") {
  const Machine machine("cuda", 2);
  set_variable("FAKE_CUDA_MEMORY", std::to_string(8 * kMebibyte));
  gpushim::set("pool_limit", "8M");
  int collections = 0;
  gpushim::check(
      gpushim_collector_add([](void* user, gpushim_device*, uint64_t) { ++*static_cast<int*>(user); }, &collections));
  for (const char* id : {"cuda:0", "cuda:1"}) gpushim::device(id).allocate<char>(4 * kMebibyte);
  const auto large = gpushim::device("cuda:0").allocate<char>(7 * kMebibyte);
  CHECK(collections == 0);
  CHECK(machine.allocated(0) == 7 * kMebibyte);
  CHECK(machine.allocated(1) == 0);
}

TEST_CASE("memory whose native handle was given out goes back to the driver") {
  const Machine machine;
  gpushim::device().allocate<char>(64).native();
  CHECK(machine.allocated() == 0);
}

}  // namespace
}  // namespace drivers
