// Copies and packed calls at each size where their transfer route changes, and the reuse of released memory.
#include <atomic>
#include <thread>

#include "checks.hpp"
#include "device_under_test.hpp"
#include "packed.hpp"

namespace conformance {
namespace {

constexpr uint64_t kKiB = 1 << 10, kMiB = 1 << 20;

// Writes and reads at odd addresses. True if the bytes come back the same, and their neighbours are untouched.
bool round_trip_is_exact(uint64_t size, const gpushim::Queue& queue = {}) {
  const Bytes sent = noise(size + 1, uint32_t(size));
  const auto buffer = device().allocate<uint8_t>(size + 4);
  buffer.fill(9, queue);
  buffer.write(3, sent.data() + 1, size, queue);
  Bytes received(size + 4, 5);
  buffer.read(2, received.data() + 1, size + 2, queue);
  return std::equal(sent.begin() + 1, sent.end(), received.begin() + 2) && received[0] == 5 && received[1] == 9 &&
         received[size + 2] == 9 && received[size + 3] == 5;
}

TEST_SUITE("large") {
  TEST_CASE("writes and reads of every size are exact at odd addresses") {
    for (const uint64_t size :
         {70 * kMiB + 1, 32 * kMiB, 32 * kMiB - 2, 6 * kMiB + 77, 2 * kMiB, kMiB, kMiB - 2, kMiB - 3, 512 * kKiB,
          512 * kKiB - 2, 256 * kKiB + 1, 64 * kKiB, 16 * kKiB, 16 * kKiB - 3}) {
      CAPTURE(size);
      CHECK(round_trip_is_exact(size));
    }
    CHECK(device().property<int64_t>("staging_memory") <= 48 * kMiB);
  }

  TEST_CASE("a series of writes of mixed sizes is exact, with no wait between them") {
    const Bytes sent = noise(24 * kMiB, 3);
    const auto buffer = device().allocate<uint8_t>(sent.size());
    uint64_t done = 0;
    for (uint64_t step = 1; done < sent.size(); ++step) {
      const uint64_t size = std::min(step * 333'331 % (1300 * kKiB), sent.size() - done);
      buffer.write(done, &sent[done], size);
      done += size;
    }
    CHECK((buffer.download() == sent));
  }

  TEST_CASE("threads can write and read large buffers while the device is trimmed") {
    std::atomic<int> exact = 0;
    {
      std::vector<std::jthread> threads;
      for (const uint64_t size : {70 * kMiB, 20 * kMiB + 1, 300 * kKiB, 20 * kKiB}) {
        threads.emplace_back([&exact, size] {
          for (int round = 0; round < 3; ++round) {
            exact += int(round_trip_is_exact(size, device().new_queue()));
            device().trim();
          }
        });
      }
    }
    CHECK(exact == 12);
  }

  TEST_CASE("a packed call that is repeated on a few mebibytes gives the same each time") {
    const auto saxpy = portable_kernel("saxpy");
    const auto x = device().upload(std::vector<float>(kMiB, 1));
    std::vector<float> y(kMiB, 0);
    for (int round = 1; round <= 5; ++round) {
      call(saxpy, {kMiB}, SaxpyParameters{2}, {resident(8, x), on_host(16, kReadWrite, y)});
      CHECK(std::count(y.begin(), y.end(), float(2 * round)) == kMiB);
    }
  }

  TEST_CASE("a packed call gives the same at every size and alignment of its objects") {
    const auto saxpy = portable_kernel("saxpy");
    for (const uint64_t count : {kKiB, 8 * kKiB, 8 * kKiB + 1, 128 * kKiB, 200 * kKiB, 300 * kKiB, 9 * kMiB}) {
      for (const uint64_t misalignment : {0, 1}) {
        CAPTURE(count);
        CAPTURE(misalignment);
        std::vector<float> x(count + 1), y(count + 1, 1), expected = y;
        for (uint64_t i = misalignment; i < count + misalignment; ++i) {
          x[i] = float(i % 1001);
          expected[i] += 2 * x[i];
        }
        call(saxpy, {count}, SaxpyParameters{2},
             {on_host(8, GPUSHIM_READ, &x[misalignment], 4 * count),
              on_host(16, kReadWrite, &y[misalignment], 4 * count)});
        CHECK((y == expected));
      }
    }
  }
}

TEST_SUITE("opencl c") {
  TEST_CASE("a packed call's kernel may cast an object to its widest vectors") {
    const auto widen = device()
                           .load("kernel void widen(global float* x) { ((global float16*)x)[get_global_id(0)] *= 2; }")
                           .kernel("widen");
    for (uint64_t misalignment = 0; misalignment < 16; misalignment += 4) {
      std::vector<float> x(256 + 16, 1), expected = x;
      std::fill_n(&expected[misalignment], 256, 2);
      call(widen, {16}, uint64_t{0}, {on_host(0, kReadWrite, &x[misalignment], 4 * 256)});
      CHECK_SAME(x, expected);
    }
  }
}

TEST_SUITE("portable") {
  TEST_CASE("a write is seen at once by work on any queue") {
    const auto first = device().new_queue(), second = device().new_queue();
    const auto sent = device().allocate<uint8_t>(300 * kKiB), copied = device().allocate<uint8_t>(300 * kKiB);
    for (uint64_t size = 1; size <= sent.size(); size += size + 1) {
      Bytes bytes = noise(size, uint32_t(size));
      const Bytes expected = bytes;
      for (int round = 0; round < 5; ++round) sent.write(0, bytes.data(), size, first);
      std::fill(bytes.begin(), bytes.end(), 0);
      gpushim::check(gpushim_buffer_copy(second.get(), copied.get(), 0, sent.get(), 0, size));
      copied.read(0, bytes.data(), size, second);
      CHECK((bytes == expected));
    }
  }

  TEST_CASE("released memory is used again until the device is trimmed") {
    device().trim();
    device().allocate<uint8_t>(kKiB).fill(1);
    device().queue().wait();
    CHECK(device().property<int64_t>("pool_memory") == kKiB);
    CHECK_SAME(device().upload(Bytes(kKiB - 1, 3)).download(), Bytes(kKiB - 1, 3));
    CHECK(device().property<int64_t>("pool_memory") == kKiB);
    device().trim();
    CHECK(device().property<int64_t>("pool_memory") == 0);
  }
}

}  // namespace
}  // namespace conformance
