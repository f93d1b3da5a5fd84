// Code that the CUDA driver can load, with what is known of its contents.
#pragma once

#include "kernels/code.hpp"

namespace shim::cuda {

// A kernel template that was instantiated by name.
struct Instance {
  std::string expression;  // such as "scale<real>", without spaces
  std::string symbol;
};

struct Image {
  // `code` is PTX, a cubin or a fatbin. Fails with invalid_code, or with unsupported for PTX that CUDA must not run.
  static Image of(const Code& code);

  // For the driver.
  Code code() const { return Code::from_bytes(bytes, name, CodeKind::detect); }

  std::string name;                           // of the user's file
  CodeKind compiled_from = CodeKind::detect;  // the kind of that file
  std::string bytes;                          // PTX, a cubin or a fatbin
  std::vector<std::string> targets;           // such as "sm_90a". Only a fatbin has several
  // False for a fatbin whose parts are all compressed. Otherwise a fatbin lists the kernels of every part that is not.
  bool lists_kernels = true;
  std::vector<Signature> signatures;
  std::vector<Instance> instances;
  std::vector<std::string> globals;  // the symbols of the user's own variables, if they are known
  std::string log;                   // the compiler's warnings
};

// Fails with unsupported if NVIDIA's OpenCL compiler made this PTX.
void refuse_opencl_ptx(const Code& code);

// Leaves out the variables that compilers and their libraries add.
std::vector<std::string> user_globals(std::vector<std::string> globals);

}  // namespace shim::cuda
