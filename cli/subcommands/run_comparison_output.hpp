// How `gpushim run --compare` prints its report.
#pragma once

#include "cli/subcommands/run_comparison.hpp"

namespace gpushim::cli {

void print_comparison(const Comparison& comparison);
void print_comparison_as_json(const Comparison& comparison);

}  // namespace gpushim::cli
