// Times the same OpenCL C on two devices, A and B, and checks that their results agree.
// Run it from the repository's root: kernels SELECTOR_A SELECTOR_B [NAME...]
#include <cstdio>
#include <set>

#include "bench/kernels/workloads.hpp"

namespace bench {
namespace {

constexpr int kRounds = 7;
constexpr double kBatchMilliseconds = 15;     // a thousand times what a wait costs
constexpr std::string_view kPrime = "prime";  // the NAME that selects measure_prime()
constexpr std::string_view kSmall = "small";  // and the one for measure_small()

// A job on one device, with one launch range. Two of these are timed against each other.
struct TimedCase {
  const Job& job;
  size_t device_index;
  gpushim::Range range;
  gpushim::Queue queue;
  bool waits_for_each = false;

  double milliseconds_each(int launches) const {
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < launches; ++done) {
      job.launch(device_index, range);
      if (waits_for_each) queue.wait();
    }
    queue.wait();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / launches;
  }

  // The number of launches that take kBatchMilliseconds. A driver may compile the kernel again for each new work-group
  // size, so the time of the first launch is dropped.
  int batch_size() const {
    milliseconds_each(1);
    return int(std::ceil(kBatchMilliseconds / milliseconds_each(1)));
  }
};

// Returns the median milliseconds of a launch for each case. The two take turns to go first.
std::array<double, 2> median_times(const std::array<TimedCase, 2>& cases) {
  const std::array launches{cases[0].batch_size(), cases[1].batch_size()};
  std::array<std::array<double, kRounds>, 2> times{};
  for (int round = 0; round < kRounds; ++round) {
    for (const int which : {round % 2, 1 - round % 2}) {
      times[which][round] = cases[which].milliseconds_each(launches[which]);
    }
  }
  for (auto& series : times) std::sort(series.begin(), series.end());
  return {times[0][kRounds / 2], times[1][kRounds / 2]};
}

void print_row(std::string_view name, const std::array<double, 2>& times, double ratio) {
  std::printf("  %-22s %10.4f %10.4f %7.3f\n", std::string(name).c_str(), times[0], times[1], ratio);
  std::fflush(stdout);
}

struct Result {
  const Workload* workload;
  double ratio;
};

Result measure(const DevicePair& pair, const Workload& workload) {
  const Job job = workload.prepare(pair);
  for (size_t device_index = 0; device_index < 2; ++device_index) job.launch(device_index, job.range);
  job.compare();
  const auto times =
      median_times({{{job, 0, job.range, pair.devices[0].queue()}, {job, 1, job.range, pair.devices[1].queue()}}});
  print_row(workload.name, times, times[0] / times[1]);
  return {&workload, times[0] / times[1]};
}

// Prints the mean and the worst ratio of the workloads whose `has_barriers` is in the set.
void summarise(const char* title, std::vector<Result> results, const std::set<bool>& barriers) {
  std::erase_if(results, [&](const Result& result) { return !barriers.contains(result.workload->has_barriers); });
  if (results.empty()) return;
  double log_sum = 0;
  for (const Result& result : results) log_sum += std::log(result.ratio);
  const Result& worst = *std::ranges::max_element(results, {}, &Result::ratio);
  std::printf("  %-17s %2zu kernels, geometric mean %.3f, worst %.3f (%s)\n", title, results.size(),
              std::exp(log_sum / double(results.size())), worst.ratio, std::string(worst.workload->name).c_str());
}

bool is_prime(uint64_t number) {
  for (uint64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

uint64_t prime_below(uint64_t number) {
  uint64_t candidate = number - 1;
  while (!is_prime(candidate)) --candidate;
  return candidate;
}

// A prime global size has no good work-group size. This compares its time for each work-item with that of the job's own
// size, a power of two. Both run on the same buffers, so rows start at the same addresses.
void measure_prime(const DevicePair& pair, const Job& job) {
  gpushim_range prime = *job.range.get();
  std::string name;
  double work_fraction = 1;
  for (size_t axis = 0; axis < prime.dimensions; ++axis) {
    prime.global[axis] = prime_below(prime.global[axis]);
    work_fraction *= double(prime.global[axis]) / double(job.range.get()->global[axis]);
    name += (axis == 0 ? "" : " x ") + std::to_string(prime.global[axis]);
  }
  const auto queue = pair.devices[0].queue();
  const auto times = median_times({{{job, 0, gpushim::Range(prime), queue}, {job, 0, job.range, queue}}});
  print_row(name, times, times[0] / work_fraction / times[1]);
}

// In a small launch, what counts is how the threads start, share the work and stop, and whether each finds its part of
// the data still in its own cache.
void measure_small(const DevicePair& pair) {
  std::printf("saxpy on fewer work-items, queued back to back or with a wait after each launch\n");
  const Job job = saxpy(pair);
  for (const bool waits : {false, true}) {
    for (const uint64_t items : {1 << 10, 1 << 14, 1 << 16, 1 << 17, 1 << 18, 1 << 20}) {
      const auto times = median_times(
          {{{job, 0, {items}, pair.devices[0].queue(), waits}, {job, 1, {items}, pair.devices[1].queue(), waits}}});
      print_row(std::to_string(items) + (waits ? ", waiting" : ", queued"), times, times[0] / times[1]);
    }
  }
}

void require_known_names(const std::set<std::string_view>& names) {
  std::string known = std::string(kPrime).append(", ").append(kSmall);
  std::set<std::string_view> unknown = names;
  unknown.erase(kPrime);
  unknown.erase(kSmall);
  for (const Workload& workload : workloads()) {
    known.append(", ").append(workload.name);
    unknown.erase(workload.name);
  }
  if (!unknown.empty()) throw std::runtime_error(std::string(*unknown.begin()) + " is not one of " + known);
}

// Runs the named workloads, or all if there are no names. Returns whether each ran and gave the same result on both.
bool run(const DevicePair& pair, const std::set<std::string_view>& names) {
  require_known_names(names);
  const auto wanted = [&](std::string_view name) { return names.empty() || names.contains(name); };

  for (const char letter : {'A', 'B'}) {
    const auto& device = pair.devices[letter - 'A'];
    std::printf("%c: %s, %s\n", letter, device.id().c_str(), device.name().c_str());
  }
  std::printf("  %-22s %10s %10s %7s\n", "", "A, ms", "B, ms", "A/B");
  std::vector<Result> results;
  bool agreed = true;
  for (const Workload& workload : workloads()) {
    try {
      if (wanted(workload.name)) results.push_back(measure(pair, workload));
    } catch (const std::exception& error) {
      std::printf("  %-22s FAILED: %s\n", std::string(workload.name).c_str(), error.what());
      agreed = false;
    }
  }
  summarise("all:", results, {false, true});
  summarise("without barriers:", results, {false});
  summarise("with barriers:", results, {true});

  if (wanted(kSmall)) measure_small(pair);
  if (wanted(kPrime)) {
    std::printf(
        "A alone, a prime global size against the power of two above it; the ratio is for one work-item\n  %-22s %10s "
        "%10s %7s\n",
        "", "prime, ms", "2^n, ms", "ratio");
    for (const auto prepare : {saxpy, stencil}) measure_prime(pair, prepare(pair));
  }
  return agreed;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::fprintf(stderr, "usage: kernels SELECTOR_A SELECTOR_B [NAME...]\n");
    return 2;
  }
  return bench::run({{gpushim::device(argv[1]), gpushim::device(argv[2])}}, {argv + 3, argv + argc}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernels: %s\n", error.what());
  return 1;
}
