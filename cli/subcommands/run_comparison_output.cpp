#include "cli/subcommands/run_comparison_output.hpp"

#include <cstdio>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "cli/subcommands/run_output.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

const char* verdict_name(Verdict verdict) {
  switch (verdict) {
    case Verdict::kReference: return "reference";
    case Verdict::kAgrees: return "agrees";
    case Verdict::kDiffers: return "differs";
    case Verdict::kSkipped: return "skipped";
    case Verdict::kFailed: break;
  }
  return "failed";
}

// For example, "[1, 2]" for element 5 of the shape (2, 3). The text is JSON too.
std::string index_in_shape(uint64_t index, const std::vector<uint64_t>& shape) {
  std::vector<std::string> indices(shape.size());
  for (size_t axes_left = shape.size(); axes_left > 0; --axes_left) {
    indices[axes_left - 1] = std::to_string(index % shape[axes_left - 1]);
    index /= shape[axes_left - 1];
  }
  return json::array(indices);
}

std::string element_text(const Argument& buffer, const std::string& bytes, Notation notation) {
  std::string text;
  buffer.element().append(text, bytes.data(), notation);
  return text;
}

std::string three_digits(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.3g", value);
  return text;
}

std::string largest_text(const Difference& difference, Notation notation) {
  if (const auto* integer = std::get_if<uint64_t>(&difference.largest)) return std::to_string(*integer);
  const double real = std::get<double>(difference.largest);
  return notation == Notation::kJson ? number_text(real, notation) : three_digits(real);
}

bool is_exact(const Difference& difference) {
  return std::visit([](auto largest) { return largest == 0; }, difference.largest);
}

void print_difference(const Difference& difference, const DeviceRun& reference, const std::string& device) {
  const Argument& buffer = reference.arguments()[difference.position];
  const std::string name = parameter_label(reference.signature(), difference.position);
  if (is_exact(difference)) {
    print("  " + name + ": agrees exactly\n");
    return;
  }
  if (difference.differing == 0) {
    print("  " + name + ": agrees; the largest difference is " + largest_text(difference, Notation::kText) + '\n');
    return;
  }
  print("  " + name + ": " + std::to_string(difference.differing) + " of " + std::to_string(difference.compared) +
        (difference.differing == 1 ? " elements differs" : " elements differ"));
  if (difference.tolerance) {
    print(" (tolerance " + three_digits(difference.tolerance->relative) + " relative, " +
          three_digits(difference.tolerance->absolute) + " absolute)");
  }
  print("\n");
  for (const ElementPair& pair : difference.first) {
    print("    " + index_in_shape(pair.index, buffer.shape()) + ": " +
          element_text(buffer, pair.reference, Notation::kText) + " on " + reference.device().id() + ", " +
          element_text(buffer, pair.value, Notation::kText) + " on " + device + '\n');
  }
  print("    the largest difference is " + largest_text(difference, Notation::kText) + ", at " +
        index_in_shape(difference.largest_index, buffer.shape()) + '\n');
}

std::string difference_as_json(const Difference& difference, const DeviceRun& reference) {
  const Argument& buffer = reference.arguments()[difference.position];
  std::vector<std::string> first;
  first.reserve(difference.first.size());
  for (const ElementPair& pair : difference.first) {
    first.push_back(json::object({{"index", index_in_shape(pair.index, buffer.shape())},
                                  {"reference", element_text(buffer, pair.reference, Notation::kJson)},
                                  {"value", element_text(buffer, pair.value, Notation::kJson)}}));
  }
  std::string tolerance = "null";
  if (difference.tolerance) {
    tolerance = json::object({{"relative", number_text(difference.tolerance->relative, Notation::kJson)},
                              {"absolute", number_text(difference.tolerance->absolute, Notation::kJson)}});
  }
  return json::object(
      {{"position", std::to_string(difference.position)},
       {"name", json::text(parameter_name(reference.signature(), difference.position))},
       {"compared", std::to_string(difference.compared)},
       {"differing", std::to_string(difference.differing)},
       {"first", json::array(first)},
       {"largest_difference", largest_text(difference, Notation::kJson)},
       {"largest_at", is_exact(difference) ? "null" : index_in_shape(difference.largest_index, buffer.shape())},
       {"tolerance", tolerance}});
}

std::string report_as_json(const DeviceReport& report, const DeviceRun& reference) {
  json::Members members{{"device", json::text(report.device.id())},
                        {"name", json::text(report.device.name())},
                        {"outcome", json::text(verdict_name(report.verdict))}};
  if (!report.compiled_from.empty()) members.emplace_back("compiled_from", json::text(report.compiled_from));
  if (!report.reason.empty()) members.emplace_back("reason", json::text(report.reason));
  if (report.timing) members.emplace_back("time", timing_as_json(*report.timing));
  std::vector<std::string> buffers;
  buffers.reserve(report.differences.size());
  for (const Difference& difference : report.differences) buffers.push_back(difference_as_json(difference, reference));
  if (!buffers.empty()) members.emplace_back("buffers", json::array(buffers));
  return json::object(members);
}

}  // namespace

void print_comparison(const Comparison& comparison) {
  for (const DeviceReport& report : comparison.reports) {
    print(report.device.id() + " (" + report.device.name() + ')');
    if (!report.compiled_from.empty()) print(", compiled from " + report.compiled_from);
    print(std::string(": ") + verdict_name(report.verdict) + '\n');
    if (!report.reason.empty()) print("  " + report.reason + (report.reason.ends_with('\n') ? "" : "\n"));
    if (report.timing) print("  " + describe_timing(*report.timing) + '\n');
    if (report.verdict == Verdict::kReference) print_buffers(*comparison.reference, "  ");
    for (const Difference& difference : report.differences) {
      print_difference(difference, *comparison.reference, report.device.id());
    }
  }
}

void print_comparison_as_json(const Comparison& comparison) {
  std::vector<std::string> reports;
  reports.reserve(comparison.reports.size());
  for (const DeviceReport& report : comparison.reports) {
    reports.push_back(report_as_json(report, *comparison.reference));
  }
  print(json::object({{"reference", json::text(comparison.reference->device().id())},
                      {"agree", json::boolean(describe_problems(comparison).empty())},
                      {"devices", json::array(reports)}}) +
        '\n');
}

}  // namespace gpushim::cli
