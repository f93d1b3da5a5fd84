// Registers the routines that R calls with .External(). Most wrap a C API function, with conversions chosen from its
// parameter types.
#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "binding.hpp"
#include "trace_recorder.hpp"

namespace binding {
namespace {

constexpr const char* class_of(gpushim_device* /*type*/) { return "gpu_device"; }
constexpr const char* class_of(gpushim_queue* /*type*/) { return "gpu_queue"; }
constexpr const char* class_of(gpushim_event* /*type*/) { return "gpu_event"; }
constexpr const char* class_of(gpushim_buffer* /*type*/) { return "gpu_buffer"; }
constexpr const char* class_of(gpushim_code* /*type*/) { return "gpu_code"; }
constexpr const char* class_of(gpushim_program* /*type*/) { return "gpu_program"; }
constexpr const char* class_of(gpushim_kernel* /*type*/) { return "gpu_kernel"; }
constexpr const char* class_of(gpushim_graph* /*type*/) { return "gpu_graph"; }
constexpr const char* class_of(gpushim_sampler* /*type*/) { return "gpu_sampler"; }

template <class T>
concept Handle = std::is_same_v<T, void*> || requires(T value) {
  class_of(value);
};

template <class T>
SEXP result_of(const T& value) {
  if constexpr (Handle<T>) {
    return adopt(value, class_of(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return Rf_ScalarReal(double(value));
  } else {
    return to_r(value);
  }
}

// An out-parameter becomes the routine's result, and takes no argument. It is always the last parameter.
template <class T>
concept OutParameter = std::is_pointer_v<T> && !Handle<T> && !std::is_const_v<std::remove_pointer_t<T>>;

template <class T>
T parameter(SEXP& rest) {
  if constexpr (OutParameter<T>) {
    T place = scratch<std::remove_pointer_t<T>>();
    if constexpr (requires { place->struct_size; }) place->struct_size = sizeof *place;
    return place;
  } else if constexpr (Handle<T>) {
    SEXP x = next(rest);
    return static_cast<T>(is_array(x) ? unwrap(x).buffer : handle_of(x));
  } else if constexpr (std::is_integral_v<T>) {
    return T(size_of(next(rest)));
  } else if constexpr (std::is_same_v<T, double>) {
    return Rf_asReal(next(rest));
  } else if constexpr (std::is_same_v<T, const char*>) {
    return text_of(next(rest));
  } else if constexpr (std::is_same_v<T, const void*>) {
    return RAW(next(rest));
  } else if constexpr (std::is_same_v<T, const gpushim_build_options*>) {
    return options_of(next(rest));
  } else {
    SEXP x = next(rest);
    if (x == R_NilValue) return nullptr;
    auto* array = scratch<gpushim_array>();
    *array = array_of_tensor(x);
    return array;
  }
}

template <bool kReturnsStatus, class Result, class... Parameters>
SEXP call_with(Result (*function)(Parameters...), [[maybe_unused]] SEXP rest) {
  const std::tuple<Parameters...> arguments{parameter<Parameters>(rest)...};
  const Result result = std::apply(function, arguments);
  if constexpr (!kReturnsStatus) {
    return result_of(result);
  } else if constexpr ((OutParameter<Parameters> || ...)) {
    check(result);
    return result_of(*std::get<sizeof...(Parameters) - 1>(arguments));
  } else {
    check(result);
    return R_NilValue;
  }
}

template <auto kFunction, bool kReturnsStatus = true>
SEXP wrapped(SEXP rest) {
  return call_with<kReturnsStatus>(kFunction, rest);
}

SEXP device_list(SEXP rest) {
  const char* selector = text_of(next(rest));
  const auto flags = uint32_t(size_of(next(rest)));
  uint32_t count = 0;
  check(gpushim_device_list(selector, flags, nullptr, 0, &count));
  auto* devices = scratch<gpushim_device*>(count);
  check(gpushim_device_list(selector, flags, devices, count, &count));
  SEXP list = PROTECT(Rf_allocVector(VECSXP, count));
  for (uint32_t index = 0; index < count; ++index) SET_VECTOR_ELT(list, index, result_of(devices[index]));
  UNPROTECT(1);
  return list;
}

// The C library's and R's case conversions follow the locale, and a Turkish one does not pair "i" with "I".
bool equals_ignoring_case(std::string_view a, std::string_view b) {
  const auto upper = [](char letter) { return letter >= 'a' && letter <= 'z' ? char(letter - 'a' + 'A') : letter; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](char x, char y) { return upper(x) == upper(y); });
}

// Takes the name of a constant of gpushim.h without GPUSHIM_, in any case, so that the R code holds none of the values.
SEXP header_constant(SEXP rest) {
  // clang-format off
#define CONSTANT(name) {#name, GPUSHIM_##name}
  static constexpr std::pair<const char*, uint32_t> kConstants[]{
      CONSTANT(CODE_DETECT), CONSTANT(CODE_PTX), CONSTANT(CODE_CUBIN), CONSTANT(CODE_FATBIN), CONSTANT(CODE_OPENCL_C),
      CONSTANT(CODE_CUDA_CPP), CONSTANT(CODE_BUNDLE), CONSTANT(MATH_DEFAULT), CONSTANT(MATH_STRICT),
      CONSTANT(MATH_FAST), CONSTANT(TRACE_CALL), CONSTANT(TRACE_NOTE), CONSTANT(TRACE_RANGE), CONSTANT(TRACE_WORK),
      CONSTANT(READ), CONSTANT(WRITE), CONSTANT(IMAGE_1D), CONSTANT(IMAGE_1D_BUFFER), CONSTANT(IMAGE_1D_ARRAY),
      CONSTANT(IMAGE_2D), CONSTANT(IMAGE_2D_ARRAY), CONSTANT(IMAGE_3D), CONSTANT(ORDER_R), CONSTANT(ORDER_A),
      CONSTANT(ORDER_RG), CONSTANT(ORDER_RA), CONSTANT(ORDER_RGBA), CONSTANT(ORDER_BGRA), CONSTANT(ORDER_ARGB),
      CONSTANT(ORDER_INTENSITY), CONSTANT(ORDER_LUMINANCE), CONSTANT(CHANNEL_SNORM8), CONSTANT(CHANNEL_SNORM16),
      CONSTANT(CHANNEL_UNORM8), CONSTANT(CHANNEL_UNORM16), CONSTANT(CHANNEL_I8), CONSTANT(CHANNEL_I16),
      CONSTANT(CHANNEL_I32), CONSTANT(CHANNEL_U8), CONSTANT(CHANNEL_U16), CONSTANT(CHANNEL_U32), CONSTANT(CHANNEL_F16),
      CONSTANT(CHANNEL_F32), CONSTANT(ADDRESSING_CLAMP_TO_EDGE), CONSTANT(ADDRESSING_CLAMP),
      CONSTANT(ADDRESSING_REPEAT), CONSTANT(ADDRESSING_MIRRORED_REPEAT), CONSTANT(ADDRESSING_NONE),
      CONSTANT(FILTER_NEAREST), CONSTANT(FILTER_LINEAR),
      CONSTANT(LIST_EACH_CARD_ONCE), CONSTANT(GRAPH_APPEND)};
#undef CONSTANT
  // clang-format on
  const char* wanted = text_of(next(rest));
  for (const auto& [name, value] : kConstants) {
    if (equals_ignoring_case(name, wanted)) return Rf_ScalarReal(value);
  }
  fail("the R package has no such constant of gpushim.h");
}

// For a routine after which a volatile value may have changed.
template <SEXP (*kBody)(SEXP)>
SEXP in_new_epoch(SEXP rest) {
  begin_epoch();
  return kBody(rest);
}

SEXP wait(SEXP rest) {
  SEXP x = next(rest);
  return Rf_ScalarLogical(wait_for(handle_of(x), Rf_inherits(x, "gpu_event"), Rf_asReal(next(rest))));
}

SEXP recording_stop(SEXP /*rest*/) {
  const size_t count = recording::stop();
  SEXP list = PROTECT(Rf_allocVector(VECSXP, R_xlen_t(count)));
  for (size_t index = 0; index < count; ++index) SET_VECTOR_ELT(list, R_xlen_t(index), to_r(*recording::event(index)));
  recording::clear();
  UNPROTECT(1);
  return list;
}

// What every call from R does: it applies any changed options first, and prints the library's output afterwards.
template <SEXP (*kBody)(SEXP), bool kAppliesOptions = true>
SEXP routine(SEXP call) {
  if (kAppliesOptions) apply_options();
  SEXP result = PROTECT(kBody(CDR(call)));
  flush_console();
  UNPROTECT(1);
  return result;
}

template <class Function>
DL_FUNC untyped(Function* function) {
  return reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(function));
}

}  // namespace
}  // namespace binding

extern "C" attribute_visible void R_init_gpushim(DllInfo* library) {
  using namespace binding;
  // OWN is a function of this package, and QUICK is one that skips the check of R's options. The others wrap
  // gpushim_NAME, which returns a STATUS or a VALUE.
  // clang-format off
#define OWN(name) {#name, untyped(routine<binding::name>), -1}
#define QUICK(name) {#name, untyped(routine<binding::name, false>), -1}
#define STATUS(name) {#name, untyped(routine<wrapped<gpushim_##name>>), -1}
#define VALUE(name) {#name, untyped(routine<wrapped<gpushim_##name, false>>), -1}
  static const R_ExternalMethodDef routines[]{
      {"setting_set", untyped(routine<wrapped<gpushim_setting_set>, false>), -1},
      {"trace_end", untyped(routine<wrapped<gpushim_trace_end>, false>), -1},
      {"recording_start", untyped(routine<wrapped<recording::start, false>>), -1},
      {"recording_stop", untyped(routine<recording_stop, false>), -1},
      {"wait", untyped(routine<in_new_epoch<binding::wait>>), -1},
      {"queue_after", untyped(routine<in_new_epoch<wrapped<gpushim_queue_after>>>), -1},
      {"graph_replay", untyped(routine<in_new_epoch<wrapped<gpushim_graph_replay>>>), -1},
      OWN(device_list), OWN(read_tensor), OWN(write_tensor), OWN(compute), OWN(pack), OWN(launch), OWN(resident_groups),
      OWN(vector_values), OWN(vector_tensor), OWN(vector_mark_volatile),
      QUICK(vector_new), QUICK(vector_type), QUICK(vector_buffer), QUICK(vector_was_written), QUICK(header_constant),
      OWN(graph_launch), OWN(graph_set_argument), OWN(image_create), OWN(image_fill), OWN(graph_fill_image),
      OWN(copy_region), OWN(graph_copy_region),
      VALUE(setting_name), VALUE(driver_name), VALUE(program_log), VALUE(buffer_size), VALUE(graph_size),
      STATUS(setting_get), STATUS(trace_begin), STATUS(driver_report), STATUS(driver_attempt), STATUS(device_of),
      STATUS(device_select), STATUS(device_trim), STATUS(property_get), STATUS(property_name), STATUS(queue_create),
      STATUS(queue_default), STATUS(event_record), STATUS(event_elapsed), STATUS(buffer_create),
      STATUS(buffer_copy), STATUS(buffer_fill), STATUS(code_create), STATUS(code_read), STATUS(program_build),
      STATUS(program_kernel), STATUS(program_global), STATUS(signature_count), STATUS(signature_get),
      STATUS(signature_parameter), STATUS(graph_create), STATUS(graph_copy), STATUS(graph_fill),
      STATUS(array_solve_within), STATUS(array_determinant), STATUS(sampler_create), {nullptr, nullptr, 0}};
  R_registerRoutines(library, nullptr, nullptr, nullptr, routines);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);

#define X(function) R_RegisterCCallable("gpushim", #function, untyped(function));
#include "functions.inc"
  // clang-format on
  R_RegisterCCallable("gpushim", "gpushim_r_check", untyped(check));
  R_RegisterCCallable("gpushim", "gpushim_r_unwrap", untyped(unwrap));
  R_RegisterCCallable("gpushim", "gpushim_r_wrap", untyped(wrap));
  R_RegisterCCallable("gpushim", "gpushim_r_handle", untyped(handle_of));
  register_vectors(library);
  initialize_session();
}
