// The rows that move host memory: uploads, downloads and the packed call.
#include <algorithm>
#include <atomic>

#include "bench/overhead/rows/row.hpp"
#include "support/os/machine.hpp"

namespace gpushim::bench {
namespace {

// Host memory that is filled with a test pattern: each word follows from its index and a seed.
class PatternMemory {
 public:
  PatternMemory(void* address, uint64_t size) : data(static_cast<uint32_t*>(address)), count(size / sizeof *data) {}

  void fill(uint32_t seed) const {
    in_parts([&](uint64_t first, uint64_t end) {
      uint32_t* words = data;
      for (uint64_t index = first; index < end; ++index) words[index] = word_at(index, seed);
    });
  }

  void verify(SideId side, uint32_t seed) const {
    std::atomic<int64_t> wrong = 0;
    in_parts([&](uint64_t first, uint64_t end) {
      int64_t in_part = 0;
      for (uint64_t index = first; index < end; ++index) in_part += data[index] != word_at(index, seed) ? 1 : 0;
      wrong += in_part;
    });
    expect(side, "the number of words that differ", wrong, 0);
  }

  uint32_t* const data;
  const uint64_t count;

 private:
  static uint32_t word_at(uint64_t index, uint32_t seed) { return uint32_t(index) * 2654435761U + seed; }

  // Large memory is split among threads, to save time. Memory that could fit in a cache stays on this thread, which is
  // the one that will copy it.
  void in_parts(const std::function<void(uint64_t first, uint64_t end)>& work) const {
    if (count * sizeof *data < 64 * kMiB) {
      work(0, count);
      return;
    }
    const auto parts = std::min<uint64_t>(shim::machine::usable_cores(), 16);
    run_on_threads(int(parts), [&](int part) { work(count * part / parts, count * (part + 1) / parts); });
  }
};

// The largest sizes have no warm-up round, to save time. Their median drops a slow first round anyway.
Rounds rounds_for(uint64_t size, bool quick) {
  if (quick) return {.count = 3};
  if (size >= kGiB) return {.count = 3, .warm_up = false};
  return {.count = size >= 64 * kMiB ? 7 : 21};
}

// Small work is repeated within one timing, until it has moved 8 MiB or has run `max` times.
int repeats(uint64_t size, int max) { return int(std::clamp<uint64_t>(8 * kMiB / size, 1, max)); }

// Sizes grow by 4, but by 2 from `fine_from` up to 16 MiB, where gpushim changes from one route to another.
uint64_t next_size(uint64_t size, uint64_t fine_from) {
  return size >= fine_from && size < 16 * kMiB ? size * 2 : size * 4;
}

double target_for(uint64_t size) { return size >= 8 * kMiB ? 1.5 : 0.97; }

// An upload and then a download, which checks the upload. One measurement serves both rows.
class RoundTrip {
 public:
  RoundTrip(uint64_t size, bool raw_is_pinned, bool quick)
      : size_(size), raw_is_pinned_(raw_is_pinned), quick_(quick) {}

  Measurement measurement(TestDevice& device, bool up) {
    if (up_[kLibrary].empty()) measure(device);
    Measurement measurement{up ? up_ : down_, "us", Metric::speed, raw_is_pinned_ ? 0.75 : target_for(size_)};
    if (raw_is_pinned_) measurement.note = size_name(size_) + "; only raw's memory is pinned";
    // Small copies are reported as latency, and large ones as bandwidth.
    if (size_ < kMiB) return measurement;
    measurement.unit = "GB/s";
    measurement.is_rate = true;
    for (auto& figures : measurement.samples) {
      for (double& figure : figures) figure = double(size_) / figure / 1000;
    }
    return measurement;
  }

 private:
  void measure(TestDevice& device) {
    require_memory(device, size_, 2);
    const shim::machine::Pages pages(size_);
    const std::shared_ptr<void> pinned = raw_is_pinned_ ? device.raw->allocate_pinned(size_) : nullptr;
    const std::array host{PatternMemory(pinned ? pinned.get() : pages.data(), size_),
                          PatternMemory(pages.data(), size_)};
    const std::array buffers{device.raw->new_buffer(size_), device.library->new_buffer(size_)};
    const int times = repeats(size_, quick_ ? 2 : 100);
    uint32_t seed = 0;
    Samples down;
    Samples up = alternate_sides(rounds_for(size_, quick_), [&](SideId side) {
      ++seed;
      host[side].fill(seed);
      const double time = microseconds([&] { buffers[side]->write(host[side].data, times); });
      host[side].fill(~seed);  // so that a download that does nothing is caught
      down[side].push_back(microseconds([&] { buffers[side]->read(host[side].data, times); }) / times);
      host[side].verify(side, seed);
      return time / times;
    });
    // `down` also has the warm-up round's figure, which alternate_sides() has dropped from `up`.
    for (const SideId side : {kRaw, kLibrary})
      down_[side].assign(down[side].end() - int(up[side].size()), down[side].end());
    up_ = std::move(up);
  }

  uint64_t size_;
  bool raw_is_pinned_, quick_;
  Samples up_, down_;
};

Measurement measure_packed_call(TestDevice& device, uint64_t size, double target, bool quick) {
  require_memory(device, size, 1);
  const shim::machine::Pages pages(size);
  const PatternMemory words(pages.data(), size);
  const int times = repeats(size * 4, quick ? 2 : 10);
  Rounds rounds = rounds_for(size * 4, quick);
  rounds.with_raw = device.raw->has_driver();
  uint32_t seed = 0;
  words.fill(seed);
  const auto sample = [&](SideId side) {
    uint32_t first = 0;
    const double time = microseconds([&] { first = device.side(side).call(words.data, words.count, times); });
    seed += times;  // each call adds 1 to every word, which gives the pattern of the next seed
    expect(side, "the returned value", first, seed);
    words.verify(side, seed);
    return time / times;
  };
  return {alternate_sides(rounds, sample), "us", Metric::speed, target};
}

}  // namespace

void add_transfer_rows(std::vector<Row>& rows, bool quick) {
  const auto add_copies = [&](const std::string& name, uint64_t size, bool raw_is_pinned) {
    const auto trip = std::make_shared<RoundTrip>(size, raw_is_pinned, quick);
    for (const bool up : {true, false}) {
      rows.push_back(
          {"copy." + name + (up ? ".up" : ".down"), [=](TestDevice& device) { return trip->measurement(device, up); }});
    }
  };
  const uint64_t max_copy = quick ? 4 * kMiB : 4 * kGiB;
  for (uint64_t size = 4; size <= max_copy; size = next_size(size, 16 * kKiB)) add_copies(size_name(size), size, false);
  add_copies("pinned", quick ? 4 * kMiB : 256 * kMiB, true);

  const auto add_call = [&](const std::string& name, uint64_t size, double target) {
    rows.push_back(
        {"call." + name, [=](TestDevice& device) { return measure_packed_call(device, size, target, quick); }});
  };
  add_call("small", 64, 10);
  const uint64_t max_call = quick ? 4 * kMiB : kGiB;
  for (uint64_t size = 4 * kKiB; size <= max_call; size = next_size(size, 256 * kKiB)) {
    add_call(size_name(size), size, target_for(size));
  }
}

}  // namespace gpushim::bench
