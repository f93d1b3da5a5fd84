// A vector that `gpushim run` takes by its elements, such as 1,2,3,4 for a float4.
#pragma once

#include <gpushim.h>

#include <string>
#include <string_view>

#include "cli/numbers.hpp"

namespace gpushim::cli {

// Returns the bytes of the vector for that parameter, with any padding. `stated` is the type that the user gave, or
// null. Throws an Error that names the parameter if the list does not fit it.
std::string vector_bytes(std::string_view list, const NumberType* stated, const gpushim_parameter& parameter);

}  // namespace gpushim::cli
