// Finds the kernels in the front end's IR, and reads their signatures from its metadata.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/cross/compiled.hpp"
#include "kernels/cross/ir/module.hpp"

namespace shim::cross {

// From version 21 on, clang puts a kernel's body in a plain function, whose name is the kernel's with this prefix.
inline constexpr std::string_view kKernelBodyPrefix = "__clang_ocl_kern_imp_";

// The ImageDescriptor of image_arguments.hpp.
inline constexpr const char* kImageDescriptorType = "<8 x i32>";

// What the compiler knows about a kernel while it works. The passes fill in the members from `inputs` on.
struct KernelInfo {
  // The function that runs one work-item, and that the kernel is inlined into. See passes::add_work_item_functions().
  std::string work_item_function() const { return "@item." + kernel.entry; }
  // A copy of it from before it was vectorised, if `keeps_scalar_code` is set.
  std::string scalar_function() const { return "@scalar." + kernel.entry; }
  // The type in which the work-item function takes a parameter: a descriptor for an image, and bits for a sampler.
  std::string input_type(size_t position) const;

  Kernel kernel;         // the part that goes into the output
  std::string function;  // the kernel's name in the module
  ir::Lines parameters;  // the type and attributes of each parameter, without its name

  ir::Lines inputs{};               // the type and name of each parameter of the work-item function
  ir::Lines private_types{};        // the type of each private variable, if the kernel has a barrier
  uint64_t private_alignment = 1;   // the largest alignment among those variables
  uint64_t vector_frame_bytes = 0;  // what one vector of work-items keeps across barriers, if it is vectorised
  bool vectors_may_split = false;   // a vector may need several frames; see vectorizer/vector_control_flow.cpp
  bool keeps_scalar_code = false;   // it is vectorised, but a row that is shorter than a vector runs without that
  bool has_barrier = false;
  bool has_private_memory = false;  // it has a private variable that the optimiser could not keep in registers
};

using KernelInfos = std::vector<KernelInfo>;

KernelInfos describe_kernels(const ir::Module& module);

}  // namespace shim::cross
