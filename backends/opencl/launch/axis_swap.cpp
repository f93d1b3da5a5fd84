// Builds and launches the program with swapped axes.
#include "backends/opencl/launch/axis_swap.hpp"

#include <string>
#include <utility>

#include "backends/opencl/program.hpp"
#include "support/trace/trace.hpp"

namespace shim::opencl {
namespace {

// Macros that swap the axes back, so that the kernel sees them as the caller gave them. The order of the work-items in
// a work-group does not change, since the axes before `axis` are one work-item wide.
std::string axis_swap_macros(size_t axis) {
  std::string text =
      format("uint __gpushim_axis(uint axis) {{ return axis == 0 ? {0} : axis == {0} ? 0 : axis; }}\n", axis);
  for (const char* function : {"get_global_id", "get_global_size", "get_global_offset", "get_local_id",
                               "get_local_size", "get_enqueued_local_size", "get_group_id", "get_num_groups"}) {
    text += format("#define {0}(axis) {0}(__gpushim_axis(axis))\n", function);
  }
  text +=
      "#define __gpushim_index(axis) (get_global_id(axis) - get_global_offset(axis))\n"
      "#define get_global_linear_id() "
      "((__gpushim_index(2) * get_global_size(1) + __gpushim_index(1)) * get_global_size(0) + __gpushim_index(0))\n";
  for (const char* attribute : {"reqd_work_group_size", "__reqd_work_group_size__"}) {
    text += format("#define {0}(x, y, z) {0}({1})\n", attribute, axis == 1 ? "y, x, z" : "z, y, x");
  }
  return text;
}

}  // namespace

void AxisSwap::launch(const Signature& kernel, backend::Queue& queue, backend::LaunchConfig config,
                      std::span<backend::Argument> arguments) {
  const size_t axis = config.local[1] > 1 ? 1 : 2;
  for (Size3* sizes : {&config.global, &config.local, &config.groups, &config.offset}) {
    std::swap((*sizes)[0], (*sizes)[axis]);
  }
  backend::Program& program = program_for(axis);
  const Signature* found = find_by_symbol(program.signatures, kernel.symbol);
  program.kernel(size_t(found - program.signatures.data())).launch(queue, config, arguments);
}

backend::Program& AxisSwap::program_for(size_t axis) {
  const std::lock_guard lock(mutex_);
  if (!programs_[axis]) {
    programs_[axis] = build_program(builder_.with_prefix(axis_swap_macros(axis)));
    trace::kept("program", programs_[axis]->handle);  // the trace's summary counts only the caller's program
  }
  return *programs_[axis];
}

}  // namespace shim::opencl
