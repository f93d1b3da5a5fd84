// Lets the trace ask a target about its objects. A target may lack any function, which gives the same as a failed
// query.
#pragma once

#include "loader/forward/opencl/router.hpp"
#include "loader/opencl/driver.hpp"

namespace shim::forward::opencl {

// `query` is a clGet...Info function, and the arguments are its leading ones. Returns zero if the query fails.
template <class Value, class Query, class... Arguments>
Value value_from(Query query, Arguments... arguments) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer to a struct
  const bool succeeded = query != nullptr && query(arguments..., sizeof value, &value, nullptr) == CL_SUCCESS;
  return succeeded ? value : Value{};
}

// Returns "" if the query fails.
template <class Query, class... Arguments>
std::string text_from(Query query, Arguments... arguments) {
  return query != nullptr ? shim::opencl::query_text(query, arguments...) : "";
}

}  // namespace shim::forward::opencl
