// What the driver reports of a program's kernels and their parameters. The cache stores it with the binary, through the
// fields() functions, because a program that is loaded from a binary need not report it.
#pragma once

#include "backends/opencl/build.hpp"
#include "kernels/bundle/sections.hpp"
#include "kernels/source/opencl_types.hpp"

namespace shim::opencl_types {

void fields(auto& visit, Declaration& declaration) {
  visit("NAME", declaration.name);
  visit("TYPE", declaration.type);
  visit("SPCE", declaration.space);
  visit("CNST", declaration.is_const);
  visit("IMGA", declaration.image_access);
}

void fields(auto& visit, TypeLayout& layout) {
  visit("ELEM", layout.element);
  visit("WDTH", layout.width);
  visit("SIZE", layout.size);
  visit("ALGN", layout.alignment);
}

}  // namespace shim::opencl_types

namespace shim::opencl {

// One kernel.
struct DeclaredKernel {
  std::string name;
  Size3 required_local{};  // from reqd_work_group_size, or zeros
  std::vector<opencl_types::Declaration> parameters;
  std::vector<std::string> value_types;  // for each parameter that is not a pointer, its type as source text
  std::string attributes;                // CL_KERNEL_ATTRIBUTES
};

void fields(auto& visit, DeclaredKernel& kernel) {
  visit("NAME", kernel.name);
  visit("REQX", kernel.required_local[0]);
  visit("REQY", kernel.required_local[1]);
  visit("REQZ", kernel.required_local[2]);
  visit("PARM", kernel.parameters);
  visit("VALU", kernel.value_types);
  visit("ATTR", kernel.attributes);
}

// Builds the source with the driver, and fills in the result's `declarations`.
Builder::Result build_with_declarations(const Builder& builder);

}  // namespace shim::opencl
