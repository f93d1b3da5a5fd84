// Declarations shared by the package's native files. An R error is a longjmp, so no local variable in those files may
// need a destructor. A function that takes `SEXP rest` is called from R, and `rest` is the pairlist of its arguments.
#pragma once

#include <R_ext/Memory.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <gpushim_ops.h>

#include <cstdint>
#include <cstring>
#include <initializer_list>

namespace binding {

// session.cpp
void initialize_session();
void apply_options();
void flush_console();
SEXP call_r(const char* function, std::initializer_list<SEXP> arguments);  // which must be protected
[[noreturn]] void fail(const char* message, gpushim_status status = GPUSHIM_INVALID_ARGUMENT, int driver_code = 0);
void check(gpushim_status status);
bool wait_for(void* handle, bool is_event, double seconds);
void wait_for_default_queue(void* of);

// conversions.cpp
void* handle_of(SEXP x);  // null for NULL
SEXP adopt(void* handle, const char* type);
uint64_t size_of(SEXP x, R_xlen_t index = 0);
const char* text_of(SEXP x, R_xlen_t index = 0);
SEXP to_r(const char* text);
SEXP to_r(const gpushim_value& value);
SEXP to_r(const gpushim_report& report);
SEXP to_r(const gpushim_attempt& attempt);
SEXP to_r(const gpushim_signature& signature);
SEXP to_r(const gpushim_parameter& parameter);
SEXP to_r(const gpushim_determinant& determinant);
SEXP to_r(const gpushim_trace_event& event);

// tensors.cpp
struct Element {
  const char* name;
  gpushim_type type;
  uint64_t size;
  SEXPTYPE storage;  // NILSXP for a type that is only used within an operation
};
const Element& element_named(SEXP name);
const Element& element_of(gpushim_type type);
void* data_of(SEXP values);
gpushim_array array_of_tensor(SEXP tensor);
SEXP tensor_of(SEXP buffer, const Element& element, uint64_t rows, uint64_t columns);
// `values` is a base R vector of the array's length, whose storage mode suits the array's type.
void read_into(SEXP values, const gpushim_array& array);
void write_from(SEXP values, const gpushim_array& array);
SEXP read_tensor(SEXP rest);
SEXP write_tensor(SEXP rest);
SEXP compute(SEXP rest);

// vectors.cpp
// How a launch uses one of its arguments.
struct ArgumentUse {
  gpushim_kernel* kernel;  // null if it is not known
  uint32_t position;
  bool is_recorded;  // in a graph
  bool has_queue;    // whether the launch names one
};
void register_vectors(DllInfo* library);
// Invalidates the host copies of volatile values. Call it when work may have been queued, or may have been waited for.
void begin_epoch();
bool is_array(SEXP x);
gpushim_argument array_argument(SEXP x, const ArgumentUse& use);
gpushim_array unwrap(SEXP x);
SEXP wrap(const gpushim_array* array);
SEXP vector_new(SEXP rest);
SEXP vector_type(SEXP rest);
SEXP vector_buffer(SEXP rest);
SEXP vector_was_written(SEXP rest);
SEXP vector_values(SEXP rest);
SEXP vector_tensor(SEXP rest);
SEXP vector_mark_volatile(SEXP rest);

// launches.cpp
const gpushim_build_options* options_of(SEXP list);
SEXP pack(SEXP rest);
SEXP resident_groups(SEXP rest);
SEXP launch(SEXP rest);
SEXP graph_launch(SEXP rest);
SEXP graph_set_argument(SEXP rest);

// images.cpp
SEXP image_create(SEXP rest);
SEXP image_fill(SEXP rest);
SEXP graph_fill_image(SEXP rest);
SEXP copy_region(SEXP rest);
SEXP graph_copy_region(SEXP rest);

// Removes the first of a call's remaining arguments, and returns it.
inline SEXP next(SEXP& rest) {
  SEXP first = CAR(rest);
  rest = CDR(rest);
  return first;
}

template <class T>
T* handle(SEXP x) {
  return static_cast<T*>(handle_of(x));
}

// Zeroed memory, which R frees when the call ends.
template <class T>
T* scratch(R_xlen_t count = 1) {
  const size_t size = sizeof(T) * size_t(count) + 1;
  return static_cast<T*>(std::memset(R_alloc(size, 1), 0, size));
}

}  // namespace binding
