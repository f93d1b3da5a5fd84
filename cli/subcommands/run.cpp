// gpushim run: builds a file, launches one kernel, and prints or saves its buffers.
#include <csignal>
#include <functional>
#include <list>
#include <ostream>

#include "cli/atomic_file.hpp"
#include "cli/exit_status.hpp"
#include "cli/output.hpp"
#include "cli/subcommands/build_source.hpp"
#include "cli/subcommands/run_comparison.hpp"
#include "cli/subcommands/run_comparison_output.hpp"
#include "cli/subcommands/run_launch.hpp"
#include "cli/subcommands/run_output.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/subcommands/subcommands.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// One --save option. These are kept in a std::list, because an AtomicFile cannot be moved.
struct Save {
  Save(std::string name_or_position, std::string path)
      : parameter(std::move(name_or_position)), file(std::move(path)) {}
  std::string parameter;
  AtomicFile file;
};

std::list<Save> parse_saves(const std::vector<std::string>& words) {
  std::list<Save> saves;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
      throw UsageError("--save takes PARAMETER=FILE.npy, not " + quote(word));
    }
    const Save& added = saves.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    for (const Save& save : saves) {
      if (&save != &added && save.file.target() == added.file.target()) {
        throw UsageError("--save names " + word.substr(equals + 1) + " twice");
      }
    }
  }
  return saves;
}

const Argument& find_buffer(const std::string& parameter, const DeviceRun& run) {
  const Signature signature = run.signature();
  const std::vector<Argument>& arguments = run.arguments();
  std::vector<std::string> buffers;
  for (size_t position = 0; position < arguments.size(); ++position) {
    if (!arguments[position].is_buffer()) continue;
    const std::string name = parameter_name(signature, position);
    const std::string number = std::to_string(position);
    if (parameter == name || parameter == number) return arguments[position];
    buffers.push_back(number);
    if (!name.empty()) buffers.back() += " (" + name + ')';
  }
  throw std::runtime_error("--save: " + quote(parameter) + " is not a buffer of this launch, which has " +
                           (buffers.empty() ? "none" : join(buffers)));
}

void check_saves(const std::list<Save>& saves, const DeviceRun& run) {
  for (const Save& save : saves) find_buffer(save.parameter, run);
}

// Files are replaced last, so that a run that failed can be repeated on the same inputs.
void save_and_print(const std::list<Save>& saves, const DeviceRun& run, const std::function<void()>& print_results) {
  for (const Save& save : saves) {
    save.file.write([&](std::ostream& file) { write_npy(file, find_buffer(save.parameter, run)); });
  }
#ifdef SIGPIPE
  // If stdout is a closed pipe, SIGPIPE would end the process and leave the temporary files behind.
  if (!saves.empty()) std::signal(SIGPIPE, SIG_IGN);
#endif
  print_results();
  flush_output();
  for (const Save& save : saves) save.file.commit();
}

void run_on_best_device(const Launch& launch, const std::list<Save>& saves) {
  DeviceRun run(launch, read_code(launch.request.source), Device());
  check_saves(saves, run);
  run.run();
  const std::optional<Timing>& timing = run.timing();
  if (timing && timing->count == 0) throw std::runtime_error("--time: " + timing->reason);
  const auto print_results = launch.request.json ? print_run_as_json : print_run;
  save_and_print(saves, run, [&] { print_results(run); });
}

void run_on_every_device(const Launch& launch, const std::list<Save>& saves) {
  const Comparison comparison = compare_devices(launch, [&](const DeviceRun& run) { check_saves(saves, run); });
  const auto print_results = launch.request.json ? print_comparison_as_json : print_comparison;
  save_and_print(saves, *comparison.reference, [&] { print_results(comparison); });
  const std::string problems = describe_problems(comparison);
  if (!problems.empty()) throw std::runtime_error(problems);
}

}  // namespace

void execute(const RunRequest& request) {
  // What needs no driver is checked first, since opening one and compiling can take seconds.
  const Launch launch(request);
  const std::list<Save> saves = parse_saves(request.saves);
  if (request.compare) {
    run_on_every_device(launch, saves);
  } else {
    run_on_best_device(launch, saves);
  }
}

}  // namespace gpushim::cli
