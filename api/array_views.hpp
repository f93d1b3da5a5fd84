// From a gpushim_array to a view, with all that it claims checked against its buffer.
#pragma once

#include <gpushim_ops.h>

#include "ops/view.hpp"

namespace shim::api {

// `name` is for messages, and must outlive the view.
ops::View view_of(const gpushim_array* given, const char* name);

// For host memory and new arrays, which cannot be strided.
bool is_column_major(uint32_t order, const char* name);

// A buffer for an array that has no gaps. It settles the array's type.
runtime::Ref<runtime::Buffer> allocate(runtime::Device& device, gpushim_array& wanted);

}  // namespace shim::api
