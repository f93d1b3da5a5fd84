// Demangles with the C++ runtime, and splits off the parameter list.
#include "support/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace shim {
namespace {

// Drops the final pair of parentheses, which may have more pairs inside it.
std::string_view without_parameter_list(std::string_view name) {
  int depth = 0;
  do {
    if (name.back() == ')') ++depth;
    if (name.back() == '(') --depth;
    name.remove_suffix(1);
  } while (depth > 0 && !name.empty());
  return name;
}

}  // namespace

Demangled demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return {symbol, std::nullopt};
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!text) return {symbol, std::nullopt};
  std::string_view whole = text.get();
  if (whole.starts_with("void ")) whole.remove_prefix(5);  // a template's symbol includes its return type
  if (!whole.ends_with(')')) return {std::string(whole), std::nullopt};
  const std::string_view name = without_parameter_list(whole);
  return {std::string(name), std::string(whole.substr(name.size() + 1, whole.size() - name.size() - 2))};
}

}  // namespace shim
