// The libraries of built-in functions in builtins/, and which of them a source needs.
//
// Clang takes time to read the declarations of an extension, and gpushim to compile its library. So a source gets only
// those that it may use, and a kernel that uses none of them pays nothing.
#pragma once

#include <string>
#include <vector>

#include "kernels/cross/clang_flags.hpp"
#include "kernels/source/source.hpp"

namespace shim::cross {

struct Features {
  Features(const Source& source, const UserFlags& flags);

  bool opencl_2;  // the language is OpenCL C 2.0 or 3.0
  bool images = false;
  bool fp16 = false;
  bool sub_groups = false;
  bool may_need_sub_groups = false;  // they are worth a try if the source does not compile without them
  bool work_group_functions = false;
  // Clang also declares the extensions that no library defines, so that a kernel that calls one is refused by name.
  bool missing_extensions = false;
};

// What to try, in order, if a source does not compile with these features.
std::vector<Features> fallbacks_for(const Features& features);

struct Library {
  const char* name;
  std::string (*text)();  // its OpenCL C
  Flags flags;            // for compiling that text, after front_end_flags()
};

// In the order for linking, in which a library may call the later ones.
std::vector<Library> libraries_for(const Features& features);

// The functions of that libclc that kernels use most. It is linked in libclc's place.
Library common_part_of(const Path& libclc);

// These make clang declare the features' functions and define their macros. They go after front_end_flags().
Flags feature_flags(const Features& features);

// The text that clang includes before the source.
std::string prelude_for(const Features& features, const UserFlags& flags);

}  // namespace shim::cross
