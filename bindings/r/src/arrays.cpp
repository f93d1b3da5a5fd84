// A gpu_vector or a gpu_matrix as a gpushim_array, and its values to and from R.
#include <R_ext/Arith.h>

#include <bit>
#include <cmath>

#include "binding.hpp"

namespace binding {
namespace {

// R tells NA from NaN by bits that a float lacks. This NaN stands in: NVIDIA's arithmetic makes it of any other.
constexpr uint32_t kFloatNa = 0x7fffffff;

SEXP type_of(SEXP x) {
  static SEXP slot = Rf_install("type");
  return Rf_getAttrib(x, slot);
}

SEXP shape_of(SEXP x) {
  static SEXP slot = Rf_install("shape");
  return Rf_getAttrib(x, slot);
}

gpushim_argument buffer_argument(SEXP x) {
  static SEXP buffer_slot = Rf_install("buffer");
  SEXP type = TYPEOF(x) == S4SXP ? type_of(x) : R_NilValue;
  if (TYPEOF(type) != STRSXP) fail("this takes a gpu_vector or a gpu_matrix");
  gpushim_argument argument = gpushim_arg_buffer(handle<gpushim_buffer>(Rf_getAttrib(x, buffer_slot)));
  switch (CHAR(STRING_ELT(type, 0))[0]) {
    case 'f': argument.element = GPUSHIM_F32; break;
    case 'd': argument.element = GPUSHIM_F64; break;
    case 'w': argument.element = GPUSHIM_I64; break;
    case 'r': break;
    default: argument.element = GPUSHIM_I32;
  }
  return argument;
}

// Takes an array, the first row and column from 0, and their counts.
gpushim_array next_block(SEXP& rest) {
  gpushim_array block = unwrap(next(rest));
  SEXP first = next(rest), count = next(rest);
  if (block.type == GPUSHIM_UNKNOWN) {
    block.offset = size_of(first), block.rows = size_of(count);
  } else {
    check(gpushim_array_block(&block, size_of(first), size_of(first, 1), size_of(count), size_of(count, 1), &block));
  }
  return block;
}

R_xlen_t length_of(const gpushim_array& array) {
  return R_xlen_t(array.rows * (array.dimensions == 2 ? array.columns : 1));
}

SEXPTYPE storage_of(SEXP x) {
  const char letter = text_of(type_of(x))[0];
  return letter == 'r' ? RAWSXP : letter == 'l' ? LGLSXP : letter == 'i' ? INTSXP : REALSXP;
}

void* data_of(SEXP values) {
  if (TYPEOF(values) == RAWSXP) return RAW(values);
  return TYPEOF(values) == REALSXP ? static_cast<void*>(REAL(values)) : INTEGER(values);
}

}  // namespace

bool is_array(SEXP x) { return TYPEOF(x) == S4SXP && Rf_isString(type_of(x)); }

gpushim_argument array_argument(SEXP x) {
  gpushim_argument argument = buffer_argument(x);
  // A matrix is column-major, so its first size is the number of values that lie together.
  const bool has_triples = argument.element != GPUSHIM_UNKNOWN && size_of(shape_of(x)) == 3;
  if (has_triples) argument.element |= GPUSHIM_ELEMENT_TRIPLES;
  return argument;
}

gpushim_array unwrap(SEXP x) {
  const gpushim_argument memory = buffer_argument(x);
  SEXP shape = shape_of(x);
  const bool is_matrix = Rf_length(shape) == 2;
  return {sizeof(gpushim_array),
          is_matrix ? 2U : 1U,
          memory.element,
          GPUSHIM_COLUMN_MAJOR,
          memory.value.buffer,
          0,
          size_of(shape),
          is_matrix ? size_of(shape, 1) : 1,
          0,
          {}};
}

gpushim_array operand_of(SEXP x) { return is_array(x) ? unwrap(x) : gpushim_scalar_real(Rf_asReal(x)); }

SEXP wrap(const gpushim_array* array) {
  if (array->dimensions == 0 ||
      (array->type != GPUSHIM_F32 && array->type != GPUSHIM_F64 && array->type != GPUSHIM_I32))
    fail("R takes a vector or a matrix of F32, F64 or I32");
  gpushim_device* found = nullptr;
  check(gpushim_device_of(array->buffer, &found));
  SEXP device = PROTECT(adopt(found, "gpu_device"));
  SEXP type = PROTECT(to_r(array->type == GPUSHIM_F32 ? "float" : array->type == GPUSHIM_F64 ? "double" : "integer"));
  SEXP shape = PROTECT(Rf_allocVector(REALSXP, array->dimensions == 2 ? 2 : 1));
  REAL(shape)[0] = double(array->rows);
  if (array->dimensions == 2) REAL(shape)[1] = double(array->columns);
  SEXP made = PROTECT(call_r("new_array", {device, type, shape}));
  const gpushim_array out = unwrap(made);
  check(gpushim_array_copy(nullptr, &out, array));
  UNPROTECT(4);
  return made;
}

SEXP read_block(SEXP rest) {
  SEXP x = CAR(rest);
  const gpushim_array block = next_block(rest);
  const R_xlen_t length = length_of(block);
  wait_for_default_queue(block.buffer);
  SEXP values = PROTECT(Rf_allocVector(storage_of(x), length));
  if (block.type == GPUSHIM_UNKNOWN) {
    check(gpushim_buffer_read(nullptr, block.buffer, block.offset, RAW(values), block.rows));
  } else {
    check(gpushim_array_read(nullptr, &block, data_of(values), block.type, GPUSHIM_COLUMN_MAJOR));
  }
  if (block.type == GPUSHIM_F32) {
    double* numbers = REAL(values);
    for (R_xlen_t index = length; index-- > 0;) {  // the floats lie in the first half
      uint32_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const char*>(numbers) + sizeof bits * size_t(index), sizeof bits);
      numbers[index] = (bits & kFloatNa) == kFloatNa ? NA_REAL : std::bit_cast<float>(bits);
    }
  }
  UNPROTECT(1);
  return values;
}

SEXP write_block(SEXP rest) {
  SEXP x = CAR(rest);
  const gpushim_array block = next_block(rest);
  SEXP values = next(rest);
  const R_xlen_t length = length_of(block);
  if (SEXPTYPE(TYPEOF(values)) != storage_of(x) || Rf_xlength(values) != length)
    fail("the values do not fit the array");
  const void* data = data_of(values);
  if (block.type == GPUSHIM_F32) {
    auto* floats = reinterpret_cast<float*>(R_alloc(size_t(length) + 1, sizeof(float)));
    const double* numbers = REAL(values);
    for (R_xlen_t index = 0; index < length; ++index) {
      floats[index] = float(numbers[index]);
      if (std::isfinite(floats[index])) continue;
      if (std::isfinite(numbers[index])) fail("a value is beyond the range of float, 3.4e38: use type = \"double\"");
      if (R_IsNA(numbers[index])) floats[index] = std::bit_cast<float>(kFloatNa);
    }
    data = floats;
  }
  wait_for_default_queue(block.buffer);
  check(block.type == GPUSHIM_UNKNOWN ? gpushim_buffer_write(nullptr, block.buffer, block.offset, data, block.rows)
                                      : gpushim_array_write(nullptr, &block, data, block.type, GPUSHIM_COLUMN_MAJOR));
  return R_NilValue;
}

SEXP reduce_whole(SEXP rest) {
  const auto operation = gpushim_reduction(size_of(next(rest)));
  const gpushim_array x = unwrap(next(rest));
  gpushim_array found = gpushim_scalar_real(0);
  // What takes long is the work before it.
  wait_for_default_queue(x.buffer);
  check(gpushim_array_reduce(nullptr, operation, GPUSHIM_WHOLE, &found, &x));
  if (found.type == GPUSHIM_F32 || found.type == GPUSHIM_F64)
    return Rf_ScalarReal(found.type == GPUSHIM_F32 ? found.value.f32 : found.value.f64);
  return Rf_ScalarReal(found.type == GPUSHIM_I32 ? found.value.i32 : double(found.value.i64));
}

}  // namespace binding
