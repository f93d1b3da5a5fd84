// Most drivers describe a kernel's parameters only if it was built with -cl-kernel-arg-info. The trace does not change
// a program's builds, so it otherwise reads them from the source.
#include "loader/forward/opencl/programs.hpp"

#include <unordered_map>

#include "loader/forward/kernel_parameters.hpp"
#include "loader/forward/opencl/queries.hpp"
#include "support/once.hpp"
#include "support/text.hpp"
#include "support/trace/saved_programs.hpp"

namespace shim::forward::opencl {
namespace {

struct KnownKernel {
  std::string name;
  std::vector<KernelParameter> parameters;
  std::vector<std::string> arguments;  // as text
};

// The last release of an object cannot always be seen, so entries are not erased. Each is replaced when the driver
// reuses its handle. Hold process_mutex<KnownObjects>() to use this, and call no driver meanwhile.
struct KnownObjects {
  static KnownObjects& instance() {
    static auto& objects = *new KnownObjects;
    return objects;
  }

  std::unordered_map<cl_program, std::shared_ptr<const ProgramCode>> programs;
  std::unordered_map<cl_kernel, KnownKernel> kernels;
};

std::shared_ptr<const ProgramCode> code_of(cl_program program) {
  const std::lock_guard lock(process_mutex<KnownObjects>());
  const auto found = KnownObjects::instance().programs.find(program);
  return found != KnownObjects::instance().programs.end() ? found->second : nullptr;
}

bool wants_program_code() { return trace::needs().details || trace::is_saving_programs(); }

std::string without_comments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const bool is_comment = text.starts_with("//") || text.starts_with("/*");
    const std::string_view ending = text.starts_with("//") ? "\n" : "*/";
    kept += is_comment ? ' ' : text.front();
    text.remove_prefix(is_comment ? std::min(text.find(ending, 2), text.size() - ending.size()) + ending.size() : 1);
  }
  return kept;
}

// Whether the name at `at` follows `void` and comes before a parameter list.
bool is_declaration_at(std::string_view source, size_t at, size_t length) {
  constexpr std::string_view kSpaces = " \t\r\n";
  const size_t after = source.find_first_not_of(kSpaces, at + length);
  if (at == 0 || kSpaces.find(source[at - 1]) == std::string_view::npos) return false;
  const std::string_view before = source.substr(0, source.find_last_not_of(kSpaces, at - 1) + 1);
  // An attribute may stand between the two.
  return after != std::string_view::npos && source[after] == '(' &&
         (before.ends_with("void") || before.ends_with("))"));
}

// There is no preprocessor here. So it gives none if the declarations differ, or if a directive is among the
// parameters.
std::vector<KernelParameter> parameters_in_source(std::string_view source, std::string_view name) {
  std::optional<std::string_view> list;
  for (size_t at = source.find(name); at != std::string_view::npos; at = source.find(name, at + 1)) {
    if (!is_declaration_at(source, at, name.size())) continue;
    const std::string_view found = parenthesised_text(source, at);
    if (contains(found, "#") || (list && *list != found)) return {};
    list = found;
  }
  return parse_kernel_parameters(without_comments(list.value_or("")), /*has_names=*/true);
}

std::vector<KernelParameter> parameters_of(const Target& cl, cl_kernel kernel, const std::string& name) {
  const auto count = value_from<cl_uint>(cl.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  std::vector<std::string> declarations;
  for (cl_uint index = 0; index < count; ++index) {
    const std::string type = text_from(cl.clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    const std::string parameter = text_from(cl.clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
    if (type.empty() || parameter.empty()) break;
    declarations.push_back(format("{} {}", type, parameter));
  }
  std::vector<KernelParameter> parameters = parse_kernel_parameters(join(declarations, ","), /*has_names=*/true);
  if (parameters.size() == count) return parameters;

  const auto code = code_of(value_from<cl_program>(cl.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM));
  if (code && code->extension == std::string_view("cl")) parameters = parameters_in_source(code->bytes, name);
  return parameters.size() == count ? parameters : std::vector<KernelParameter>(count);
}

}  // namespace

ProgramCode ProgramCode::from_source(cl_uint count, const char** strings, const size_t* lengths) {
  if (!wants_program_code()) return {};
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    const bool has_length = lengths != nullptr && lengths[index] != 0;
    source += has_length ? std::string_view(strings[index], lengths[index]) : std::string_view(strings[index]);
  }
  return {std::move(source), "cl"};
}

ProgramCode ProgramCode::from_binary(const void* bytes, size_t size, const char* extension) {
  if (!trace::is_saving_programs()) return {};
  return {std::string(static_cast<const char*>(bytes), size), extension};
}

void remember_program(cl_program program, ProgramCode code) {
  auto shared = std::make_shared<const ProgramCode>(std::move(code));
  const std::lock_guard lock(process_mutex<KnownObjects>());
  KnownObjects::instance().programs[program] = std::move(shared);
}

void save_program(cl_program program, const char* options) {
  const auto code = code_of(program);
  if (code && !code->bytes.empty())
    trace::save_program("OpenCL", code->bytes, code->extension, options != nullptr ? options : "");
}

std::string log_of_failed_build(const Target& cl, cl_program program) {
  if (program == nullptr || !trace::needs().arguments) return "";
  std::vector<cl_device_id> devices(value_from<cl_uint>(cl.clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
  if (devices.empty()) return "";
  cl.clGetProgramInfo(program, CL_PROGRAM_DEVICES, devices.size() * sizeof(void*), devices.data(), nullptr);
  std::string log;
  for (cl_device_id device : devices) {
    const auto status = value_from<cl_build_status>(cl.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
    if (status != CL_BUILD_NONE) log += text_from(cl.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }
  return log;
}

void remember_kernel(const Target& cl, cl_kernel kernel) {
  KnownKernel known{text_from(cl.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), {}, {}};
  if (known.name.empty()) known.name = "unnamed kernel";
  if (trace::needs().details) known.parameters = parameters_of(cl, kernel, known.name);
  known.arguments.resize(known.parameters.size(), "unset");
  const std::lock_guard lock(process_mutex<KnownObjects>());
  KnownObjects::instance().kernels[kernel] = std::move(known);
}

void remember_clone(cl_kernel clone, cl_kernel original) {
  const std::lock_guard lock(process_mutex<KnownObjects>());
  auto& kernels = KnownObjects::instance().kernels;
  kernels.erase(clone);
  if (const auto found = kernels.find(original); found != kernels.end()) kernels.emplace(clone, found->second);
}

std::string remember_argument(cl_kernel kernel, cl_uint index, const void* value, size_t size) {
  const std::lock_guard lock(process_mutex<KnownObjects>());
  const auto found = KnownObjects::instance().kernels.find(kernel);
  if (found == KnownObjects::instance().kernels.end() || index >= found->second.parameters.size()) return "";
  const KernelParameter& parameter = found->second.parameters[index];
  std::string& text = found->second.arguments[index];
  text.clear();
  if (value != nullptr) {
    append_kernel_argument(text, parameter, value, size);
  } else {
    text = format("{}{}{{{} bytes, no value}}", parameter.name, parameter.name.empty() ? "" : "=", size);
  }
  return text;
}

KernelLaunch describe_launch(const Target& cl, cl_kernel kernel, bool is_valid) {
  std::unique_lock lock(process_mutex<KnownObjects>());
  auto& kernels = KnownObjects::instance().kernels;
  if (is_valid && !kernels.contains(kernel)) {
    lock.unlock();
    remember_kernel(cl, kernel);
    lock.lock();
  }
  const auto found = kernels.find(kernel);
  if (found == kernels.end()) return {};
  return {found->second.name, join(found->second.arguments, ", ")};
}

}  // namespace shim::forward::opencl
