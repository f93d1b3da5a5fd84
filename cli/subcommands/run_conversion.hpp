// Refuses a .npy file whose type is wrong for its parameter, and says how to convert it.
#pragma once

#include <gpushim.h>

#include <string>

#include "cli/numbers.hpp"

namespace gpushim::cli {

// Throws an Error that ends in a shell command, which writes a converted copy of the file.
void check_file_type(const std::string& file, const NumberType& type, const gpushim_parameter& parameter);

}  // namespace gpushim::cli
