// The two ways in which a generated function reaches the driver.
#pragma once

#include "loader/function.hpp"

namespace shim::forward {

// For a function of the loader's lists, which are traced with their arguments. The lists pass enumerations as int.
template <class Result, class... Parameters, class... Arguments>
Result call_listed(const loader::Function<Result(Parameters...)>& function, Arguments... arguments) {
  static_assert(((sizeof(Parameters) == sizeof(Arguments)) && ...), "the list and the header disagree");
  return function((Parameters)arguments...);
}

// For any other.
template <class Result, class... Arguments>
Result call_unlisted(const loader::Api& api, const char* name, void* address, Arguments... arguments) {
  const auto function = reinterpret_cast<Result (*)(Arguments...)>(address);
  return loader::traced<Result>(api, name, [&] { return function(arguments...); });
}

// Passes on a call's result, a status or an object. If the call succeeded and is traced, `note` gets it first.
template <class Result, class Note>
Result if_made(Result result, const Note& note) noexcept {
  try {
    if (trace::enabled() && std::is_pointer_v<Result> == bool(result)) note(uint64_t(result));
  } catch (const std::exception&) {
    // The caller must get the result even if there is no memory to count it.
  }
  return result;
}

}  // namespace shim::forward
