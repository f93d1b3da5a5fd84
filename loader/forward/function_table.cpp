// Finds a forwarded function by name, and hands out its wrappers.
#include "loader/forward/function_table.hpp"

#include <algorithm>

#include "loader/forward/linking.hpp"
#include "support/once.hpp"
#include "support/text.hpp"

namespace shim::forward {

Function* FunctionTable::find(std::string_view symbol) const {
  const auto is_before = [](const Function& function, std::string_view wanted) { return function.symbol < wanted; };
  const auto found = std::lower_bound(functions.begin(), functions.end(), symbol, is_before);
  return found != functions.end() && found->symbol == symbol ? &*found : nullptr;
}

void* FunctionTable::wrap(Function& function, Callee callee) const {
  // A library that takes the address of its own export gets the preloaded one, which is traced already.
  if (is_in_interposer(callee.address)) return callee.address;
  if (function.is_context_query && !trace::needs().details) return callee.address;
  const auto index = size_t(&function - functions.data());
  {
    const std::lock_guard lock(process_mutex<FunctionTable>());
    for (size_t number = 0; wrapper_of(index, number) != nullptr; ++number) {
      Callee& wrapped = function.wrapped[number];
      if (wrapped.address == nullptr) wrapped = callee;
      if (wrapped.address == callee.address) return wrapper_of(index, number);
    }
  }
  static constinit std::atomic<bool> has_warned{false};
  const bool is_first = !has_warned.exchange(true);
  if (is_first)
    trace::warn(format("too many libraries define {}, so calls of the last are not traced", function.symbol));
  return callee.address;
}

std::string name_of_constant(std::span<const NamedConstant> constants, uint64_t value) {
  for (const NamedConstant& constant : constants) {
    // An enumeration has 32 bits, and may have been widened with or without its sign.
    if (uint32_t(constant.value) == uint32_t(value)) return constant.name;
  }
  return "";
}

}  // namespace shim::forward
