#include "cli/subcommands/run_launch.hpp"

#include <algorithm>

#include "cli/exit_status.hpp"
#include "cli/subcommands/build_source.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// Runs `step`. If that throws, puts `subject` in front of the error's message.
template <class Step>
auto with_error_prefix(const std::string& subject, Step step) {
  try {
    return step();
  } catch (const UsageError& error) {
    throw UsageError(subject + ": " + error.what());
  } catch (const Error& error) {
    throw Error(error.status(), subject + ": " + error.what());
  }
}

std::string argument_subject(const RunRequest& request, size_t position) {
  return "argument " + std::to_string(position) + ", " + quote(request.arguments[position]);
}

// Returns the number of sizes in `text`. The remaining axes get the size 1.
uint16_t parse_sizes(const std::string& option, const std::string& text, uint64_t (&sizes)[3]) {
  const std::vector<std::string_view> items = split_list(text);
  if (items.empty() || items.size() > 3) throw UsageError(option + " takes one to three sizes, not " + quote(text));
  for (size_t axis = 0; axis < 3; ++axis) {
    sizes[axis] = axis < items.size() ? with_error_prefix(option, [&] { return parse_size(items[axis]); }) : 1;
  }
  return uint16_t(items.size());
}

// The same for an option that may be left out, which gives 0. Its sizes cannot be 0, since that stands for none.
uint16_t parse_optional_sizes(const std::string& option, const std::string& text, uint64_t (&sizes)[3]) {
  if (text.empty()) return 0;
  const uint16_t count = parse_sizes(option, text, sizes);
  if (std::count(sizes, sizes + 3, 0U) > 0) throw UsageError(option + ": a size must be at least 1");
  return count;
}

gpushim_range parse_range(const RunRequest& request) {
  auto range = sized<gpushim_range>();
  const bool is_largest = request.global == "max";
  range.dimensions = std::max({parse_sizes("--global", is_largest ? "0" : request.global, range.global),
                               parse_optional_sizes("--local", request.local, range.local),
                               parse_optional_sizes("--cluster", request.cluster, range.cluster)});
  if (request.round_up) range.flags |= GPUSHIM_RANGE_ROUND_UP;
  if (request.cooperative) range.flags |= GPUSHIM_RANGE_COOPERATIVE;
  if (is_largest) range.flags |= GPUSHIM_RANGE_LARGEST_GRID;
  range.shared_bytes = with_error_prefix("--shared", [&] { return parse_size(request.shared); });
  return range;
}

}  // namespace

Launch::Launch(const RunRequest& given) : request(given), range(parse_range(given)) {
  arguments.reserve(request.arguments.size());
  for (const std::string& word : request.arguments) {
    with_error_prefix(argument_subject(request, arguments.size()), [&] { arguments.emplace_back(word); });
  }
}

DeviceRun::DeviceRun(const Launch& launch, Code code, const Device& device)
    : launch_(launch), code_(std::move(code)), arguments_(launch.arguments) {
  const Program program = build_for(device);
  print_warnings(program.log());
  kernel_ = program.kernel(launch_.request.kernel);
}

Program DeviceRun::build_for(const Device& device) const {
  const RunRequest& request = launch_.request;
  BuildOptions options = options_of(request.source);
  if (device) options.selector.clear();
  // Instantiate a C++ template in this build. Asking for it only afterwards would compile the file a second time.
  if (code_.kind() == GPUSHIM_CODE_CUDA_CPP && request.kernel.find('<') != std::string::npos) {
    options.instantiate = {request.kernel};
  }
  return device.build(code_, options);
}

std::vector<gpushim_argument> DeviceRun::bind_arguments() {
  const Signature declared = signature();
  std::vector<gpushim_argument> bound(arguments_.size());
  for (size_t position = 0; position < bound.size(); ++position) {
    with_error_prefix(argument_subject(launch_.request, position),
                      [&] { bound[position] = arguments_[position].bind(device(), parameter_at(declared, position)); });
  }
  return bound;
}

void DeviceRun::run() {
  const std::vector<gpushim_argument> bound = bind_arguments();
  const auto launch = [&] {
    check(gpushim_launch(nullptr, kernel_.get(), &launch_.range, bound.data(), uint32_t(bound.size())));
  };
  if (launch_.request.time) {
    timing_ = time_launches(device(), arguments_, launch);
    // The timed launches may have changed the program's own variables, such as CUDA's __device__ ones.
    kernel_ = build_for(device()).kernel(launch_.request.kernel);
  }
  launch();
  for (const Argument& argument : arguments_) {
    if (const auto& image = argument.image()) image->store();
  }
  device().queue().wait();
}

}  // namespace gpushim::cli
