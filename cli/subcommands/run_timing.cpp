#include "cli/subcommands/run_timing.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "cli/json.hpp"

namespace gpushim::cli {
namespace {

using WallClock = std::chrono::steady_clock;

// A phase has at least one launch, and ends at whichever limit comes first.
struct TimingPhase {
  size_t max_launches;
  std::chrono::milliseconds max_time;
};
// The first launch may load or compile code, and a GPU needs some work to raise its clocks.
constexpr TimingPhase kWarmUp{20, std::chrono::milliseconds(200)};
constexpr TimingPhase kMeasurement{100, std::chrono::milliseconds(2000)};

// Copies of the inputs on the device. Restoring from them is quick, and keeps the device busy between launches.
class InputCopies {
 public:
  InputCopies(const Device& device, const std::vector<Argument>& arguments)
      : arguments_(arguments), copies_(arguments.size()) {
    try {
      for (size_t position = 0; position < arguments.size(); ++position) {
        if (!arguments[position].is_buffer() || arguments[position].image()) continue;
        const Buffer& input = arguments[position].buffer();
        copies_[position] = device.allocate<char>(input.size_bytes());
        copies_[position].copy_from(input);
      }
    } catch (const Error& error) {
      if (error.status() != GPUSHIM_OUT_OF_MEMORY) throw;
      // The launch itself may need memory. So no copy is kept, and each input is uploaded again.
      copies_.assign(arguments.size(), Buffer());
    }
  }

  // This covers const parameters too, since a kernel can cast const away.
  void restore() const {
    for (size_t position = 0; position < arguments_.size(); ++position) {
      const Argument& argument = arguments_[position];
      if (copies_[position]) {
        argument.buffer().copy_from(copies_[position]);
      } else if (const auto& image = argument.image()) {
        image->load();
      } else if (argument.is_buffer()) {
        argument.refill();
      }
    }
  }

 private:
  const std::vector<Argument>& arguments_;
  std::vector<Buffer> copies_;
};

struct LaunchEvents {
  Event start, end;
};

std::vector<LaunchEvents> run_phase(const TimingPhase& phase, const Queue& queue, const InputCopies& inputs,
                                    const std::function<void()>& launch) {
  const WallClock::time_point deadline = WallClock::now() + phase.max_time;
  std::vector<LaunchEvents> launches;
  do {
    LaunchEvents& events = launches.emplace_back();
    events.start = queue.record();
    launch();
    events.end = queue.record();
    inputs.restore();
    events.end.wait();
  } while (launches.size() < phase.max_launches && WallClock::now() < deadline);
  return launches;
}

std::string describe_duration(double seconds) {
  const auto in_unit = [seconds](double scale, const char* unit) {
    char text[32];
    const double value = seconds * scale;
    std::snprintf(text, sizeof text, "%.*f %s", value < 100 ? 2 : 1, value, unit);
    return std::string(text);
  };
  if (seconds >= 1) return in_unit(1, "s");
  return seconds >= 1e-3 ? in_unit(1e3, "ms") : in_unit(1e6, "us");
}

}  // namespace

Timing time_launches(const Device& device, const std::vector<Argument>& arguments,
                     const std::function<void()>& launch) {
  const Queue queue = device.queue();
  const InputCopies inputs(device, arguments);
  run_phase(kWarmUp, queue, inputs, launch);
  const std::vector<LaunchEvents> launches = run_phase(kMeasurement, queue, inputs, launch);

  std::vector<double> times;
  times.reserve(launches.size());
  try {
    for (const LaunchEvents& events : launches) times.push_back(events.end.seconds_since(events.start));
  } catch (const Error& error) {
    if (error.status() != GPUSHIM_UNSUPPORTED) throw;
    return {.reason = error.what()};
  }
  std::sort(times.begin(), times.end());
  const size_t count = times.size();
  return {(times[(count - 1) / 2] + times[count / 2]) / 2, times.front(), count, ""};
}

std::string describe_timing(const Timing& timing) {
  if (timing.count == 0) return "no device time: " + timing.reason;
  return "device time: median " + describe_duration(timing.median) + ", minimum " + describe_duration(timing.minimum) +
         ", " + std::to_string(timing.count) + (timing.count == 1 ? " launch" : " launches");
}

std::string timing_as_json(const Timing& timing) {
  if (timing.count == 0) return json::object({{"count", "0"}, {"reason", json::text(timing.reason)}});
  return json::object({{"median_seconds", number_text(timing.median, Notation::kJson)},
                       {"minimum_seconds", number_text(timing.minimum, Notation::kJson)},
                       {"count", std::to_string(timing.count)}});
}

}  // namespace gpushim::cli
