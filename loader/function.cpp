// Looks up a table's functions under their exported names.
#include "loader/function.hpp"

#include "loader/call_description.hpp"
#include "support/text.hpp"

namespace shim::loader {

void Resolver::resolve(Entry& entry, const char* name, Names names, Need need, const char* parameters) {
  entry.api_ = &api_;
  entry.call_mutex_ = call_mutex_;
  entry.description_ = std::make_shared<CallDescription>(api_, name, parameters);
  entry.symbol_ = std::string(name) + (names == Names::bare ? "" : "_v2");
  entry.address_ = lookup_(entry.symbol_.c_str());
  if (!entry && names == Names::v2_or_bare) {
    entry.address_ = lookup_(name);
    if (entry) entry.symbol_ = name;
  }
  if (entry) return;
  std::vector<std::string>& missing = need == Need::required ? missing_required_ : missing_optional_;
  missing.push_back(entry.symbol_);
}

std::string Resolver::describe_missing() const {
  if (complete()) return missing_optional_.empty() ? "" : "; without " + join(missing_optional_, ", ");
  constexpr size_t kMaxNamed = 5;
  if (missing_required_.size() <= kMaxNamed) return "lacks " + join(missing_required_, ", ");
  return format("lacks {} and {} more functions",
                join({missing_required_.begin(), missing_required_.begin() + kMaxNamed}, ", "),
                missing_required_.size() - kMaxNamed);
}

}  // namespace shim::loader
