// What operations demand of their operands. Each fails with invalid_argument, naming both sides, unless it says
// otherwise.
#pragma once

#include "ops/view.hpp"

namespace shim::ops {

void require_element_type(Type type);
// Turns any_real into the device's default. Fails with unsupported for f64 on a device without it.
Type element_type(Device& device, Type type);

void require_array(const View& view);
// That it is an array whose elements can all be written.
void require_output(const View& view);
void require_real(const View& view, const char* work);
void require_square(const View& view, const char* work);
// `other` is an array too.
void require_same_device(const View& array, const View& other);
void require_same_type(const View& array, const View& other);
void require_type(const View& view, Type type, const View& because_of, const char* work);
void require_same_shape(const View& array, const View& other);
void require_same_rows(const View& array, const View& other);
// That it is a row or a column of that length.
void require_length(const View& view, uint64_t length, const View& because_of, const char* work);

void require_apart(const View& out, const View& in);
// They may also be the very same elements.
void require_apart_or_same(const View& out, const View& in);

// Gives a scalar the array's type, if it has none.
View scalar_like(const View& array, const View& scalar);

}  // namespace shim::ops
