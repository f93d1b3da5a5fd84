// Answers a program's dlsym of a function that can be traced. The program's own library does the finding, so the answer
// is null exactly when it would be without the interposer.
#include <dlfcn.h>

#include <cstring>

#include "loader/forward/call.hpp"
#include "loader/forward/cuda/driver.hpp"
#include "loader/forward/interposer/linking.hpp"
#include "loader/forward/interposer/name_clashes.hpp"
#include "loader/forward/interposer/process.hpp"
#include "loader/forward/interposer/tools.hpp"
#include "loader/forward/linking.hpp"
#include "loader/forward/loaded_files.hpp"
#include "loader/forward/opencl/router.hpp"
#include "support/text.hpp"

namespace shim::forward {
namespace {

bool has_prefix(const char* name, std::string_view prefix) {
  return std::strncmp(name, prefix.data(), prefix.size()) == 0 && name[prefix.size()] >= 'A' &&
         name[prefix.size()] <= 'Z';
}

// Null if the name belongs to none of the APIs.
const FunctionTable* table_for(const char* name) {
  if (has_prefix(name, "cl")) return &opencl::kFunctions;
  if (has_prefix(name, "cu")) return &cuda::kFunctions;
  if (has_prefix(name, "nvrtc")) return &nvrtc::kFunctions;
  return has_prefix(name, "cupti") ? &cupti::kFunctions : nullptr;
}

bool is_library_chosen_for(const FunctionTable* table) {
  if (table == &cuda::kFunctions) return is_library_chosen(Setting::cuda_library);
  return table == &opencl::kFunctions && is_library_chosen(Setting::opencl_library);
}

// An ICD loader looks up functions in its vendors, and CUPTI in the driver. Those are not the program's calls. Tracing
// CUPTI's could also start CUPTI from within itself.
bool is_part_of_driver(const void* caller) {
  const std::string file = file_containing(caller);
  if (contains(file, "/libcupti")) return true;
  loader::Library library = library_containing(caller);
  if (!library) return false;
  const bool is_opencl = file_containing(library.symbol("clGetPlatformIDs")) == file;
  library.close();
  return is_opencl;
}

void* wrap_if_traced(const FunctionTable& table, Function& function, void* address, const void* caller) {
  if (Call::depth() > 0 || is_part_of_driver(caller) || !trace::enabled()) return address;
  // A wrapper stands for its address for good, so the library is opened once more, and stays loaded.
  library_containing(address);
  const bool is_opencl = &table == &opencl::kFunctions;
  return table.wrap(function, {address, is_opencl ? &opencl::Target::of_library_containing(address) : nullptr});
}

void* look_up(void* library, const char* name, const void* caller) {
  const FunctionTable& table = *table_for(name);
  void* address = gpushim_real_dlsym(library, name);
  Function* function = table.find(name);
  if (function == nullptr) {
    // The empty library that stands in for libcuda has only our exports, and the real one may have more.
    const bool is_empty_library = address == nullptr && gpushim_real_dlsym(library, "gpushim_interposer") != nullptr;
    return is_empty_library ? cuda::driver().address(name) : address;
  }
  // Our own export must not make a program believe that it has loaded the library.
  const bool is_own = is_in_interposer(address);
  if (is_own && is_library_chosen_for(&table)) {
    const bool needs_real_driver = &table == &cuda::kFunctions && is_part_of_driver(caller);
    return needs_real_driver ? cuda::driver().address(name) : address;
  }
  if (is_own || (address == nullptr && library == RTLD_DEFAULT)) address = definition_visible_to(name, caller);
  return address != nullptr ? wrap_if_traced(table, *function, address, caller) : nullptr;
}

}  // namespace
}  // namespace shim::forward

extern "C" bool gpushim_is_traced_lookup(void* library, const char* name) noexcept try {
  using namespace shim::forward;
  // A library is nearly always entered through a look-up, so this comes before its code runs.
  if (has_process_started) undo_name_clashes();
  const FunctionTable* table = table_for(name);
  if (table == nullptr || shim::loader::Library::is_looking_up) return false;
  if (table->find(name) != nullptr) return true;
  return library != RTLD_DEFAULT && table == &cuda::kFunctions && is_library_chosen_for(table);
} catch (const std::exception&) {
  return false;
}

extern "C" void* gpushim_traced_lookup(void* library, const char* name, const void* caller) noexcept try {
  void* address = shim::forward::look_up(library, name, caller);
  // dlerror() must speak of the program's look-up, and not of ours.
  dlerror();
  if (address == nullptr) {
    // Repeating the look-up sets the error. If it finds our own export, the one after that fails in its place.
    const bool is_hidden = gpushim_real_dlsym(library, name) != nullptr;
    if (is_hidden) gpushim_real_dlsym(RTLD_NEXT, name);
  }
  return address;
} catch (const std::exception&) {
  return gpushim_real_dlsym(library, name);
}
