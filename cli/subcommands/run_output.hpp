// How `gpushim run` prints and saves its buffers after the launch.
#pragma once

#include <gpushim.hpp>
#include <iosfwd>

#include "cli/subcommands/run_launch.hpp"

namespace gpushim::cli {

// Text shows only the ends of a long buffer. JSON has every value.
void print_run(const DeviceRun& run);
void print_run_as_json(const DeviceRun& run);

// Prints a line of text for each buffer.
void print_buffers(const DeviceRun& run, std::string_view indent);

void write_npy(std::ostream& file, const Argument& argument);

}  // namespace gpushim::cli
