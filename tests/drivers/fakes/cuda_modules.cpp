// The fake libcuda's modules and launches. It compiles nothing: it reads the parameters, and kernels.cpp has the code.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "cuda.hpp"
#include "kernels.hpp"

namespace fake::cuda {

struct Function {
  Context* context;
  std::string name;
  std::vector<size_t> offsets{}, sizes{};  // of its parameters
  int cluster_width = 0;                   // that it declares
  std::shared_ptr<int> lifetime_token = std::make_shared<int>();
};

struct Module {
  Context* context;
  std::deque<Function> functions{};
  Address counter = 0;  // the one global that a module may declare
  Counted<kProgram> counted{};
};

struct Log {
  Log(unsigned count, const int* options, void** values) {
    constexpr int kErrorBuffer = 5, kErrorBufferSize = 6;
    for (unsigned index = 0; index < count; ++index) {
      if (options[index] == kErrorBuffer) buffer = static_cast<char*>(values[index]);
      if (options[index] == kErrorBufferSize) size = &values[index];
    }
  }
  Status refuse(Status status, const std::string& text) const {
    if (buffer != nullptr && size != nullptr) {
      std::snprintf(buffer, uintptr_t(*size), "ptxas fatal   : %s", text.c_str());
      *size = reinterpret_cast<void*>(std::strlen(buffer));
    }
    return status;
  }

  char* buffer = nullptr;
  void** size = nullptr;
};

struct Link {
  Context* context;
  Log log;
  std::string text{};
  Counted<kProgram> counted{};
};

namespace {

constexpr const char* kCubin = ".entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y) {";

// The word after each use of a directive.
std::vector<std::string> words_after(const std::string& text, const std::string& directive) {
  std::vector<std::string> words;
  for (size_t at = text.find(directive + ' '); at != std::string::npos; at = text.find(directive + ' ', at)) {
    at = text.find_first_not_of(' ', at + directive.size());
    words.push_back(text.substr(at, text.find_first_of(" ,;(\r\n", at) - at));
  }
  return words;
}

Status check_ptx(const std::string& text, const Log& log) {
  if (text.starts_with("\xef\xbb\xbf")) return kInvalidImage;
  if (std::any_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) != 0; })) {
    return log.refuse(kInvalidPtx, "Unexpected non-ASCII character");
  }
  const auto versions = words_after(text, ".version"), targets = words_after(text, ".target");
  if (versions.empty() || targets.empty()) return kInvalidImage;
  const int version = 10 * std::atoi(versions[0].c_str()) + (versions[0].back() - '0');
  if (version > max_ptx_version()) {
    return log.refuse(kUnsupportedPtxVersion, "Unsupported .version " + versions[0]);
  }
  if (std::atoi(targets[0].c_str() + std::strlen("sm_")) > architecture()) {
    return log.refuse(kInvalidPtx, "SM version specified by .target is higher than default SM version assumed");
  }
  if (version < 80 && text.find("elect.sync") != std::string::npos) {
    return log.refuse(kInvalidPtx, "Feature 'elect' requires PTX ISA .version 8.0 or later");
  }
  return kSuccess;
}

// A parameter looks like ".param .u32 name" or ".param .align 16 .b8 name[32]".
void read_parameters(const std::string& text, Function& function) {
  const size_t entry = text.find(".entry " + function.name + '(');
  const size_t end = entry != std::string::npos ? text.find(')', entry) : 0;
  const auto clusters = words_after(text.substr(end, text.find('{', end) - end), ".reqnctapercluster");
  if (!clusters.empty()) function.cluster_width = std::stoi(clusters[0]);
  size_t offset = 0;
  for (size_t at = text.find(".param", entry); at < end; at = text.find(".param", at + 1)) {
    const std::string parameter = text.substr(at, text.find_first_of(",)", at) - at);
    const size_t bracket = parameter.find('[');
    size_t size = std::stoul(parameter.substr(parameter.find_first_of("123456789"))) / 8;
    size_t alignment = size;
    if (bracket != std::string::npos) {
      alignment = std::stoul(words_after(parameter, ".align").at(0));
      size = std::stoul(parameter.substr(bracket + 1));
    }
    offset = (offset + alignment - 1) / alignment * alignment;
    function.offsets.push_back(offset);
    function.sizes.push_back(size);
    offset += size;
  }
}

Status read_arguments(const Function& function, std::vector<Argument>& arguments, void** pointers, void** extra) {
  if (function.sizes.empty()) return kSuccess;
  if ((pointers == nullptr) == (extra == nullptr)) return kInvalidValue;
  // `extra` is a list of keys and values.
  constexpr uintptr_t kBufferPointer = 1, kBufferSize = 2;
  const char* packed = nullptr;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    if (uintptr_t(extra[0]) == kBufferPointer) packed = static_cast<const char*>(extra[1]);
    if (uintptr_t(extra[0]) == kBufferSize &&
        *static_cast<size_t*>(extra[1]) != function.offsets.back() + function.sizes.back())
      return kLaunchOutOfResources;
  }
  if (pointers == nullptr && packed == nullptr) return kInvalidValue;
  for (size_t index = 0; index < function.sizes.size(); ++index) {
    const char* value =
        pointers != nullptr ? static_cast<const char*>(pointers[index]) : packed + function.offsets[index];
    arguments.push_back({{value, value + function.sizes[index]}});
  }
  return kSuccess;
}

// Memory is looked up as the kernel runs, which finds out if it was freed in the meantime.
Status run(Kernel kernel, fake::Work work, const Context* context) {
  for (Argument& argument : work.arguments) {
    Address address = 0;
    if (argument.bytes.size() == sizeof address) std::memcpy(&address, argument.bytes.data(), sizeof address);
    const Allocation* allocation = allocation_of(address, 1);
    if (allocation == nullptr || allocation->context != context) continue;
    argument.reachable_bytes = std::prev(state().allocations.upper_bound(address))->first + allocation->size - address;
  }
  return kernel(work) ? kSuccess : kIllegalAddress;
}

int create_link(const char* function, unsigned count, int* options, void** values, Link** link) {
  return call(function, Requires::context, [&] {
    *link = new Link{current(), {count, options, values}};
    return kSuccess;
  });
}

int add_to_link(const char* function, Link* link, int type, const char* data) {
  return call(function, Requires::context, [&] {
    constexpr int kPtxInput = 1;
    const Status status = type == kPtxInput ? check_ptx(data, checked(link).log) : kNotSupported;
    if (status == kSuccess) link->text += data;
    return status;
  });
}

}  // namespace

Status prepare(const Launch& launch, Work& work) {
  const auto product = [](const unsigned* sizes) { return size_t(sizes[0]) * sizes[1] * sizes[2]; };
  if (product(launch.block) == 0 || product(launch.block) > 1024 || product(launch.grid) == 0) return kInvalidValue;
  const Kernel kernel = kernel_named(checked(launch.function).name);
  if (kernel == nullptr) return kNotSupported;
  const int cluster_width = launch.function->cluster_width;
  if (cluster_width != 0 && launch.grid[0] % cluster_width != 0) return kInvalidClusterSize;
  fake::Work items{};
  for (size_t axis = 0; axis < 3; ++axis) {
    items.local[axis] = launch.block[axis];
    items.global[axis] = launch.grid[axis] * items.local[axis];
  }
  if (const Status status = read_arguments(*launch.function, items.arguments, launch.pointers, launch.extra))
    return status;
  work = [kernel, items, context = current()] { return run(kernel, items, context); };
  return kSuccess;
}

std::weak_ptr<void> module_lifetime(const Function* function) { return function->lifetime_token; }

// Any ELF file stands for a cubin that holds saxpy.
FAKE_EXPORT int cuModuleLoadDataEx(Module** module, const char* image, unsigned count, int* options, void** values) {
  return call(__func__, Requires::context, [&] {
    const std::string text = image;
    const bool cubin = text.starts_with("\177ELF");
    if (const Status status =
            cubin ? Status(env_number("FAKE_CUDA_CUBIN", 0)) : check_ptx(text, {count, options, values}))
      return status;
    *module = new Module{current()};
    for (const auto& name : words_after(cubin ? kCubin : text, ".entry")) {
      read_parameters(cubin ? kCubin : text, (*module)->functions.emplace_back(Function{current(), name}));
    }
    if (text.find(".global .u32 counter;") != std::string::npos) {
      (*module)->counter = Address(new uint32_t(0));
      state().allocations[(*module)->counter] = {current(), sizeof(uint32_t), false};
    }
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleUnload(Module* module) {
  return call(__func__, Requires::context_to_clean_up, [&] {
    state().allocations.erase(checked(module).counter);
    delete reinterpret_cast<uint32_t*>(module->counter);
    delete module;
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  return call(__func__, Requires::context, [&] {
    for (Function& candidate : checked(module).functions) {
      if (candidate.name != name) continue;
      *function = &candidate;
      return kSuccess;
    }
    return kNotFound;
  });
}

FAKE_EXPORT int cuModuleGetGlobal_v2(Address* address, size_t* size, Module* module, const char* name) {
  return call(__func__, Requires::context, [&] {
    if (checked(module).counter == 0 || std::string_view(name) != "counter") return kNotFound;
    *address = module->counter;
    *size = sizeof(uint32_t);
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleGetFunctionCount(unsigned* count, Module* module) {
  return call(__func__, Requires::context, [&] {
    *count = unsigned(checked(module).functions.size());
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleEnumerateFunctions(Function** functions, unsigned count, Module* module) {
  return call(__func__, Requires::context, [&] {
    for (size_t index = 0; index < std::min<size_t>(count, checked(module).functions.size()); ++index) {
      functions[index] = &module->functions[index];
    }
    return kSuccess;
  });
}

FAKE_EXPORT int cuLinkCreate(unsigned count, int* options, void** values, Link** link) {
  return create_link(__func__, count, options, values, link);
}

FAKE_EXPORT int cuLinkCreate_v2(unsigned count, int* options, void** values, Link** link) {
  return create_link(__func__, count, options, values, link);
}

FAKE_EXPORT int cuLinkAddData(Link* link, int type, char* data, size_t, const char*, unsigned, int*, void**) {
  return add_to_link(__func__, link, type, data);
}

FAKE_EXPORT int cuLinkAddData_v2(Link* link, int type, char* data, size_t, const char*, unsigned, int*, void**) {
  return add_to_link(__func__, link, type, data);
}

FAKE_EXPORT int cuLinkComplete(Link* link, void** image, size_t* size) {
  return call(__func__, Requires::context, [&] {
    *image = checked(link).text.data();
    if (size != nullptr) *size = link->text.size() + 1;
    return kSuccess;
  });
}

FAKE_EXPORT int cuLinkDestroy(Link* link) {
  return call(__func__, Requires::context_to_clean_up, [&] {
    delete &checked(link);
    return kSuccess;
  });
}

FAKE_EXPORT int cuFuncGetName(const char** name, Function* function) {
  return call(__func__, Requires::context, [&] {
    *name = checked(function).name.c_str();
    return kSuccess;
  });
}

FAKE_EXPORT int cuFuncGetParamInfo(Function* function, size_t index, size_t* offset, size_t* size) {
  return call(__func__, Requires::context, [&] {
    if (index >= checked(function).sizes.size()) return kInvalidValue;
    *offset = function->offsets[index];
    if (size != nullptr) *size = function->sizes[index];
    return kSuccess;
  });
}

FAKE_EXPORT int cuFuncGetAttribute(int* value, int attribute, Function* function) {
  return call(__func__, Requires::context, [&] {
    constexpr int kMaxThreads = 0, kRegisters = 4, kMaxDynamicShared = 8;
    constexpr int kClusterWidth = 11, kClusterHeight = 12, kClusterDepth = 13;
    checked(function);
    switch (attribute) {
      case kMaxThreads: *value = 1024; break;
      case kRegisters: *value = 16; break;
      case kMaxDynamicShared: *value = 48 << 10; break;
      case kClusterWidth: *value = function->cluster_width; break;
      case kClusterHeight:
      case kClusterDepth: *value = function->cluster_width != 0 ? 1 : 0; break;
      default: *value = 0;
    }
    return kSuccess;
  });
}

FAKE_EXPORT int cuFuncSetAttribute(Function* function, int /*attribute*/, int /*value*/) {
  return call(__func__, Requires::context, [&] {
    checked(function);
    return kSuccess;
  });
}

FAKE_EXPORT int cuLaunchKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned /*shared_bytes*/, Stream* stream,
                               void** pointers, void** extra) {
  return call_in_stream_context(stream, __func__, [&]() -> int {
    if (is_variant("cuda_no_launch")) return kOperatingSystem;
    Work work;
    const Launch launch{function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, 0, pointers, extra};
    if (const Status status = prepare(launch, work)) return status;
    return submit(stream, work);
  });
}

}  // namespace fake::cuda
