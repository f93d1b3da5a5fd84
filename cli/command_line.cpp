// The grammar of the command line, and its help.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "cli/command_line.hpp"
#include "cli/exit_status.hpp"
#include "cli/numbers.hpp"
#include "cli/output.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// Adds an option that takes one value each time it is given. By default, CLI11 would let it take the positional
// arguments after it too.
void add_repeatable(CLI::App& app, const char* name, std::vector<std::string>& values, const char* form,
                    const char* help) {
  app.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

// Adds an option that takes one of a few words. `variable()` returns where the value goes. It is called as the option
// is read, because for `pack` that depends on the latest --variant.
template <class Value, class Variable>
CLI::Option* add_choice(CLI::App& app, const char* name, const Variable& variable,
                        const std::map<std::string, Value>& choices, const char* help) {
  std::string form;
  for (const auto& choice : choices) form += (form.empty() ? "" : "|") + choice.first;
  const auto choose = [variable, choices, form, name](const std::string& word) {
    if (!choices.contains(word)) throw UsageError(std::string(name) + " takes " + form + ", not " + quote(word));
    *variable() = choices.at(word);
  };
  return app.add_option_function<std::string>(name, choose, help)->type_name(form);
}

template <class Variable>
CLI::Option* add_math(CLI::App& app, const Variable& variable) {
  return add_choice<uint32_t>(app, "--math", variable, {{"strict", GPUSHIM_MATH_STRICT}, {"fast", GPUSHIM_MATH_FAST}},
                              "strict never fuses operations; fast trades accuracy for speed");
}

void add_include_folders(CLI::App& app, Source& source) {
  add_repeatable(app, "-I", source.include_folders, "DIR", "Search a folder for included files");
}

void add_compiler_flags(CLI::App& app, Source& source) {
  add_repeatable(app, "--cuda-flag", source.cuda_flags, "FLAG", "A flag for NVRTC, as in --cuda-flag=-std=c++20");
  add_repeatable(app, "--opencl-flag", source.opencl_flags, "FLAG",
                 "A flag for OpenCL C, as in --opencl-flag=-cl-std=CL2.0");
}

void add_instances(CLI::App& app, Source& source) {
  add_repeatable(app, "--instantiate", source.instantiate, "NAME", "Compile a CUDA C++ template, such as scale<float>");
}

void add_device(CLI::App& app, std::string& selector, const char* help) {
  app.add_option("--device", selector, help)->type_name("SELECTOR");
}

void add_json(CLI::App& app, bool& json) { app.add_flag("--json", json, "Print JSON"); }

void add_source(CLI::App& app, Source& source) {
  app.add_option("FILE", source.file, "OpenCL C, a bundle, CUDA C++, PTX, a cubin or a fatbin")
      ->type_name("")
      ->required();
  add_device(app, source.device, "The devices to choose from, such as cuda:1 or gpu,fp64|cpu");
  add_repeatable(app, "-D", source.defines, "X=Y", "Define a macro");
  add_include_folders(app, source);
  add_compiler_flags(app, source);
  add_choice<gpushim_code_kind>(
      app, "--kind", [&source] { return &source.kind; },
      {{"ptx", GPUSHIM_CODE_PTX},
       {"cubin", GPUSHIM_CODE_CUBIN},
       {"fatbin", GPUSHIM_CODE_FATBIN},
       {"opencl-c", GPUSHIM_CODE_OPENCL_C},
       {"cuda-cpp", GPUSHIM_CODE_CUDA_CPP},
       {"bundle", GPUSHIM_CODE_BUNDLE}},
      "What FILE holds, if its content does not tell");
}

// Whether the word is a negative number, or a vector that starts with one.
bool starts_negative(std::string_view word) { return word.starts_with('-') && is_real(split_list(word).front()); }

// CLI11 knows that -3 is a number, but takes -inf and -.5 for options. So a negative number gets a space in front while
// CLI11 parses, and loses it when it is stored.
std::string hide_number(const std::string& word) { return starts_negative(word) ? ' ' + word : word; }
std::string reveal_number(const std::string& word) {
  return word.starts_with(' ') && starts_negative(word.substr(1)) ? word.substr(1) : word;
}

void add_options(CLI::App& app, InfoRequest& request) {
  add_device(app, request.device, "List only the devices that fit, with all their properties");
  app.add_flag("--check", request.check, "Also run a small kernel on each device");
  add_json(app, request.json);
}

void add_options(CLI::App& app, KernelsRequest& request) {
  add_source(app, request.source);
  add_instances(app, request.source);
  app.add_option("--target", request.target, "Compile CUDA C++ for this architecture, such as sm_90a, with no GPU")
      ->type_name("TARGET")
      ->excludes("--device");
  add_json(app, request.json);
}

// -D and --math belong to the latest --variant, so each takes effect as it is read.
void add_options(CLI::App& app, PackRequest& request) {
  app.add_option("FILE", request.files, "One of OpenCL C, and any of CUDA C++, PTX, cubins and fatbins")
      ->type_name("")
      ->required();
  app.add_option("-o", request.output, "The bundle, or a C file that holds it")->type_name("OUT.gsb|OUT.c")->required();
  const auto define = [&request](const std::string& word) {
    auto& defines = request.variants.empty() ? request.source.defines : request.variants.back().defines;
    defines.push_back(word);
  };
  app.add_option_function<std::string>("-D", define, "Define a macro")->type_name("X=Y")->trigger_on_parse();
  add_include_folders(app, request.source);
  add_compiler_flags(app, request.source);
  add_instances(app, request.source);
  add_math(app, [&request] {
    return request.variants.empty() ? &request.source.math : &request.variants.back().math;
  })->trigger_on_parse();
  app.add_flag_callback(
         "--variant", [&request] { request.variants.emplace_back(); },
         "Begin a set of -D and --math; those before the first are in every set")
      ->trigger_on_parse();
  app.add_option("--targets", request.targets,
                 "Some of ptx, x86-64, x86-64-avx2, x86-64-avx512 and aarch64, and such as sm_90a or compute_75; "
                 "all if left out")
      ->type_name("TARGET[,...]");
  app.footer(
      "Examples:\n"
      "  gpushim pack kernels.cl kernels.cu -o kernels.gsb\n"
      "  gpushim pack kernels.cl -o kernels.gsb -D N=16 --variant -D real=float --variant -D real=double");
}

void add_options(CLI::App& app, RunRequest& request) {
  add_source(app, request.source);
  app.add_option("KERNEL", request.kernel, "The kernel's name")->type_name("")->required();
  app.add_option("ARGUMENT", request.arguments, "One for each parameter")->type_name("");
  app.add_option("--global", request.global, "The number of work-items; on CUDA, max is as many as run at once")
      ->type_name("N[,N[,N]]")
      ->required();
  app.add_option("--local", request.local, "The work-group size; chosen if left out")->type_name("N[,N[,N]]");
  app.add_flag("--round-up", request.round_up, "Raise the global size to a multiple of the local size");
  app.add_option("--shared", request.shared, "CUDA's dynamic shared memory")->type_name("BYTES");
  app.add_option("--cluster", request.cluster, "CUDA: the work-groups in a cluster")->type_name("N[,N[,N]]");
  app.add_flag("--cooperative", request.cooperative, "CUDA: run all work-groups at once");
  add_math(app, [&request] { return &request.source.math; });
  add_repeatable(app, "--save", request.saves, "PARAMETER=FILE.npy", "Save a buffer, by name or position from 0");
  app.add_flag("--time", request.time, "Also time repeated launches on the device");
  CLI::Option* compare =
      app.add_flag("--compare", request.compare, "Run on every device, and compare the results with the first's");
  app.add_option_function<std::string>(
         "--tolerance", [&request](const std::string& word) { request.tolerance = word; },
         "How far floats may differ: relative, and absolute; 0 for exact")
      ->type_name("REL[,ABS]")
      ->needs(compare);
  add_json(app, request.json);
  app.footer(
      "Arguments:\n"
      "  2.5, -3           a number of the parameter's type\n"
      "  f32:2.5           a number of that type: i8 to i64, u8 to u64, f32 or f64\n"
      "  1,2,3,4           a vector of the parameter's type, such as float4\n"
      "  f32:1,2,3,4       a vector of that type\n"
      "  buf:f32:1,2,3     a buffer of those values\n"
      "  zeros:i32:1024    a buffer of 1024 zeros\n"
      "  range:f32:1024    a buffer of 0 to 1023\n"
      "  FILE.npy          a buffer or an image of a NumPy array\n"
      "  zeros:u8:48,64,3  a buffer or an image of that shape\n"
      "  image:WORDS:FORM  an image with options, such as image:bgra,integer:x.npy\n"
      "  sampler:WORDS     a sampler, such as sampler:normalized,repeat,linear\n"
      "  local:BYTES       local memory\n"
      "  bytes:HEX         a struct, as it lies in memory\n"
      "\n"
      "Examples:\n"
      "  gpushim run saxpy.cl saxpy --global 3 2 buf:f32:1,2,3 buf:f32:10,20,30\n"
      "  gpushim run saxpy.cl saxpy --global 1000000 --compare --time 2 x.npy y.npy");
}

void add_options(CLI::App& app, BenchRequest& request) {
  add_device(app, request.device, "The devices to choose from, such as cuda:1 or opencl,gpu");
  add_repeatable(app, "--only", request.only, "TEXT", "Measure the rows whose names begin so; may be repeated");
  app.add_flag("--quick", request.quick, "Small sizes and few rounds, to see that it works");
  add_json(app, request.json);
  app.footer(
      "Example:\n"
      "  gpushim bench --device cuda --only launch --only copy.256MiB");
}

// Returns false if the words ask for help or for the version, after printing that.
bool parse(CLI::App& app, std::vector<std::string> words) {
  std::transform(words.begin(), words.end(), words.begin(), hide_number);
  std::reverse(words.begin(), words.end());  // CLI11 reads from the back
  try {
    app.parse(words);
    return true;
  } catch (const CLI::CallForVersion& version) {
    print(std::string(version.what()) + '\n');
  } catch (const CLI::CallForHelp&) {
    print(app.help());
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return false;
}

template <class SubcommandRequest>
std::optional<Request> parse_request(CLI::App& app, const std::vector<std::string>& words) {
  SubcommandRequest request;
  add_options(app, request);
  for (CLI::Option* option : app.get_options()) option->transform(reveal_number);
  if (!parse(app, words)) return std::nullopt;
  return request;
}

std::optional<Request> parse_bench(CLI::App& app, const std::vector<std::string>& words) {
  std::optional<Request> request = parse_request<BenchRequest>(app, words);
  if (request) std::get<BenchRequest>(*request).words = words;
  return request;
}

// The traced command is cut off before CLI11 parses, because CLI11 would split a word that looks like a list.
std::optional<Request> parse_trace(CLI::App& app, const std::vector<std::string>& words) {
  TraceRequest request;
  app.add_option("-o", request.output, "A file of lines, NAME.json for a Chrome trace, or summary; stderr if left out")
      ->type_name("FILE")
      ->transform(reveal_number);
  app.allow_extras();
  app.footer(
      "The command follows --, and its exit status is passed on.\n"
      "\n"
      "Example:\n"
      "  gpushim trace -o summary -- clinfo --list");
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end()) request.command.assign(dashes + 1, words.end());
  if (!parse(app, {words.begin(), dashes})) return std::nullopt;
  if (app.remaining_size() > 0) {
    throw UsageError(quote(app.remaining().front()) + " is not an option of trace; the command goes after --");
  }
  if (request.command.empty()) throw UsageError("a command is needed: gpushim trace [-o FILE] -- COMMAND...");
  return request;
}

struct Subcommand {
  const char* name;
  const char* summary;
  std::optional<Request> (*parse)(CLI::App& app, const std::vector<std::string>& words);
};

constexpr Subcommand kSubcommands[] = {
    {"info", "List the drivers and devices, and say why any is missing", parse_request<InfoRequest>},
    {"run", "Run a kernel and print its buffers", parse_request<RunRequest>},
    {"kernels", "Print the signature of each kernel in a file", parse_request<KernelsRequest>},
    {"pack", "Pack OpenCL C and CUDA code into a bundle that needs no compiler", parse_request<PackRequest>},
    {"trace", "Trace the OpenCL and CUDA driver calls of any program", parse_trace},
    {"bench", "Measure gpushim beside straight calls to the driver", parse_bench},
};

}  // namespace

// Each subcommand has a CLI::App of its own, because CLI11 would end a nested subcommand at `--`. `overview` serves
// only the top-level --help and --version.
std::optional<Request> parse_command_line(const std::vector<std::string>& words) {
  CLI::App overview("Runs kernels on whatever device is present", "gpushim");
  overview.set_version_flag("--version", std::string("gpushim ") + gpushim_version());
  std::vector<std::string> names;
  for (const Subcommand& subcommand : kSubcommands) {
    if (!words.empty() && words.front() == subcommand.name) {
      CLI::App app(subcommand.summary, "gpushim " + words.front());
      return subcommand.parse(app, {words.begin() + 1, words.end()});
    }
    overview.add_subcommand(subcommand.name, subcommand.summary);
    names.emplace_back(subcommand.name);
  }
  if (words.empty()) throw UsageError("a subcommand is needed: " + join(names));
  if (words.front().starts_with('-')) {
    const bool printed_help_or_version = !parse(overview, {words.front()});
    if (printed_help_or_version) return std::nullopt;
  }
  throw UsageError(quote(words.front()) + " is not a subcommand; expected one of " + join(names));
}

}  // namespace gpushim::cli
