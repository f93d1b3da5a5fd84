// The rows that launch the `count` kernel.
#include "bench/overhead/allocation_counter.hpp"
#include "bench/overhead/rows/row.hpp"

namespace gpushim::bench {
namespace {

constexpr int kThreads = 8;

using Launchers = std::vector<std::unique_ptr<Launcher>>;

// Makes `launches` launches on each launcher, and returns the microseconds of the part that is measured.
using TimedRun = double (*)(Launchers& launchers, int launches);

struct LaunchRow {
  const char* id;
  TimedRun run;
  int rounds;
  int launches;  // on each queue, in each round
  int queues = 1;
  Metric metric = Metric::time;
  double target = 1.03;
};

// Each sample is the microseconds of one launch.
Measurement measure_launches(TestDevice& device, const LaunchRow& row) {
  std::array<Launchers, 2> launchers;
  std::array<int, 2> expected{};
  const auto sample = [&](SideId side) {
    while (int(launchers[side].size()) < row.queues) launchers[side].push_back(device.side(side).new_launcher());
    const double time = row.run(launchers[side], row.launches);
    expected[side] += row.launches;
    for (const auto& launcher : launchers[side]) {
      expect(side, "the count of launches", launcher->total(), expected[side]);
    }
    return time / (row.launches * row.queues);
  };
  return {alternate_sides({row.rounds, device.raw->has_driver()}, sample), "us", row.metric, row.target};
}

double launch_then_wait(Launchers& launchers, int launches) {
  return microseconds([&] {
    launchers[0]->launch(launches);
    launchers[0]->wait();
  });
}

// In a long run the driver's queue fills, and the device's pace then hides the cost on the host. So this is used for
// runs that are too short to fill it.
double launch_only(Launchers& launchers, int launches) {
  return microseconds([&] { launchers[0]->launch(launches); });
}

double wait_after_each(Launchers& launchers, int launches) {
  return microseconds([&] { launchers[0]->launch_and_wait(launches); });
}

double launch_from_threads(Launchers& launchers, int launches) {
  return run_on_threads(kThreads, [&](int thread) {
    launchers[thread]->launch(launches);
    launchers[thread]->wait();
  });
}

// The graph is recorded at the first replay, which is in the warm-up round.
double replay_graph(Launchers& launchers, int launches) {
  return microseconds([&] {
    launchers[0]->replay(launches / kLaunchesPerGraph);
    launchers[0]->wait();
  });
}

// A kernel this short takes longer or shorter with the addresses of its code and its buffers. So raw's graph launches
// gpushim's own kernel, on gpushim's own buffers.
Measurement measure_against_captured_graph(TestDevice& device, int rounds, int replays) {
  const std::unique_ptr<Launcher> library = device.library->new_launcher();
  const std::unique_ptr<Launcher> raw = device.raw->new_capturing_launcher(device.library->native_launch_of(*library));
  const int launches = replays * kLaunchesPerGraph;
  int expected = 0;
  const auto sample = [&](SideId side) {
    Launcher& launcher = side == kRaw ? *raw : *library;
    const double time = microseconds([&] {
      launcher.replay(replays);
      launcher.wait();
    });
    expected += launches;
    expect(side, "the count of launches", launcher.total(), expected);
    return time / launches;
  };
  return {alternate_sides({rounds}, sample), "us", Metric::time, 1.01};
}

// The nanoseconds that a launch takes on the host when the driver's launch functions do nothing.
Measurement measure_host_cost(TestDevice& device, int rounds, int launches) {
  const std::array launchers{device.raw->new_launcher(), device.library->new_launcher()};
  const auto sample = [&](SideId side) {
    double time = 0;
    const int stub_calls =
        device.raw->with_launches_stubbed([&] { time = microseconds([&] { launchers[side]->launch(launches); }); });
    expect(side, "the count of launches", stub_calls, launches);
    return 1000 * time / launches;
  };
  return {alternate_sides({rounds}, sample), "ns", Metric::figure, 80};
}

// The driver's launch functions are stubbed, because a driver that is written in C++ would use the same operator new.
Measurement count_heap_allocations(TestDevice& device, int launches) {
  const auto launcher = device.library->new_launcher();
  uint64_t allocations = 0;
  const auto work = [&] {
    const uint64_t before = heap_allocations();
    launcher->launch(launches);
    allocations = heap_allocations() - before;
  };
  // Valgrind and similar tools put in their own operator new, and the count would then be a false 0.
  const uint64_t before_test = heap_allocations();
  ::operator delete(::operator new(1));
  if (heap_allocations() == before_test)
    throw Skipped("a tool has replaced operator new, so allocations cannot be counted");

  launcher->launch_and_wait(1);  // the first launch may allocate
  if (device.raw->has_driver()) {
    expect(kLibrary, "the count of launches", device.raw->with_launches_stubbed(work), launches);
  } else {
    work();
    expect(kLibrary, "the count of launches", launcher->total(), 1 + launches);
  }
  return single_figure(double(allocations), "allocs", 0, "in " + std::to_string(launches) + " launches");
}

}  // namespace

void add_launch_rows(std::vector<Row>& rows, bool quick) {
  const auto add = [&](LaunchRow row) {
    if (quick) {
      row.rounds = 3;
      row.launches = kLaunchesPerGraph;
    }
    rows.push_back({row.id, [row](TestDevice& device) { return measure_launches(device, row); }});
  };
  add({.id = "launch.queued", .run = launch_then_wait, .rounds = 101, .launches = 2000});
  add({.id = "launch.calls", .run = launch_only, .rounds = 101, .launches = 200});
  add({.id = "launch.wait", .run = wait_after_each, .rounds = 101, .launches = 100});
  rows.push_back(
      {"launch.share", [=](TestDevice& device) { return measure_host_cost(device, quick ? 3 : 51, 10000); }});
  rows.push_back({"launch.heap", [](TestDevice& device) { return count_heap_allocations(device, 1000); }});
  add({.id = "launch.threads",
       .run = launch_from_threads,
       .rounds = 15,
       .launches = 1000,
       .queues = kThreads,
       .metric = Metric::speed,
       .target = 0.95});
  add({.id = "graph.replay",
       .run = replay_graph,
       .rounds = 41,
       .launches = 10 * kLaunchesPerGraph,
       .metric = Metric::speed,
       .target = 4});
  rows.push_back({"graph.captured", [=](TestDevice& device) {
                    return measure_against_captured_graph(device, quick ? 3 : 41, quick ? 1 : 10);
                  }});
}

}  // namespace gpushim::bench
