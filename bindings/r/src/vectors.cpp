// A gpu_vector or a gpu_matrix is a real vector of R's, by ALTREP, whose elements lie in a buffer.
//
// When R asks for the elements, they are fetched into a copy on the host. Either that copy or the buffer is current, or
// both are. A launch that may write makes the copy stale. A pointer that R takes for writing makes the buffer stale,
// and the next use on the device sends the copy back. The copy's memory is never freed early, since R may hold a
// pointer.
#include "binding.hpp"

// After Rinternals.h.
#include <R_ext/Altrep.h>

#include <array>

namespace binding {
namespace {

struct State {
  const Element* element;
  R_xlen_t length;
  bool copy_is_current, buffer_is_current;
  bool was_written;  // by a kernel, so that a logical may hold any integer
  // Work that does not name it may change it: a graph, another queue, or any kernel of the module whose variable it is.
  // Its copy then lasts only for the epoch in which it was fetched, and R may not change it in place.
  bool is_watched;
  uint64_t fetched_in;
};

// data1 is a list of these, and data2 is the copy or NULL. The buffer is NULL until a restored value meets a device.
enum Part { kHandle, kState };

// What saveRDS() stores is this number, the type's name and the values. The names of the classes are stored too.
constexpr int kSavedFormat = 1;

R_altrep_class_t reals, integers, logicals, raws;
uint64_t epoch = 0;

State& state_of(SEXP x) { return *reinterpret_cast<State*>(RAW(VECTOR_ELT(R_altrep_data1(x), kState))); }
SEXP handle_in(SEXP x) { return VECTOR_ELT(R_altrep_data1(x), kHandle); }

R_altrep_class_t class_for(SEXPTYPE storage) {
  return storage == REALSXP ? reals : storage == INTSXP ? integers : storage == LGLSXP ? logicals : raws;
}

bool is_ours(SEXP x) { return ALTREP(x) && R_altrep_inherits(x, class_for(TYPEOF(x))); }

// To change the attributes of a shared vector, R wraps it in one of its own, whose data2 is two integers.
SEXP vector_within(SEXP x) {
  while (ALTREP(x) && !is_ours(x)) {
    SEXP inner = R_altrep_data1(x), facts = R_altrep_data2(x);
    if (TYPEOF(inner) != TYPEOF(x) || TYPEOF(facts) != INTSXP || Rf_xlength(facts) != 2) return nullptr;
    x = inner;
  }
  return is_ours(x) ? x : nullptr;
}

SEXP required_vector(SEXP x) {
  if (!is_array(x)) fail("this takes a gpu_vector or a gpu_matrix");
  return vector_within(x);
}

SEXP new_vector(SEXP buffer, const Element& element, R_xlen_t length) {
  if (element.storage == NILSXP) fail("R has no vector of that type");
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(parts, kHandle, buffer);
  SET_VECTOR_ELT(parts, kState, Rf_allocVector(RAWSXP, sizeof(State)));
  SEXP x = R_new_altrep(class_for(element.storage), parts, R_NilValue);
  state_of(x) = {&element, length, false, buffer != R_NilValue, false, false, 0};
  UNPROTECT(1);
  return x;
}

SEXP new_buffer(gpushim_device* device, const State& state) {
  gpushim_buffer* buffer = nullptr;
  check(gpushim_buffer_create(device, uint64_t(state.length) * state.element->size, 0, &buffer));
  return adopt(buffer, "gpu_buffer");
}

// A device lasts as long as the process, so no reference is kept.
gpushim_device* device_of(void* object) {
  gpushim_device* device = nullptr;
  check(object != nullptr ? gpushim_device_of(object, &device) : gpushim_device_select("", &device));
  gpushim_release(device);
  return device;
}

gpushim_array elements_of(SEXP x) {
  gpushim_array array = gpushim_new_array(state_of(x).element->type, GPUSHIM_COLUMN_MAJOR);
  array.buffer = handle<gpushim_buffer>(handle_in(x));
  array.rows = uint64_t(state_of(x).length);
  array.columns = 1;
  return array;
}

// Makes the buffer current. One that does not exist yet is made on the device of `neighbour`, or on the default one.
void send(SEXP x, void* neighbour) {
  State& state = state_of(x);
  if (state.buffer_is_current) return;
  if (handle_in(x) == R_NilValue) SET_VECTOR_ELT(R_altrep_data1(x), kHandle, new_buffer(device_of(neighbour), state));
  write_from(R_altrep_data2(x), elements_of(x));
  state.buffer_is_current = true;
  state.copy_is_current = state.element->type != GPUSHIM_F32;  // what R wrote may have been rounded
}

bool has_current_copy(const State& state) {
  return state.copy_is_current && (!state.is_watched || state.fetched_in == epoch);
}

SEXP fetch(SEXP x) {
  State& state = state_of(x);
  if (has_current_copy(state)) return R_altrep_data2(x);
  PROTECT(x);
  if (R_altrep_data2(x) == R_NilValue) R_set_altrep_data2(x, Rf_allocVector(state.element->storage, state.length));
  read_into(R_altrep_data2(x), elements_of(x));
  state.copy_is_current = true;
  state.fetched_in = epoch;
  UNPROTECT(1);
  return R_altrep_data2(x);
}

// A new ordinary vector with no attributes.
SEXP values_of(SEXP x) {
  const State& state = state_of(x);
  if (has_current_copy(state)) return Rf_duplicate(R_altrep_data2(x));
  SEXP values = PROTECT(Rf_allocVector(state.element->storage, state.length));
  read_into(values, elements_of(x));
  UNPROTECT(1);
  return values;
}

// Its buffer is made when it is first needed.
SEXP vector_on_host(const Element& element, SEXP values) {
  SEXP x = new_vector(R_NilValue, element, Rf_xlength(values));
  R_set_altrep_data2(x, values);
  state_of(x).copy_is_current = true;
  return x;
}

void* pointer_to(SEXP x, Rboolean is_for_writing) {
  SEXP copy = fetch(x);
  if (is_for_writing && !state_of(x).is_watched) state_of(x).buffer_is_current = false;
  return data_of(copy);
}

SEXP duplicate_of(SEXP x, Rboolean /*is_deep*/) {
  const State& state = state_of(x);
  if (handle_in(x) == R_NilValue) {
    SEXP copy = vector_on_host(*state.element, PROTECT(values_of(x)));
    UNPROTECT(1);
    return copy;
  }
  auto* from = handle<gpushim_buffer>(handle_in(x));
  SEXP buffer = PROTECT(new_buffer(device_of(from), state));
  SEXP copy = PROTECT(new_vector(buffer, *state.element, state.length));
  state_of(copy).was_written = state.was_written;
  if (state.buffer_is_current) {
    check(gpushim_buffer_copy(nullptr, handle<gpushim_buffer>(buffer), 0, from, 0,
                              uint64_t(state.length) * state.element->size));
  } else {
    R_set_altrep_data2(copy, values_of(x));
    state_of(copy).copy_is_current = true;
    state_of(copy).buffer_is_current = false;
  }
  UNPROTECT(2);
  return copy;
}

// Before a kernel changes a wrapped vector. It gets elements of its own, as a short one does when its attributes
// change, and the wrapper forgets that they are sorted or have no NA.
void take_over(SEXP wrapper) {
  SEXP inner = R_altrep_data1(wrapper);
  if (!is_ours(inner) || MAYBE_SHARED(inner)) R_set_altrep_data1(wrapper, duplicate_of(vector_within(inner), FALSE));
  SEXP facts = Rf_allocVector(INTSXP, 2);
  INTEGER(facts)[0] = UNKNOWN_SORTEDNESS;
  INTEGER(facts)[1] = 0;
  R_set_altrep_data2(wrapper, facts);
}

// A wrapper swaps its vector for a copy whenever it likes, and a graph would go on with the old one.
void require_unwrapped(SEXP x) {
  if (!is_ours(x))
    fail("a graph cannot follow a value whose attributes were set by attr() or structure(): give it gpu_copy(x)");
}

SEXP saved_form(SEXP x) {
  SEXP saved = PROTECT(Rf_allocVector(VECSXP, 3));
  SET_VECTOR_ELT(saved, 0, Rf_ScalarInteger(kSavedFormat));
  SET_VECTOR_ELT(saved, 1, Rf_mkString(state_of(x).element->name));
  SET_VECTOR_ELT(saved, 2, values_of(x));
  UNPROTECT(1);
  return saved;
}

SEXP restored(SEXP /*its_class*/, SEXP saved) {
  if (TYPEOF(saved) != VECSXP || Rf_xlength(saved) != 3 || Rf_asInteger(VECTOR_ELT(saved, 0)) != kSavedFormat)
    fail("this value was saved by a later version of gpushim: update the package");
  const Element& element = element_named(VECTOR_ELT(saved, 1));
  if (SEXPTYPE(TYPEOF(VECTOR_ELT(saved, 2))) != element.storage) fail("this saved value is damaged");
  return vector_on_host(element, VECTOR_ELT(saved, 2));
}

template <class T>
T element_at(SEXP x, R_xlen_t index) {
  return static_cast<const T*>(data_of(fetch(x)))[index];
}

void watch_vector(SEXP x, void* neighbour) {
  send(x, neighbour);
  state_of(x).is_watched = true;
  state_of(x).was_written = true;
  state_of(x).copy_is_current = false;
}

}  // namespace

void register_vectors(DllInfo* library) {
  reals = R_make_altreal_class("gpu_reals", "gpushim", library);
  integers = R_make_altinteger_class("gpu_integers", "gpushim", library);
  logicals = R_make_altlogical_class("gpu_logicals", "gpushim", library);
  raws = R_make_altraw_class("gpu_raws", "gpushim", library);
  for (const R_altrep_class_t one : {reals, integers, logicals, raws}) {
    R_set_altrep_Length_method(one, [](SEXP x) { return state_of(x).length; });
    R_set_altrep_Duplicate_method(one, duplicate_of);
    R_set_altrep_Serialized_state_method(one, saved_form);
    R_set_altrep_Unserialize_method(one, restored);
    R_set_altvec_Dataptr_method(one, pointer_to);
    R_set_altvec_Dataptr_or_null_method(one, [](SEXP x) -> const void* {
      return has_current_copy(state_of(x)) ? data_of(R_altrep_data2(x)) : nullptr;
    });
  }
  R_set_altreal_Elt_method(reals, element_at<double>);
  R_set_altinteger_Elt_method(integers, element_at<int>);
  R_set_altlogical_Elt_method(logicals, element_at<int>);
  R_set_altraw_Elt_method(raws, element_at<Rbyte>);
}

void begin_epoch() { ++epoch; }

// What has lost its class, or has it on elements that R computed, is an ordinary value.
bool is_array(SEXP x) { return Rf_isObject(x) && vector_within(x) != nullptr; }

gpushim_argument array_argument(SEXP x, const Use& use) {
  if (use.is_recorded) require_unwrapped(x);
  if (!is_ours(x)) take_over(x);
  SEXP vector = vector_within(x);
  State& state = state_of(vector);
  send(vector, use.kernel);
  if (use.is_recorded || use.has_queue) {
    watch_vector(vector, use.kernel);
    MARK_NOT_MUTABLE(x);
  }
  const bool is_logical = state.element->storage == LGLSXP;
  if (state.copy_is_current || (is_logical && !state.was_written)) {
    gpushim_parameter parameter{};
    parameter.struct_size = sizeof parameter;
    // If the signature does not say, the kernel may write.
    const bool is_known = gpushim_signature_parameter(use.kernel, 0, use.position, &parameter) == GPUSHIM_OK;
    if (!is_known || parameter.read_only == 0) {
      state.copy_is_current = false;
      state.was_written = true;
    }
  }
  gpushim_argument argument = gpushim_arg_buffer(handle<gpushim_buffer>(handle_in(vector)));
  if (state.element->storage == RAWSXP) return argument;
  // A matrix is column-major, so its first size is the number of values that lie together.
  SEXP sizes = Rf_getAttrib(x, R_DimSymbol);
  const bool has_triples = (sizes != R_NilValue ? INTEGER(sizes)[0] : state.length) == 3;
  argument.element = state.element->type | (has_triples ? GPUSHIM_ELEMENT_TRIPLES : 0);
  return argument;
}

gpushim_array unwrap(SEXP x) {
  SEXP vector = required_vector(x), sizes = Rf_getAttrib(x, R_DimSymbol);
  send(vector, nullptr);
  gpushim_array array = elements_of(vector);
  if (Rf_length(sizes) == 2) {
    array.dimensions = 2;
    array.rows = uint64_t(INTEGER(sizes)[0]);
    array.columns = uint64_t(INTEGER(sizes)[1]);
  }
  return array;
}

SEXP wrap(const gpushim_array* array) {
  if (array->dimensions == 0 ||
      (array->type != GPUSHIM_F32 && array->type != GPUSHIM_F64 && array->type != GPUSHIM_I32))
    fail("R takes a vector or a matrix of F32, F64 or I32");
  gpushim_array copy = gpushim_new_array(array->type, GPUSHIM_COLUMN_MAJOR);
  check(gpushim_array_compute(nullptr, GPUSHIM_COPY, 0, &copy, array, 1));
  SEXP buffer = PROTECT(adopt(copy.buffer, "gpu_buffer"));
  SEXP tensor = PROTECT(tensor_of(buffer, element_of(copy.type), copy.rows, copy.columns));
  SEXP made = call_r(array->dimensions == 2 ? "matrix_of" : "value_of", {tensor});
  UNPROTECT(2);
  return made;
}

// Takes a buffer, a type, a length, a list of attributes and a class.
SEXP vector_new(SEXP rest) {
  SEXP buffer = next(rest);
  const Element& element = element_named(next(rest));
  SEXP x = PROTECT(new_vector(buffer, element, R_xlen_t(size_of(next(rest)))));
  SEXP attributes = next(rest), names = Rf_getAttrib(attributes, R_NamesSymbol);
  for (R_xlen_t at = 0; at < Rf_xlength(attributes); ++at)
    Rf_setAttrib(x, Rf_installChar(STRING_ELT(names, at)), VECTOR_ELT(attributes, at));
  Rf_setAttrib(x, R_ClassSymbol, next(rest));
  x = Rf_asS4(x, TRUE, 0);
  UNPROTECT(1);
  return x;
}

// NULL for an ordinary value.
SEXP vector_type(SEXP rest) {
  SEXP x = next(rest);
  return is_array(x) ? to_r(state_of(vector_within(x)).element->name) : R_NilValue;
}

SEXP vector_buffer(SEXP rest) { return handle_in(required_vector(next(rest))); }

SEXP vector_was_written(SEXP rest) { return Rf_ScalarLogical(state_of(required_vector(next(rest))).was_written); }

SEXP vector_values(SEXP rest) { return values_of(required_vector(next(rest))); }

// Takes the value, and a device for it if it has none yet. Gives a column.
SEXP vector_tensor(SEXP rest) {
  SEXP x = required_vector(next(rest));
  send(x, handle_of(next(rest)));
  return tensor_of(handle_in(x), *state_of(x).element, uint64_t(state_of(x).length), 1);
}

// Takes the value, and an object whose device it takes if it has none yet.
SEXP vector_watch(SEXP rest) {
  SEXP x = next(rest);
  SEXP vector = required_vector(x);
  require_unwrapped(x);
  watch_vector(vector, handle_of(next(rest)));
  MARK_NOT_MUTABLE(x);
  return x;
}

}  // namespace binding
