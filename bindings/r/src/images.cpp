// Images and rectangular copies: the calls whose arguments routines.cpp cannot convert by their types.
#include <algorithm>
#include <array>

#include "binding.hpp"

namespace binding {
namespace {

using Triple = std::array<uint64_t, 3>;

Triple triple_of(SEXP sizes) { return {size_of(sizes, 0), size_of(sizes, 1), size_of(sizes, 2)}; }

// `given` comes from copy_end() in R/images.R, and is read by position.
gpushim_copy_end copy_end_of(SEXP given, const ArgumentUse& use) {
  SEXP place = VECTOR_ELT(given, 0);
  gpushim_copy_end end = gpushim_at_memory(nullptr, size_of(VECTOR_ELT(given, 2)), 0);
  std::ranges::copy(triple_of(VECTOR_ELT(given, 1)), std::begin(end.origin));
  if (is_array(place)) {
    end.buffer = array_argument(place, use).value.buffer;
  } else if (TYPEOF(place) == RAWSXP) {
    end.memory = RAW(place);
  } else {
    end.image = handle<gpushim_image>(place);
  }
  return end;
}

// `copy` queues or records it.
template <class Copy>
SEXP copy_with(SEXP rest, const ArgumentUse& use, const Copy& copy) {
  const gpushim_copy_end to = copy_end_of(next(rest), use);
  const gpushim_copy_end from = copy_end_of(next(rest), use);
  const Triple size = triple_of(next(rest));
  begin_epoch();
  check(copy(&to, &from, size.data()));
  return R_NilValue;
}

template <class Fill>
SEXP fill_with(SEXP rest, const Fill& fill) {
  auto* image = handle<gpushim_image>(next(rest));
  const Triple origin = triple_of(next(rest));
  const Triple size = triple_of(next(rest));
  check(fill(image, origin.data(), size.data(), REAL(next(rest))));
  return R_NilValue;
}

}  // namespace

SEXP image_create(SEXP rest) {
  auto* device = handle<gpushim_device>(next(rest));
  gpushim_image_info info{};
  info.struct_size = sizeof info;
  for (uint32_t* field : {&info.kind, &info.order, &info.channel_type}) *field = uint32_t(size_of(next(rest)));
  std::ranges::copy(triple_of(next(rest)), std::begin(info.size));
  info.access = uint32_t(size_of(next(rest)));
  info.buffer = handle<gpushim_buffer>(next(rest));
  gpushim_image* image = nullptr;
  check(gpushim_image_create(device, &info, &image));
  return adopt(image, "gpu_image");
}

SEXP image_fill(SEXP rest) {
  auto* queue = handle<gpushim_queue>(next(rest));
  return fill_with(rest, [&](auto... others) { return gpushim_image_fill(queue, others...); });
}

SEXP graph_fill_image(SEXP rest) {
  auto* graph = handle<gpushim_graph>(next(rest));
  uint32_t step = GPUSHIM_GRAPH_APPEND;
  return fill_with(rest, [&](auto... others) { return gpushim_graph_fill_image(graph, others..., &step); });
}

SEXP copy_region(SEXP rest) {
  auto* queue = handle<gpushim_queue>(next(rest));
  return copy_with(rest, {nullptr, 0, false, queue != nullptr},
                   [&](auto... others) { return gpushim_copy_region(queue, others...); });
}

SEXP graph_copy_region(SEXP rest) {
  auto* graph = handle<gpushim_graph>(next(rest));
  uint32_t step = GPUSHIM_GRAPH_APPEND;
  return copy_with(rest, {nullptr, 0, true, false},
                   [&](auto... others) { return gpushim_graph_copy_region(graph, others..., &step); });
}

}  // namespace binding
