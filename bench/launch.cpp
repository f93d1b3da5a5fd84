// Times gpushim's checked launch beside the raw driver's. From the repository's root: launch [SELECTOR]
#include <cstdio>

#include "bench/side.hpp"

namespace bench {
namespace {

constexpr int kRounds = 101;

class Shim final : public Side {
 public:
  Shim(gpushim::Kernel kernel, gpushim::Array<int> factor, gpushim::Array<int> total)
      : kernel_(std::move(kernel)), factor_(std::move(factor)), total_(std::move(total)) {}

  void launch(int times) override {
    const auto range = gpushim::Range{kItems}.local({kItems});
    for (int done = 0; done < times; ++done) kernel_.launch(range, kStep, factor_, total_);
  }

  void wait() override { queue_.wait(); }

 private:
  gpushim::Kernel kernel_;
  gpushim::Array<int> factor_, total_;
  gpushim::Queue queue_ = kernel_.device().queue();
};

struct Row {
  const char* name;
  int launches;
  void (*timed)(Side& side, int launches);
};

// A long run can hide the host's share behind the device's pace, so the second row times the calls alone, in batches
// too short to fill the driver's queue.
constexpr std::array<Row, 3> kRows{{
    {"queued, to the end", 2000,
     [](Side& side, int launches) {
       side.launch(launches);
       side.wait();
     }},
    {"queued, the calls alone", 200, [](Side& side, int launches) { side.launch(launches); }},
    {"launch and wait", 200,
     [](Side& side, int launches) {
       for (int done = 0; done < launches; ++done) {
         side.launch(1);
         side.wait();
       }
     }},
}};

double microseconds_each(const Row& row, Side& side) {
  side.enter();
  const auto start = std::chrono::steady_clock::now();
  row.timed(side, row.launches);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  side.wait();
  side.leave();
  return time.count() / row.launches;
}

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values[size_t(share * double(values.size() - 1))];
}

void measure(const gpushim::Device& device) {
  const bool cuda = device.backend() == "cuda";
  const auto kernel = device.load_file(cuda ? "bench/count.ptx" : "bench/count.cl").kernel("count");
  const auto factor = device.upload<int>({1}), total = device.upload<int>({0});
  Shim shim(kernel, factor, total);
  const auto raw = (cuda ? raw_cuda : raw_opencl)(kernel, factor, total);

  std::printf("%s, %s\n  %-24s %8s %11s %7s  %s\n", device.id().c_str(), device.name().c_str(), "", "raw, us",
              "gpushim, us", "ratio", "quartiles of the ratio");
  int launched = 0;
  for (const Row& row : kRows) {
    std::vector<double> raws, shims, ratios;
    for (int round = -2; round < kRounds; ++round, launched += 2 * row.launches) {
      // Each side goes first in every other round. The first two only warm up.
      const bool raw_first = round % 2 == 0;
      const double first = microseconds_each(row, raw_first ? *raw : shim);
      const double second = microseconds_each(row, raw_first ? shim : *raw);
      if (round < 0) continue;
      raws.push_back(raw_first ? first : second);
      shims.push_back(raw_first ? second : first);
      ratios.push_back(shims.back() / raws.back());
    }
    std::printf("  %-24s %8.3f %11.3f %7.3f  %.3f to %.3f\n", row.name, quantile(raws, 0.5), quantile(shims, 0.5),
                quantile(ratios, 0.5), quantile(ratios, 0.25), quantile(ratios, 0.75));
  }
  if (total.download().front() != launched * kStep) throw std::runtime_error("not every launch ran");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const char* selector = argc > 1 ? argv[1] : "";
  gpushim::device(selector);  // says why if there is none
  for (const auto& device : gpushim::devices(selector)) bench::measure(device);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "launch: %s\n", error.what());
  return 1;
}
