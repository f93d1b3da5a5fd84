// Chooses the library to which an OpenCL call is forwarded, as an ICD loader does.
#pragma once

#include <optional>
#include <span>

#include "loader/forward/opencl/official.h"
// The official header must come first, because it enables the deprecated functions.
#include "loader/forward/function_table.hpp"

namespace shim::forward::opencl {

// A function that libOpenCL exports.
struct Export {
  const char* name;
  size_t offset;        // in a vendor's dispatch table
  const char* version;  // the first version of OpenCL whose table has that slot, such as "1.2"
};

// These are generated from the headers. The table has the extension functions too.
std::span<const Export> exports();
extern const FunctionTable kFunctions;

// Where calls are forwarded: libOpenCL, or one vendor that libOpenCL does not offer. Its members are null where it
// lacks the function. Calls of them are not traced.
struct Target : cl_icd_dispatch {
  // The exports of the library that holds `address`.
  static const Target& of_library_containing(const void* address);

  const void* dispatch_table = nullptr;  // the first word of each of that vendor's objects
  bool rejects_objects = false;          // it stands for no library, and answers that the object is invalid
};

// The targets of the exported functions.
class Router {
 public:
  // The first call finds the library that `caller` was linked with, or else searches for the platforms.
  static const Router& instance(const void* caller);

  // The target that owns an OpenCL object.
  const Target& target_of(const void* object) const;
  // Replaces a null platform with the first one, unless libOpenCL is there to choose.
  cl_platform_id or_default(cl_platform_id platform) const;
  // The platform that a context's properties name, or else the default.
  cl_platform_id platform_in(const cl_context_properties* properties) const;

  std::span<const cl_platform_id> platforms() const { return platforms_; }

 private:
  explicit Router(const void* caller);
  void add_platforms_from_search();

  std::optional<Target> libopencl_;
  std::vector<Target> vendors_;
  Target none_{};  // for an object that has no owner, when there is no libOpenCL to reject it
  std::vector<cl_platform_id> platforms_;
};

// Where an exported function sends a call. `address` is the target's own, which may be null.
Callee linked_callee(const Target& target, void* address, const char* symbol, const void* caller);

template <class Object>
const void* first_of(cl_uint count, const Object* objects) {
  return count > 0 && objects != nullptr ? objects[0] : nullptr;
}

}  // namespace shim::forward::opencl
