// Finds the definitions that the interposer's exports hide.
#pragma once

#include "support/settings.hpp"

// The C library's dlsym, which dlsym.c replaces. With RTLD_NEXT it searches the libraries after the interposer.
extern "C" void* gpushim_real_dlsym(void* library, const char* name);

namespace shim::forward {

// Whether the user has chosen this driver's library. The interposer then stands in for the one that the program asks
// for.
bool is_library_chosen(Setting library_setting);

// What the dynamic linker would find for the code at `caller`: a global definition, or one in the caller's own
// dependencies. Null if there is none.
void* definition_visible_to(const char* symbol, const void* caller);

// Like definition_visible_to(), for a function that has been called, and so must exist somewhere.
void* definition_anywhere(const char* symbol, const void* caller);

}  // namespace shim::forward
