// Converts build options, launch ranges and kernel arguments from R.
#include <R_ext/Arith.h>

#include <algorithm>
#include <array>
#include <utility>

#include "binding.hpp"

namespace binding {
namespace {

const char* const* texts_of(SEXP x, uint64_t& count) {
  count = uint64_t(Rf_xlength(x));
  auto* texts = scratch<const char*>(Rf_xlength(x));
  for (R_xlen_t index = 0; index < Rf_xlength(x); ++index) texts[index] = text_of(x, index);
  return texts;
}

// The named arguments of a launch. They are parsed here, since R's own argument matching takes as long as the launch.
struct LaunchOptions {
  void take(SEXP name, SEXP value) {
    static const std::pair<SEXP, SEXP LaunchOptions::*> places[]{
        {Rf_install("size"), &LaunchOptions::size},
        {Rf_install("local"), &LaunchOptions::local},
        {Rf_install("queue"), &LaunchOptions::queue},
        {Rf_install("grid"), &LaunchOptions::grid},
        {Rf_install("offset"), &LaunchOptions::offset},
        {Rf_install("shared_bytes"), &LaunchOptions::shared_bytes},
        {Rf_install("round_up"), &LaunchOptions::round_up},
        {Rf_install("cluster"), &LaunchOptions::cluster},
        {Rf_install("cooperative"), &LaunchOptions::cooperative}};
    for (const auto& [known, place] : places) {
      if (known != name) continue;
      if (this->*place != R_NilValue) fail("a launch was given the same option twice");
      this->*place = value;
      return;
    }
    call_r("refuse_name", {PROTECT(Rf_ScalarString(PRINTNAME(name)))});
  }

  gpushim_range range() const;

  SEXP size = R_NilValue, local = size, queue = size, grid = size, offset = size, shared_bytes = size, round_up = size;
  SEXP cluster = size, cooperative = size;
};

uint64_t size_along(SEXP sizes, R_xlen_t axis, uint64_t left_out) {
  return axis < Rf_xlength(sizes) ? size_of(sizes, axis) : left_out;
}

bool is_set(SEXP option, const char* refusal) {
  if (option != R_NilValue && Rf_asLogical(option) == NA_LOGICAL) fail(refusal);
  return Rf_asLogical(option) == TRUE;
}

gpushim_range LaunchOptions::range() const {
  if ((size == R_NilValue) == (grid == R_NilValue)) fail("a launch takes either `size` or `grid`");
  SEXP global = size != R_NilValue ? size : grid;
  const bool is_largest = Rf_isString(grid) && Rf_xlength(grid) == 1 && std::strcmp(text_of(grid), "max") == 0;
  R_xlen_t axes = 0;
  for (SEXP given : {global, local, offset, cluster}) {
    if (given == R_NilValue) continue;
    const R_xlen_t length = Rf_xlength(given);
    if (length < 1 || length > 3) fail("`size`, `grid`, `local`, `offset` and `cluster` must each have 1 to 3 numbers");
    axes = std::max(axes, length);
  }
  gpushim_range range = gpushim_range_1d(0);
  range.dimensions = uint16_t(axes);
  for (R_xlen_t axis = 0; axis < axes; ++axis) {
    range.global[axis] = is_largest ? 0 : size_along(global, axis, 1);
    range.local[axis] = local != R_NilValue ? size_along(local, axis, 1) : 0;
    range.cluster[axis] = cluster != R_NilValue ? size_along(cluster, axis, 1) : 0;
    range.offset[axis] = size_along(offset, axis, 0);
  }
  range.shared_bytes = shared_bytes != R_NilValue ? size_of(shared_bytes) : 0;
  if (grid != R_NilValue) range.flags |= is_largest ? GPUSHIM_RANGE_LARGEST_GRID : GPUSHIM_RANGE_GRID;
  if (is_set(round_up, "`round_up` must be TRUE or FALSE")) range.flags |= GPUSHIM_RANGE_ROUND_UP;
  if (is_set(cooperative, "`cooperative` must be TRUE or FALSE")) range.flags |= GPUSHIM_RANGE_COOPERATIVE;
  return range;
}

gpushim_argument argument_of(SEXP x, const ArgumentUse& use) {
  if (is_array(x)) return array_argument(x, use);
  gpushim_argument argument = gpushim_arg_buffer(nullptr);
  const bool is_one = !Rf_isObject(x) && Rf_xlength(x) == 1;
  if (is_one && TYPEOF(x) == REALSXP && !R_IsNA(REAL_ELT(x, 0))) {
    argument.type = GPUSHIM_ANY_REAL;
    argument.value.f64 = REAL_ELT(x, 0);
  } else if (is_one && (TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP) && Rf_asInteger(x) != NA_INTEGER) {
    argument.type = GPUSHIM_ANY_INTEGER;
    argument.value.i64 = Rf_asInteger(x);
  } else if (TYPEOF(x) == RAWSXP && !Rf_isObject(x)) {
    argument = gpushim_arg_bytes(RAW(x), uint64_t(Rf_xlength(x)));
  } else if (Rf_inherits(x, "gpu_local")) {
    argument = gpushim_arg_local(size_of(VECTOR_ELT(x, 0)));
  } else if (Rf_inherits(x, "gpu_image")) {
    argument = gpushim_arg_image(handle<gpushim_image>(x));
  } else if (Rf_inherits(x, "gpu_sampler")) {
    argument = gpushim_arg_sampler(handle<gpushim_sampler>(x));
  } else if (!Rf_inherits(x, "gpu_null")) {
    call_r("refuse_argument", {PROTECT(Rf_list1(x)), PROTECT(Rf_ScalarInteger(int(use.position) + 1))});
  }
  return argument;
}

template <class Launch>
SEXP launch_with(SEXP rest, bool is_recorded, const Launch& launch) {
  auto* kernel = handle<gpushim_kernel>(next(rest));
  const int max_count = Rf_length(rest);  // it includes the named arguments
  std::array<gpushim_argument, 16> inline_arguments;
  gpushim_argument* arguments =
      size_t(max_count) <= inline_arguments.size() ? inline_arguments.data() : scratch<gpushim_argument>(max_count);
  LaunchOptions options;
  for (SEXP later = rest; later != R_NilValue; later = CDR(later)) {
    if (TAG(later) != R_NilValue) options.take(TAG(later), CAR(later));
  }
  ArgumentUse use{kernel, 0, is_recorded, options.queue != R_NilValue};
  for (; rest != R_NilValue; rest = CDR(rest)) {
    if (TAG(rest) != R_NilValue) continue;
    arguments[use.position] = argument_of(CAR(rest), use);
    ++use.position;
  }
  const gpushim_range range = options.range();
  begin_epoch();
  check(launch(handle<gpushim_queue>(options.queue), kernel, &range, arguments, use.position));
  return R_NilValue;
}

}  // namespace

// `list` comes from build_options() in R/programs.R, and is read by position.
const gpushim_build_options* options_of(SEXP list) {
  auto& options = *scratch<gpushim_build_options>();
  options.struct_size = sizeof options;
  options.selector = text_of(VECTOR_ELT(list, 0));
  options.math = uint32_t(size_of(VECTOR_ELT(list, 1)));
  options.defines = texts_of(VECTOR_ELT(list, 2), options.define_count);
  options.include_folders = texts_of(VECTOR_ELT(list, 3), options.include_folder_count);
  options.cuda_flags = texts_of(VECTOR_ELT(list, 4), options.cuda_flag_count);
  options.opencl_flags = texts_of(VECTOR_ELT(list, 5), options.opencl_flag_count);
  options.instantiate = texts_of(VECTOR_ELT(list, 6), options.instantiate_count);
  SEXP texts = VECTOR_ELT(list, 7), linked = VECTOR_ELT(list, 8);
  auto* headers = scratch<gpushim_header>(Rf_xlength(texts));
  for (R_xlen_t index = 0; index < Rf_xlength(texts); ++index) {
    const char* text = text_of(texts, index);
    headers[index] = {text_of(Rf_getAttrib(texts, R_NamesSymbol), index), text, std::strlen(text)};
  }
  auto* codes = scratch<gpushim_code*>(Rf_xlength(linked));
  for (R_xlen_t index = 0; index < Rf_xlength(linked); ++index)
    codes[index] = handle<gpushim_code>(VECTOR_ELT(linked, index));
  options.headers = headers;
  options.header_count = uint64_t(Rf_xlength(texts));
  options.link = codes;
  options.link_count = uint64_t(Rf_xlength(linked));
  return &options;
}

SEXP resident_groups(SEXP rest) {
  auto* kernel = handle<gpushim_kernel>(next(rest));
  LaunchOptions options;
  for (; rest != R_NilValue; rest = CDR(rest)) options.take(TAG(rest), CAR(rest));
  const gpushim_range range = options.range();
  uint64_t count = 0;
  check(gpushim_kernel_resident_groups(kernel, &range, &count));
  return Rf_ScalarReal(double(count));
}

SEXP pack(SEXP rest) {
  auto* code = handle<gpushim_code>(next(rest));
  const char* targets = text_of(next(rest));
  SEXP given = next(rest);
  auto* variants = scratch<const gpushim_build_options*>(Rf_xlength(given));
  for (R_xlen_t index = 0; index < Rf_xlength(given); ++index) variants[index] = options_of(VECTOR_ELT(given, index));
  SEXP others = next(rest);
  auto* more = scratch<gpushim_code*>(Rf_xlength(others));
  for (R_xlen_t index = 0; index < Rf_xlength(others); ++index)
    more[index] = handle<gpushim_code>(VECTOR_ELT(others, index));
  const gpushim_pack_options options{
      sizeof options, 0, targets, variants, uint64_t(Rf_xlength(given)), more, uint64_t(Rf_xlength(others))};
  gpushim_code* bundle = nullptr;
  check(gpushim_code_pack(code, &options, &bundle));
  PROTECT(adopt(bundle, "gpu_code"));
  const void* data = nullptr;
  uint64_t size = 0;
  check(gpushim_code_bytes(bundle, &data, &size));
  SEXP bytes = Rf_allocVector(RAWSXP, R_xlen_t(size));
  std::memcpy(RAW(bytes), data, size);
  UNPROTECT(1);
  return bytes;
}

SEXP launch(SEXP rest) { return launch_with(rest, false, gpushim_launch); }

SEXP graph_launch(SEXP rest) {
  auto* graph = handle<gpushim_graph>(next(rest));
  return launch_with(rest, true, [&](gpushim_queue* queue, auto... others) {
    if (queue != nullptr) fail("a graph's step has no queue: give one to gpu_replay()");
    return gpushim_graph_launch(graph, GPUSHIM_GRAPH_APPEND, others...);
  });
}

SEXP graph_set_argument(SEXP rest) {
  auto* graph = handle<gpushim_graph>(next(rest));
  const uint64_t step = size_of(next(rest)), position = size_of(next(rest));
  if (step > UINT32_MAX || position > INT32_MAX) fail("the graph has no such step or position");
  const gpushim_argument argument = argument_of(next(rest), {nullptr, uint32_t(position), true, false});
  check(gpushim_graph_set_argument(graph, uint32_t(step), uint32_t(position), &argument));
  return R_NilValue;
}

}  // namespace binding
