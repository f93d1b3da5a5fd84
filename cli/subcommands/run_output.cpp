#include "cli/subcommands/run_output.hpp"

#include <algorithm>
#include <ostream>

#include "cli/json.hpp"
#include "cli/npy.hpp"
#include "cli/output.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// Reads the bytes from `start` up to `end` in chunks, so that a large buffer needs little host memory.
template <class Consume>
void download(const Buffer& buffer, uint64_t start, uint64_t end, Consume consume) {
  std::string chunk;
  for (uint64_t offset = start; offset < end; offset += kChunkSize) {
    chunk.resize(std::min(kChunkSize, end - offset));
    buffer.read(offset, chunk.data(), chunk.size());
    consume(chunk);
  }
}

uint64_t value_count(const Argument& argument) { return argument.buffer().size_bytes() / argument.element().size; }

void print_values(const Argument& argument, uint64_t first, uint64_t end, Notation notation) {
  const NumberType& type = argument.element();
  std::string_view separator;
  std::string text;
  download(argument.buffer(), first * type.size, end * type.size, [&](const std::string& chunk) {
    text.clear();
    for (size_t offset = 0; offset < chunk.size(); offset += type.size) {
      text += separator;
      separator = ", ";
      type.append(text, &chunk[offset], notation);
    }
    print(text);
  });
}

}  // namespace

void print_run_as_json(const DeviceRun& run) {
  const Signature signature = run.signature();
  const std::vector<Argument>& arguments = run.arguments();
  const std::optional<Timing>& timing = run.timing();
  print("{\"device\": " + json::text(run.device().id()));
  if (timing) print(", \"time\": " + timing_as_json(*timing));
  print(", \"buffers\": [");
  const char* separator = "";
  for (size_t position = 0; position < arguments.size(); ++position) {
    if (!arguments[position].is_buffer()) continue;
    print(separator);
    separator = ", ";
    print("{\"position\": " + std::to_string(position) +
          ", \"name\": " + json::text(parameter_name(signature, position)) + ", \"values\": [");
    print_values(arguments[position], 0, value_count(arguments[position]), Notation::kJson);
    print("]}");
  }
  print("]}\n");
}

void print_run(const DeviceRun& run) {
  const Device device = run.device();
  const std::optional<Timing>& timing = run.timing();
  print("ran " + std::string(run.signature().name) + " on " + device.id() + " (" + device.name() + ")\n");
  if (timing) print(describe_timing(*timing) + '\n');
  print_buffers(run, "");
}

void print_buffers(const DeviceRun& run, std::string_view indent) {
  constexpr uint64_t kMaxShownWhole = 32, kShownAtEachEnd = 8;
  const Signature signature = run.signature();
  const std::vector<Argument>& arguments = run.arguments();
  for (size_t position = 0; position < arguments.size(); ++position) {
    const Argument& argument = arguments[position];
    if (!argument.is_buffer()) continue;
    std::vector<std::string> shape;
    for (const uint64_t length : argument.shape()) shape.push_back(std::to_string(length));
    print(indent);
    print(parameter_label(signature, position));
    print(": " + std::string(argument.element().name) + '[' + join(shape) + "] = [");
    const uint64_t count = value_count(argument);
    if (count > kMaxShownWhole) {
      print_values(argument, 0, kShownAtEachEnd, Notation::kText);
      print(", ..., ");
      print_values(argument, count - kShownAtEachEnd, count, Notation::kText);
    } else {
      print_values(argument, 0, count, Notation::kText);
    }
    print("]\n");
  }
}

void write_npy(std::ostream& file, const Argument& argument) {
  file << npy_header(argument.element(), argument.shape());
  download(argument.buffer(), 0, argument.buffer().size_bytes(), [&](const std::string& chunk) { file << chunk; });
}

}  // namespace gpushim::cli
