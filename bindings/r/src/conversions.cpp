// Converts handles, numbers, strings and the C API's small structs to and from R objects.
#include <cmath>
#include <variant>

#include "binding.hpp"

namespace binding {
namespace {

SEXP our_tag() {
  static SEXP tag = Rf_install("gpushim");
  return tag;
}

struct Field {
  const char* name;
  std::variant<const char*, double, bool> value;
};

SEXP value_of(const Field& field) {
  if (const auto* text = std::get_if<const char*>(&field.value)) return to_r(*text);
  if (const auto* number = std::get_if<double>(&field.value)) return Rf_ScalarReal(*number);
  return Rf_ScalarLogical(std::get<bool>(field.value));
}

SEXP list_of(std::initializer_list<Field> fields) {
  SEXP list = PROTECT(Rf_allocVector(VECSXP, R_xlen_t(fields.size())));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, R_xlen_t(fields.size())));
  R_xlen_t index = 0;
  for (const Field& field : fields) {
    SET_STRING_ELT(names, index, Rf_mkChar(field.name));
    SET_VECTOR_ELT(list, index, value_of(field));
    ++index;
  }
  Rf_setAttrib(list, R_NamesSymbol, names);
  UNPROTECT(2);
  return list;
}

}  // namespace

void* handle_of(SEXP x) {
  if (x == R_NilValue) return nullptr;
  if (TYPEOF(x) != EXTPTRSXP || R_ExternalPtrTag(x) != our_tag()) call_r("refuse_object", {x});
  void* handle = R_ExternalPtrAddr(x);
  if (handle == nullptr) {
    fail(
        "this gpushim object was saved and restored, or sent from another process, so it is no longer valid: create it "
        "again");
  }
  return handle;
}

SEXP adopt(void* handle, const char* type) {
  SEXP x = PROTECT(R_MakeExternalPtr(handle, our_tag(), R_NilValue));
  R_RegisterCFinalizer(x, [](SEXP dropped) {
    gpushim_release(R_ExternalPtrAddr(dropped));
    R_ClearExternalPtr(dropped);
  });
  SEXP classes = PROTECT(Rf_allocVector(STRSXP, 2));
  SET_STRING_ELT(classes, 0, Rf_mkChar(type));
  SET_STRING_ELT(classes, 1, Rf_mkChar("gpu_handle"));
  Rf_setAttrib(x, R_ClassSymbol, classes);
  UNPROTECT(2);
  return x;
}

uint64_t size_of(SEXP x, R_xlen_t index) {
  const bool has_element = !Rf_isObject(x) && index < Rf_xlength(x);
  double value = -1;  // which is refused below
  if (has_element && TYPEOF(x) == REALSXP) value = REAL_ELT(x, index);
  if (has_element && TYPEOF(x) == INTSXP) value = INTEGER_ELT(x, index);
  if (!(value >= 0 && value <= 0x1p53) || std::trunc(value) != value)
    fail("a size, a count or a position must be a whole number from 0 to 2^53");
  return uint64_t(value);
}

// A string in the native encoding is passed unchanged, since a file's path must keep its bytes.
const char* text_of(SEXP x, R_xlen_t index) {
  if (x == R_NilValue) return nullptr;
  if (TYPEOF(x) != STRSXP || index >= Rf_xlength(x) || STRING_ELT(x, index) == NA_STRING)
    fail("a name, a path or an option must be a character string, and not NA");
  SEXP text = STRING_ELT(x, index);
  return Rf_getCharCE(text) == CE_LATIN1 ? Rf_translateCharUTF8(text) : CHAR(text);
}

SEXP to_r(const char* text) { return text != nullptr ? Rf_ScalarString(Rf_mkCharCE(text, CE_UTF8)) : R_NilValue; }

SEXP to_r(const gpushim_value& value) {
  if (value.kind == GPUSHIM_VALUE_TEXT) return to_r(value.text);
  if (value.kind == GPUSHIM_VALUE_BOOLEAN) return Rf_ScalarLogical(value.integers[0] != 0);
  SEXP numbers = Rf_allocVector(REALSXP, R_xlen_t(value.count));
  for (uint64_t index = 0; index < value.count; ++index) REAL(numbers)[index] = double(value.integers[index]);
  return numbers;
}

SEXP to_r(const gpushim_report& report) {
  return list_of({{"ok", report.ok != 0},
                  {"version", report.version},
                  {"reason", report.reason},
                  {"attempts", double(report.attempt_count)}});
}

SEXP to_r(const gpushim_attempt& attempt) {
  return list_of(
      {{"path", attempt.path}, {"ok", attempt.ok != 0}, {"outcome", attempt.outcome}, {"advice", attempt.advice}});
}

SEXP to_r(const gpushim_signature& signature) {
  return list_of({{"name", signature.name}, {"count", double(signature.parameter_count)}});
}

SEXP to_r(const gpushim_parameter& parameter) {
  return list_of({{"name", parameter.name},
                  {"type", parameter.type_name},
                  {"size", double(parameter.size)},
                  {"read_only", parameter.read_only != 0},
                  {"image_kind", double(parameter.image_kind)},
                  {"image_access", double(parameter.image_access)},
                  {"is_sampler", parameter.is_sampler != 0}});
}

SEXP to_r(const gpushim_determinant& determinant) {
  return list_of({{"value", determinant.value}, {"sign", determinant.sign}, {"log", determinant.log_magnitude}});
}

SEXP to_r(const gpushim_trace_event& event) {
  return list_of({{"kind", double(event.kind)},
                  {"source", event.source},
                  {"name", event.name},
                  {"kernel", event.kernel},
                  {"line", event.line},
                  {"track", double(event.track)},
                  {"start", double(event.start) / 1e9},
                  {"seconds", double(event.duration) / 1e9},
                  {"bytes", double(event.bytes)}});
}

}  // namespace binding
