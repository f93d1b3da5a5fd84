// The interposer is preloaded, so a program that links a driver's function calls ours. It does so whatever its own copy
// of the library is called and wherever that is. This file finds that copy.
#include "loader/forward/interposer/linking.hpp"

#include <dlfcn.h>

#include "loader/forward/linking.hpp"
#include "loader/forward/loaded_files.hpp"

// The linker defines these at the start of this library and at the end of its code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];  // NOLINT(bugprone-reserved-identifier)

namespace shim::forward {
namespace {

// A look-up in a library covers its dependencies too.
void* definition_in(loader::Library library, const char* symbol) {
  if (!library) return nullptr;
  void* address = library.symbol(symbol);
  library.close();
  return is_in_interposer(address) ? nullptr : address;
}

}  // namespace

const bool kIsInterposer = true;

bool is_in_interposer(const void* address) {
  return std::less_equal<const void*>()(__ehdr_start, address) && std::less<const void*>()(address, __etext);
}

bool is_library_chosen(Setting library_setting) { return !settings::get(library_setting).empty(); }

void* definition_visible_to(const char* symbol, const void* caller) {
  void* address = gpushim_real_dlsym(RTLD_NEXT, symbol);
  return address != nullptr ? address : definition_in(library_containing(caller), symbol);
}

void* definition_anywhere(const char* symbol, const void* caller) {
  void* address = definition_visible_to(symbol, caller);
  if (address != nullptr) return address;
  // After a tail call or a call through a pointer, the return address is in some other library.
  for (const std::string& file : loaded_files()) {
    if (address == nullptr) address = definition_in(loader::Library::already_open(file), symbol);
  }
  return address;
}

void* original_definition(const char* symbol, const void* caller, Setting library_setting) {
  void* address = is_library_chosen(library_setting) ? nullptr : definition_anywhere(symbol, caller);
  // The address is remembered, so the library is opened once more, and stays loaded if the program closes its own.
  if (address != nullptr) library_containing(address);
  return address;
}

}  // namespace shim::forward
