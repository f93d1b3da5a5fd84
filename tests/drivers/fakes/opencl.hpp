// A fake OpenCL vendor with one platform and at most one GPU. It exports only clGetExtensionFunctionAddress.
//
//   discrete, integrated   the two kinds of GPU
//   single                 a discrete GPU without fp64, images, or correctly rounded division
//   twin                   has the uuid of the fake libcuda's first card
//   empty                  has no device
//   old                    OpenCL 1.1, whose table is shorter
//   icd2                   hands out its functions by name, and has none in its table
//   aborts, hangs, exits   does so as it loads
//   crashes                does so when it is asked for its devices
//   unbound                lacks a function that it calls only later
//   conflicts              aborts if `integrated` was loaded first
//
// FAKE_OPENCL_LIKE gives any variant the quirks of a vendor's driver, as its source or its users describe them:
//   intel    a marker's time is from before the work ahead of it
//   apple    times are in ticks of 125/3 ns
//   nvidia   a device allows groups of 1024, and every kernel claims 256. Only `census` cannot run more.
//            A copy between a buffer and a 1-D array reaches only the first layer
//   amd      a device allows groups of 256, and the kernel `saxpy` requires and runs 1024
// FAKE_OPENCL_CLOCK is `zero` or `backwards`. The first FAKE_OPENCL_FAILING_FLUSHES flushes give CL_OUT_OF_RESOURCES.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "driver_calls.hpp"

namespace fake::opencl {

// What the first word of each object points to.
const cl_icd_dispatch* dispatch();

// Not polymorphic, since a virtual table would take that first word.
struct Object {
  const cl_icd_dispatch* table = dispatch();
  int references = 1;
};

cl_device_id the_device();

bool is_set_to(const char* variable, std::string_view value);
inline bool imitates(std::string_view vendor) { return is_set_to("FAKE_OPENCL_LIKE", vendor); }

// Every function of the vendor passes through here.
cl_int call(const char* function, const std::function<cl_int()>& body);

// The last three parameters of a clGet...Info function.
struct InfoResult {
  cl_int bytes(const void* data, size_t size) const;
  cl_int text(const std::string& value) const { return bytes(value.c_str(), value.size() + 1); }
  template <class T>
  cl_int value(const T& value) const {
    return bytes(&value, sizeof(T));  // NOLINT(bugprone-sizeof-expression): a handle is a pointer to a struct
  }

  size_t capacity;
  void* target;
  size_t* size_out;
};

using FunctionSink = std::function<void(const char* name, size_t slot_offset, void* address)>;

// The cast checks the function's type against OpenCL's declaration.
#define FAKE_LIST(name) \
  add(#name, offsetof(cl_icd_dispatch, name), reinterpret_cast<void*>(static_cast<decltype(&::name)>(name)))

// These list the functions of opencl_queues.cpp, opencl_images.cpp and opencl_programs.cpp.
void list_queue_functions(const FunctionSink& add);
void list_image_functions(const FunctionSink& add);
void list_program_functions(const FunctionSink& add);

template <class T>
T* create(const char* function, cl_int* status_out, const std::function<cl_int(T&)>& prepare = nullptr) {
  auto object = std::make_unique<T>();
  const cl_int status = call(function, [&] { return prepare ? prepare(*object) : CL_SUCCESS; });
  if (status_out != nullptr) *status_out = status;
  return status == CL_SUCCESS ? object.release() : nullptr;
}

template <class T>
cl_int count_reference(const char* function, T* object, int change) {
  return call(function, [&] {
    object->references += change;
    if (object->references == 0) delete object;
    return CL_SUCCESS;
  });
}

// Work runs as it is queued.
cl_int enqueue(const char* function, cl_event* event, const std::function<void()>& work = nullptr);

}  // namespace fake::opencl

struct _cl_mem : fake::opencl::Object {  // NOLINT(bugprone-reserved-identifier): OpenCL's name
  std::shared_ptr<char> whole;
  char* data = nullptr;
  size_t size = 0, offset = 0;
  cl_mem parent = nullptr;
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  std::array<size_t, 3> image_size{};  // in pixels
  size_t pixel_size = 0;
  cl_context context = nullptr;
  fake::Counted<fake::kMemory> counted;
};
