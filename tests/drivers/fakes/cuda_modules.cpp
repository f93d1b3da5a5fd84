// The fake libcuda's modules and launches. It compiles nothing: the kernels saxpy and fault are native code here.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "cuda.hpp"

namespace fake::cuda {

struct Function {
  Context* context;
  std::string name;
  std::shared_ptr<int> life = std::make_shared<int>();
};

struct Module {
  Context* context;
  std::deque<Function> functions{};
  Address counter = 0;  // the one global that a module may declare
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
};

namespace {

struct Saxpy {
  float a;
  Address x, y;
};
constexpr size_t kSaxpyOffsets[]{0, 8, 16}, kSaxpySizes[]{4, 8, 8};

// The word after each use of a directive.
std::vector<std::string> words_after(const std::string& text, const std::string& directive) {
  std::vector<std::string> words;
  for (size_t at = 0; (at = text.find(directive + ' ', at)) != std::string::npos;) {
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
  if (version > newest_ptx()) {
    return log.refuse(kUnsupportedPtxVersion, "Unsupported .version " + versions[0]);
  }
  if (std::atoi(targets[0].c_str() + std::strlen("sm_")) > kArchitecture) {
    return log.refuse(kInvalidPtx, "SM version specified by .target is higher than default SM version assumed");
  }
  if (version < 80 && text.find("elect.sync") != std::string::npos) {
    return log.refuse(kInvalidPtx, "Feature 'elect' requires PTX ISA .version 8.0 or later");
  }
  return kSuccess;
}

Status read_arguments(Saxpy& arguments, void** separate, void** extra) {
  if ((separate == nullptr) == (extra == nullptr)) return kInvalidValue;
  const char* packed = nullptr;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    if (uintptr_t(extra[0]) == 1) packed = static_cast<const char*>(extra[1]);
    if (uintptr_t(extra[0]) == 2 && *static_cast<size_t*>(extra[1]) != sizeof arguments) return kLaunchOutOfResources;
  }
  if (separate == nullptr && packed == nullptr) return kInvalidValue;
  for (size_t index = 0; index < 3; ++index) {
    std::memcpy(reinterpret_cast<char*>(&arguments) + kSaxpyOffsets[index],
                separate != nullptr ? separate[index] : packed + kSaxpyOffsets[index], kSaxpySizes[index]);
  }
  return kSuccess;
}

Status run_saxpy(const Saxpy& arguments, size_t items, const Context* context) {
  for (const Address address : {arguments.x, arguments.y}) {
    const Allocation* allocation = allocation_of(address, items * sizeof(float));
    if (allocation == nullptr || allocation->context != context) return kIllegalAddress;
  }
  const auto* x = reinterpret_cast<const float*>(arguments.x);
  auto* y = reinterpret_cast<float*>(arguments.y);
  for (size_t index = 0; index < items; ++index) y[index] += arguments.a * x[index];
  return kSuccess;
}

int create_link(const char* function, unsigned count, int* options, void** values, Link** link) {
  return call(function, Needs::context, [&] { return *link = new Link{current(), {count, options, values}}, 0; });
}

int add_to_link(const char* function, Link* link, int type, const char* data) {
  return call(function, Needs::context, [&] {
    constexpr int kPtxInput = 1;
    const Status status = type == kPtxInput ? check_ptx(data, own(link).log) : kNotSupported;
    if (status == kSuccess) link->text += data;
    return status;
  });
}

}  // namespace

Status prepare(const Launch& launch, Work& work) {
  const auto product = [](const unsigned* sizes) { return size_t(sizes[0]) * sizes[1] * sizes[2]; };
  if (product(launch.block) == 0 || product(launch.block) > 1024 || product(launch.grid) == 0) return kInvalidValue;
  if (own(launch.function).name == "fault") return work = [] { return kIllegalAddress; }, kSuccess;
  if (launch.function->name != "saxpy") return kNotSupported;
  Saxpy arguments{};
  if (const Status status = read_arguments(arguments, launch.separate, launch.extra)) return status;
  work = [arguments, items = size_t(launch.grid[0]) * launch.block[0], context = current()] {
    return run_saxpy(arguments, items, context);
  };
  return kSuccess;
}

std::weak_ptr<void> module_life(const Function* function) { return function->life; }

// Any ELF file stands for a cubin that holds saxpy.
FAKE_EXPORT int cuModuleLoadDataEx(Module** module, const char* image, unsigned count, int* options, void** values) {
  return call(__func__, Needs::context, [&] {
    const std::string text = image;
    const bool cubin = text.starts_with("\177ELF");
    if (const Status status = cubin ? kSuccess : check_ptx(text, {count, options, values})) return status;
    *module = new Module{current()};
    for (const auto& name : words_after(cubin ? ".entry saxpy" : text, ".entry")) {
      (*module)->functions.push_back({current(), name});
    }
    if (text.find(".global .u32 counter;") != std::string::npos) {
      (*module)->counter = Address(new uint32_t(0));
      state().allocations[(*module)->counter] = {current(), sizeof(uint32_t), false};
    }
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleUnload(Module* module) {
  return call(__func__, Needs::context_to_clean_up, [&] {
    state().allocations.erase(own(module).counter);
    delete reinterpret_cast<uint32_t*>(module->counter);
    delete module;
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  return call(__func__, Needs::context, [&] {
    for (Function& candidate : own(module).functions) {
      if (candidate.name == name) return *function = &candidate, kSuccess;
    }
    return kNotFound;
  });
}

FAKE_EXPORT int cuModuleGetGlobal_v2(Address* address, size_t* size, Module* module, const char* name) {
  return call(__func__, Needs::context, [&] {
    if (own(module).counter == 0 || std::string_view(name) != "counter") return kNotFound;
    *address = module->counter;
    *size = sizeof(uint32_t);
    return kSuccess;
  });
}

FAKE_EXPORT int cuModuleGetFunctionCount(unsigned* count, Module* module) {
  return call(__func__, Needs::context, [&] { return *count = unsigned(own(module).functions.size()), kSuccess; });
}

FAKE_EXPORT int cuModuleEnumerateFunctions(Function** functions, unsigned count, Module* module) {
  return call(__func__, Needs::context, [&] {
    for (size_t index = 0; index < std::min<size_t>(count, own(module).functions.size()); ++index) {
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
  return call(__func__, Needs::context, [&] {
    *image = own(link).text.data();
    if (size != nullptr) *size = link->text.size() + 1;
    return kSuccess;
  });
}

FAKE_EXPORT int cuLinkDestroy(Link* link) {
  return call(__func__, Needs::context_to_clean_up, [&] { return delete &own(link), kSuccess; });
}

FAKE_EXPORT int cuFuncGetName(const char** name, Function* function) {
  return call(__func__, Needs::context, [&] { return *name = own(function).name.c_str(), kSuccess; });
}

FAKE_EXPORT int cuFuncGetParamInfo(Function* function, size_t index, size_t* offset, size_t* size) {
  return call(__func__, Needs::context, [&] {
    if (own(function).name != "saxpy" || index >= 3) return kInvalidValue;
    *offset = kSaxpyOffsets[index];
    if (size != nullptr) *size = kSaxpySizes[index];
    return kSuccess;
  });
}

FAKE_EXPORT int cuFuncGetAttribute(int* value, int attribute, Function* function) {
  return call(__func__, Needs::context, [&] {
    constexpr int kMostThreads = 0, kRegisters = 4, kMostDynamicShared = 8;
    own(function);
    *value = attribute == kMostThreads ? 1024 : attribute == kRegisters ? 16 : 0;
    if (attribute == kMostDynamicShared) *value = 48 << 10;
    return kSuccess;
  });
}

FAKE_EXPORT int cuFuncSetAttribute(Function* function, int /*attribute*/, int /*value*/) {
  return call(__func__, Needs::context, [&] { return own(function), kSuccess; });
}

FAKE_EXPORT int cuLaunchKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned /*shared_bytes*/, Stream* stream,
                               void** separate, void** extra) {
  return call(__func__, Needs::context, [&]() -> int {
    Work work;
    const Launch launch{function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, 0, separate, extra};
    if (const Status status = prepare(launch, work)) return status;
    return submit(stream, work);
  });
}

}  // namespace fake::cuda
