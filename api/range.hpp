// A gpushim_range as the runtime reads it.
#pragma once

#include "api/boundary.hpp"
#include "runtime/launch/range.hpp"

namespace shim::api {

inline const runtime::Range& range_of(const gpushim_range* pointer) {
  const gpushim_range& given = input(pointer, "range", offsetof(gpushim_range, cluster));
  check_flags(given.flags,
              GPUSHIM_RANGE_ROUND_UP | GPUSHIM_RANGE_GRID | GPUSHIM_RANGE_COOPERATIVE | GPUSHIM_RANGE_LARGEST_GRID,
              "the range's flags");
  return reinterpret_cast<const runtime::Range&>(given);
}

}  // namespace shim::api
