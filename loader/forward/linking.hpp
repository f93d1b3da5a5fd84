// What differs between the interposer (interposer/linking.cpp) and the static libraries (relinked.cpp).
#pragma once

#include "support/settings.hpp"

namespace shim::forward {

extern const bool kIsInterposer;

bool is_in_interposer(const void* address);

// The definition that the code at `caller` would have been bound to without the interposer. It is null in a relinked
// program, and if `library_setting` is set, and if there is none. gpushim's own search then finds the driver.
void* original_definition(const char* symbol, const void* caller, Setting library_setting);

}  // namespace shim::forward
