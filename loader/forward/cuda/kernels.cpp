// A kernel's types come from its mangled name or from its PTX, and its sizes from the driver, from CUDA 12.4 on.
#include "loader/forward/cuda/kernels.hpp"

#include <array>
#include <map>
#include <optional>
#include <unordered_map>

#include "support/demangle.hpp"
#include "support/once.hpp"
#include "support/text.hpp"
#include "support/trace/trace.hpp"

namespace shim::forward::cuda {
namespace {

struct KnownKernel {
  const void* program = nullptr;  // null if the program did not get the kernel by name
  std::string symbol;
  std::optional<std::string> ptx_parameters;
  const Kernel* described = nullptr;  // made at the first launch, since most kernels are never launched
};

struct KnownProgram {
  std::map<std::string, std::string, std::less<>> ptx_parameters;  // by symbol
  std::vector<const void*> kernels;
};

// Hold process_mutex<KernelRegistry>() to use it.
struct KernelRegistry {
  static KernelRegistry& instance() {
    static auto& registry = *new KernelRegistry;  // programs are unloaded by exit handlers too
    return registry;
  }

  // A launch looks here first, which takes one read of memory where the map takes several.
  std::pair<const void*, const Kernel*>& recent_entry(const void* handle) {
    return recent[reinterpret_cast<uintptr_t>(handle) / 16 % recent.size()];
  }

  void remove(const void* handle) {
    recent_entry(handle) = {};
    kernels.erase(handle);
  }

  void add(const void* handle, KnownKernel kernel) {
    recent_entry(handle) = {};
    const auto known = kernels.find(handle);
    if (known == kernels.end() || known->second.program != kernel.program)
      programs[kernel.program].kernels.push_back(handle);
    kernels[handle] = std::move(kernel);
  }

  void forget(const void* program) {
    for (const void* handle : programs[program].kernels) {
      const auto known = kernels.find(handle);
      if (known != kernels.end() && known->second.program == program) remove(handle);
    }
    programs.erase(program);
  }

  std::unordered_map<const void*, KnownKernel> kernels;
  std::unordered_map<const void*, KnownProgram> programs;
  std::array<std::pair<const void*, const Kernel*>, 509> recent{};  // direct-mapped
  // Descriptions are never freed, so each is kept once, however often its program is loaded.
  std::map<std::string, Kernel> descriptions;
};

std::string symbol_from_driver(const Queries& cu, CUfunction handle) {
  const char* symbol = nullptr;
  const bool has_symbol =
      cu.cuFuncGetName(&symbol, handle) == kSuccess || cu.cuKernelGetName(&symbol, handle) == kSuccess;
  return has_symbol && symbol != nullptr ? symbol : "";
}

// A launch takes a CUfunction or a CUkernel, and each has its own query.
std::vector<Kernel::Parameter> layout_from_driver(const Queries& cu, CUfunction handle) {
  std::vector<Kernel::Parameter> parameters;
  for (const auto& query : {cu.cuFuncGetParamInfo, cu.cuKernelGetParamInfo}) {
    Kernel::Parameter next;
    while (query(handle, parameters.size(), &next.offset, &next.driver_size) == kSuccess) parameters.push_back(next);
    if (!parameters.empty()) break;
  }
  return parameters;
}

std::vector<Kernel::Parameter> parameters_of(const Queries& cu, CUfunction handle, const Demangled& demangled,
                                             const std::optional<std::string>& ptx_parameters) {
  const std::vector<KernelParameter> declared =
      demangled.parameters ? parse_kernel_parameters(*demangled.parameters, /*has_names=*/false)
                           : parse_kernel_parameters(ptx_parameters.value_or(""), /*has_names=*/true);
  std::vector<Kernel::Parameter> parameters = layout_from_driver(cu, handle);
  // If the driver cannot count the parameters, only PTX is trusted to. Reading one too many could crash.
  if (cu.cuFuncGetParamInfo.address == nullptr && ptx_parameters)
    parameters.resize(parse_kernel_parameters(*ptx_parameters, /*has_names=*/true).size());
  if (parameters.size() != declared.size()) return parameters;
  for (size_t index = 0; index < declared.size(); ++index) {
    static_cast<KernelParameter&>(parameters[index]) = declared[index];
    // Compilers call them KERNEL_param_0 and so on, which says nothing.
    if (contains(declared[index].name, "_param_")) parameters[index].name.clear();
  }
  return parameters;
}

[[gnu::noinline]] const Kernel* describe_at_first_launch(const Queries& cu, CUfunction handle, KnownKernel known,
                                                         bool is_valid) {
  if (known.symbol.empty()) known.symbol = symbol_from_driver(cu, handle);
  const Demangled demangled = demangle(known.symbol);
  Kernel kernel;
  kernel.name = known.symbol.empty() ? format("unnamed kernel {}", static_cast<const void*>(handle)) : demangled.name;
  kernel.has_plain_name = trace::is_plain_text(kernel.name);
  if (is_valid) kernel.parameters = parameters_of(cu, handle, demangled, known.ptx_parameters);

  std::string identity = format("{} {} {}", kernel.name, known.symbol, known.ptx_parameters.value_or(""));
  for (const Kernel::Parameter& parameter : kernel.parameters)
    identity += format(" {}+{}", parameter.offset, parameter.driver_size);
  const std::lock_guard lock(process_mutex<KernelRegistry>());
  KernelRegistry& registry = KernelRegistry::instance();
  const Kernel* kept = &registry.descriptions.try_emplace(identity, std::move(kernel)).first->second;
  known.described = kept;
  if (is_valid) registry.add(handle, std::move(known));
  return kept;
}

// cuLaunchKernel's `extra` is a list of keys and values. Returns the packed arguments, if it has them.
std::string_view packed_arguments(void** extra) {
  constexpr uintptr_t kBufferPointer = 1, kBufferSize = 2;  // CU_LAUNCH_PARAM_BUFFER_POINTER and _SIZE
  const char* buffer = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    if (reinterpret_cast<uintptr_t>(extra[0]) == kBufferPointer) buffer = static_cast<const char*>(extra[1]);
    if (reinterpret_cast<uintptr_t>(extra[0]) == kBufferSize) size = *static_cast<const size_t*>(extra[1]);
  }
  return {buffer, buffer != nullptr ? size : 0};
}

}  // namespace

void Kernel::append_arguments(std::string& text, void** pointers, void** extra) const {
  if (parameters.empty()) return;
  const std::string_view packed = packed_arguments(extra);
  for (size_t index = 0; index < parameters.size(); ++index) {
    const Parameter& parameter = parameters[index];
    const bool is_packed = parameter.driver_size != 0 && parameter.offset + parameter.driver_size <= packed.size();
    const void* value = is_packed ? packed.data() + parameter.offset : nullptr;
    if (pointers != nullptr) value = pointers[index];
    text += index == 0 ? ", arguments=(" : ", ";
    if (value != nullptr) {
      append_kernel_argument(text, parameter, value, parameter.driver_size);
    } else {
      text += "{...}";
    }
  }
  text += ')';
}

void remember_ptx(const void* program, std::string_view text) {
  constexpr std::string_view kEntry = ".entry";
  decltype(KnownProgram::ptx_parameters) by_symbol;
  for (size_t at = text.find(kEntry); at != std::string_view::npos; at = text.find(kEntry, at + 1)) {
    const size_t name_start = at + kEntry.size(), name_end = text.find_first_of("({", name_start);
    if (name_end == std::string_view::npos || text[name_end] != '(') continue;
    const std::string_view list = parenthesised_text(text, name_end);
    // A comment could hold a comma.
    if (!contains(list, "/")) by_symbol.emplace(trim(text.substr(name_start, name_end - name_start)), list);
  }
  const std::lock_guard lock(process_mutex<KernelRegistry>());
  KernelRegistry::instance().programs[program].ptx_parameters = std::move(by_symbol);
}

void remember_kernel(const void* handle, const void* program, const char* symbol) {
  const std::lock_guard lock(process_mutex<KernelRegistry>());
  KernelRegistry& registry = KernelRegistry::instance();
  // Some programs get a kernel again before each launch.
  const auto known = registry.kernels.find(handle);
  if (known != registry.kernels.end() && known->second.program == program && known->second.symbol == symbol) return;

  KnownKernel kernel{program, symbol, std::nullopt, nullptr};
  const auto& ptx_parameters = registry.programs[program].ptx_parameters;
  if (const auto found = ptx_parameters.find(symbol); found != ptx_parameters.end())
    kernel.ptx_parameters = found->second;
  registry.add(handle, std::move(kernel));
}

void remember_same_kernel(const void* handle, const void* original) {
  const std::lock_guard lock(process_mutex<KernelRegistry>());
  KernelRegistry& registry = KernelRegistry::instance();
  const auto from = registry.kernels.find(original), known = registry.kernels.find(handle);
  if (from == registry.kernels.end()) {
    registry.remove(handle);
  } else if (known == registry.kernels.end() || known->second.symbol != from->second.symbol) {
    registry.add(handle, from->second);
  }
}

void forget_program(const void* program) {
  const std::lock_guard lock(process_mutex<KernelRegistry>());
  KernelRegistry::instance().forget(program);
  // The kernels of no known program may have been this one's, and the driver may reuse their handles.
  KernelRegistry::instance().forget(nullptr);
}

[[gnu::hot]] const Kernel* describe_kernel(const Queries& cu, CUfunction handle, bool is_valid) {
  std::unique_lock lock(process_mutex<KernelRegistry>());
  KernelRegistry& registry = KernelRegistry::instance();
  auto& recent = registry.recent_entry(handle);
  if (recent.first == handle) return recent.second;
  const auto found = registry.kernels.find(handle);
  if (found != registry.kernels.end() && found->second.described != nullptr) {
    recent = {handle, found->second.described};
    return recent.second;
  }
  const KnownKernel known = found != registry.kernels.end() ? found->second : KnownKernel();
  lock.unlock();
  return known.symbol.empty() && !is_valid ? nullptr : describe_at_first_launch(cu, handle, known, is_valid);
}

}  // namespace shim::forward::cuda
