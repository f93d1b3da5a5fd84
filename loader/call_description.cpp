// Parses a function's parameter list, and holds what the trace knows about particular driver functions.
#include "loader/call_description.hpp"

#include <algorithm>
#include <array>

#include "support/once.hpp"
#include "support/text.hpp"

namespace shim::loader {
namespace {

// A function that changes the reference count of a driver's object.
struct OwnershipRule {
  std::string_view function;
  CallDescription::Action action;
  const char* what;
  std::string_view parameter;  // the one that holds the handle; empty if the handle is the result
  bool has_size = false;
};

constexpr auto kCreate = CallDescription::Action::create;
constexpr auto kRetain = CallDescription::Action::retain;
constexpr auto kRelease = CallDescription::Action::release;

constexpr std::array kOwnershipRules = std::to_array<OwnershipRule>({
    {"cuMemAlloc", kCreate, "buffer", "dptr", /*has_size=*/true},
    {"cuMemFree", kRelease, "buffer", "dptr"},
    {"cuMemHostAlloc", kCreate, "pinned buffer", "pp", /*has_size=*/true},
    {"cuMemFreeHost", kRelease, "pinned buffer", "p"},
    {"cuStreamCreate", kCreate, "queue", "phStream"},
    {"cuStreamDestroy", kRelease, "queue", "hStream"},
    {"cuEventCreate", kCreate, "event", "phEvent"},
    {"cuEventDestroy", kRelease, "event", "hEvent"},
    {"cuModuleLoadDataEx", kCreate, "program", "module"},
    {"cuModuleUnload", kRelease, "program", "hmod"},
    {"cuGraphCreate", kCreate, "graph", "phGraph"},
    {"cuGraphDestroy", kRelease, "graph", "hGraph"},
    {"cuGraphInstantiateWithFlags", kCreate, "executable graph", "phGraphExec"},
    {"cuGraphExecDestroy", kRelease, "executable graph", "hGraphExec"},
    {"clCreateBuffer", kCreate, "buffer", "", /*has_size=*/true},
    {"clCreateSubBuffer", kCreate, "buffer", ""},
    {"clRetainMemObject", kRetain, "buffer", "memobj"},
    {"clReleaseMemObject", kRelease, "buffer", "memobj"},
    {"clCreateCommandQueue", kCreate, "queue", ""},
    {"clRetainCommandQueue", kRetain, "queue", "command_queue"},
    {"clReleaseCommandQueue", kRelease, "queue", "command_queue"},
    {"clCreateProgramWithSource", kCreate, "program", ""},
    {"clCreateProgramWithBinary", kCreate, "program", ""},
    {"clReleaseProgram", kRelease, "program", "program"},
    {"clCreateKernel", kCreate, "kernel", ""},
    {"clReleaseKernel", kRelease, "kernel", "kernel"},
    {"clReleaseEvent", kRelease, "event", "event"},
});

struct ParameterDeclaration {
  std::string_view type, name;
};

std::vector<ParameterDeclaration> split_parameter_list(std::string_view list) {
  const std::string_view inside_parentheses = list.substr(1, list.size() - 2);
  std::vector<ParameterDeclaration> declarations;
  if (inside_parentheses.empty()) return declarations;
  for (const std::string_view text : split(inside_parentheses, ',')) {
    const size_t name_start = text.find_last_of(" *") + 1;
    declarations.push_back({trim(text.substr(0, name_start)), text.substr(name_start)});
  }
  return declarations;
}

CallDescription::Parameter describe_parameter(const CallDescription& function, const ParameterDeclaration& declaration,
                                              size_t position) {
  const auto [type, name] = declaration;
  ConstantNamer namer = function.api.namer_for != nullptr ? function.api.namer_for(type, name) : nullptr;
  if (namer == nullptr) namer = constant_namer_for(function.name, type, lower(name));
  const bool is_work_sizes = name.starts_with("global_work_") || name == "local_work_size";
  return {.label = CallDescription::Label(format("{}{}=", position > 0 ? ", " : "", name)),
          .namer = namer,
          .shows_pointee = type.starts_with("Out<") || type.starts_with("In<"),
          .is_sizes = type == "const size_t*" && (is_work_sizes || name.ends_with("origin") || name == "region")};
}

trace::Activity activity_of(std::string_view function) {
  for (const char* start : {"cuModuleLoad", "cuLibraryLoad", "cuLinkAdd", "cuLinkComplete", "nvrtcCompileProgram",
                            "clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreateProgramWith"}) {
    if (function.starts_with(start)) return trace::Activity::compiling;
  }
  // A copy into pageable memory waits even if it is called Async.
  const bool is_waiting_copy =
      function.starts_with("cuMemcpy") && (!contains(function, "Async") || contains(function, "toH"));
  const bool waits = contains(function, "Synchronize") || function == "clFinish" || function == "clWaitForEvents";
  return waits || is_waiting_copy ? trace::Activity::waiting : trace::Activity::other;
}

// Whether the parameter says how much the function allocates, copies or fills.
bool is_element_count(std::string_view function, std::string_view parameter) {
  if (parameter == "size") return function.starts_with("cl");  // in cuLinkAddData it is the size of code
  return parameter == "bytesize" || parameter == "byteCount" || parameter == "n";
}

uint64_t element_size_of(std::string_view function) {
  if (function == "cuMemsetD32Async") return 4;
  if (function == "cuMemsetD16Async") return 2;
  return 1;
}

// Returns kNone if there is no such parameter.
size_t position_of(std::string_view parameter, const std::vector<ParameterDeclaration>& declarations) {
  const auto found = std::find_if(declarations.begin(), declarations.end(),
                                  [&](const ParameterDeclaration& one) { return one.name == parameter; });
  return found != declarations.end() ? size_t(found - declarations.begin()) : CallDescription::kNone;
}

void describe_effects(CallDescription& function, const std::vector<ParameterDeclaration>& declarations) {
  for (size_t position = 0; position < declarations.size(); ++position) {
    // Every clEnqueue function can return a new event.
    if (declarations[position].type == "Out<cl_event>") function.effects.push_back({kCreate, "event", position});
    if (is_element_count(function.name, declarations[position].name)) function.element_count_position = position;
  }
  function.bytes_per_element = element_size_of(function.name);

  for (const OwnershipRule& rule : kOwnershipRules) {
    if (rule.function != function.name) continue;
    const size_t position =
        rule.parameter.empty() ? CallDescription::kResult : position_of(rule.parameter, declarations);
    function.effects.push_back({rule.action, rule.what, position, rule.has_size});
  }

  if (function.name == "cuModuleGetFunction") {
    function.created_kernel_position = position_of("hfunc", declarations);
    function.kernel_name_position = position_of("name", declarations);
  } else if (function.name == "clCreateKernel") {
    function.created_kernel_position = CallDescription::kResult;
    function.kernel_name_position = position_of("kernel_name", declarations);
  }
}

}  // namespace

void CallDescription::parse() {
  const std::lock_guard lock(process_mutex<CallDescription>());
  if (is_parsed) return;
  const std::vector<ParameterDeclaration> declarations = split_parameter_list(parameter_list);
  parameters.clear();  // an earlier attempt may have run out of memory
  effects.clear();
  for (size_t position = 0; position < declarations.size(); ++position) {
    parameters.push_back(describe_parameter(*this, declarations[position], position));
    if (declarations[position].name.starts_with("blocking")) blocking_position = position;
  }
  activity = activity_of(name);
  status_position = position_of("errcode_ret", declarations);
  work_dim_position = position_of("work_dim", declarations);
  if (name.starts_with("cuLaunch")) launched_kernel_position = position_of("f", declarations);
  if (name.starts_with("clEnqueue")) launched_kernel_position = position_of("kernel", declarations);
  describe_effects(*this, declarations);
  is_parsed = true;
}

}  // namespace shim::loader
