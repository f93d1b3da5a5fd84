// linking.hpp for a program that is linked with the static libraries.
#include "loader/forward/linking.hpp"

namespace shim::forward {

const bool kIsInterposer = false;

bool is_in_interposer(const void* /*address*/) { return false; }

void* original_definition(const char* /*symbol*/, const void* /*caller*/, Setting /*library_setting*/) {
  return nullptr;
}

}  // namespace shim::forward
