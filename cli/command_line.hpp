// The command line, parsed into a request for one subcommand. Only command_line.cpp has to compile CLI11.
#pragma once

#include <gpushim.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gpushim::cli {

// A file of kernel code, with the device and the options to build it with.
struct Source {
  std::string file;
  std::string device;
  std::vector<std::string> defines;
  std::vector<std::string> include_folders;
  std::vector<std::string> cuda_flags;
  std::vector<std::string> opencl_flags;
  std::vector<std::string> instantiate;
  gpushim_code_kind kind = GPUSHIM_CODE_DETECT;
  uint32_t math = GPUSHIM_MATH_DEFAULT;
};

struct InfoRequest {
  std::string device;
  bool check = false;
  bool json = false;
};

struct KernelsRequest {
  Source source;
  std::string target;
  bool json = false;
};

// What one --variant adds to the options that come before the first --variant.
struct Variant {
  std::vector<std::string> defines;
  uint32_t math = GPUSHIM_MATH_DEFAULT;
};

struct PackRequest {
  Source source;  // its `file` is unused
  std::vector<std::string> files;
  std::vector<Variant> variants;
  std::string output;
  std::string targets;
};

struct RunRequest {
  Source source;
  std::string kernel;
  std::vector<std::string> arguments;
  std::vector<std::string> saves;
  std::string global;
  std::string local;
  std::string cluster;
  std::string shared = "0";
  std::optional<std::string> tolerance;
  bool round_up = false;
  bool cooperative = false;
  bool time = false;
  bool compare = false;
  bool json = false;
};

struct TraceRequest {
  std::string output;
  std::vector<std::string> command;
};

struct BenchRequest {
  std::string device;
  std::vector<std::string> only;
  bool quick = false;
  bool json = false;
  std::vector<std::string> words;  // the options as they were typed, which the command passes on to gpushim-bench
};

using Request = std::variant<InfoRequest, KernelsRequest, PackRequest, RunRequest, TraceRequest, BenchRequest>;

// Parses the words after the program's name, and throws UsageError if they are wrong. If they ask for help or for the
// version, prints that and returns nothing.
std::optional<Request> parse_command_line(const std::vector<std::string>& words);

}  // namespace gpushim::cli
