#include "loader/function.hpp"

#include <cstring>

#include "support/text.hpp"

namespace shim::loader {
namespace {

std::string show(Traced::Kind kind, uint64_t bits) {
  switch (kind) {
    case Traced::Kind::signed_number: return sprint("{}", int64_t(bits));
    case Traced::Kind::unsigned_number: return sprint("{}", bits);
    case Traced::Kind::real: {
      float value = 0;
      std::memcpy(&value, &bits, sizeof value);
      return sprint("{}", value);
    }
    case Traced::Kind::text:
      if (bits != 0) return literal(reinterpret_cast<const char*>(bits));
      [[fallthrough]];
    default: return bits == 0 ? "NULL" : sprint("{:#x}", bits);
  }
}

uint64_t target_of(const Traced& pointer) {
  uint64_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const void*>(pointer.bits), pointer.target_size);
  const bool widen = pointer.target_kind == Traced::Kind::signed_number && pointer.target_size == sizeof(int32_t);
  return widen ? uint64_t(int32_t(bits)) : bits;
}

}  // namespace

void Entry::trace_call(std::initializer_list<Traced> arguments, Traced result, Clock::time_point start) const noexcept
    try {
  const std::chrono::duration<double, std::micro> time = Clock::now() - start;
  if (!trace::enabled()) return;
  // A function that does not return its status returns an object, and gives the status through errcode_ret.
  const bool returns_status = result.kind == Traced::Kind::signed_number;
  const bool succeeded = returns_status == (result.bits == 0);

  const std::string_view list = parameters_;
  const auto declarations = split(list.substr(1, list.size() - 2), ',');
  std::vector<std::string> shown;
  for (const Traced& argument : arguments) {
    const std::string_view declaration = declarations[shown.size()];
    const std::string_view name = declaration.substr(declaration.find_last_of(" *") + 1);
    const bool output = contains(declaration, "Out<") && argument.bits != 0;
    std::string value;
    if (output && name == "errcode_ret") {
      value = api_->status_name(int32_t(target_of(argument)));
    } else if (output && succeeded) {
      value = show(argument.target_kind, target_of(argument));
    } else {
      value = show(argument.kind, argument.bits);
    }
    shown.push_back(sprint("{}={}", name, value));
  }
  const std::string outcome = returns_status ? api_->status_name(int32_t(result.bits)) : show(result.kind, result.bits);
  trace::line(api_->source, sprint("{}({}) = {} {:.1f} us", symbol_, join(shown, ", "), outcome, time.count()));
} catch (const std::exception&) {
  // The call was made, and its caller must get the result even if there is no memory for the line.
}

void Resolver::resolve(Entry& entry, const char* name, Names names, Need need, const char* parameters) {
  entry.api_ = &api_;
  entry.turns_ = turns_;
  entry.parameters_ = parameters;
  entry.symbol_ = std::string(name) + (names == Names::bare ? "" : "_v2");
  entry.address_ = lookup_(entry.symbol_.c_str());
  if (!entry && names == Names::v2_or_bare) {
    entry.address_ = lookup_(name);
    if (entry) entry.symbol_ = name;
  }
  if (!entry) (need == Need::required ? missing_required_ : missing_optional_).push_back(entry.symbol_);
}

std::string Resolver::shortfall() const {
  if (complete()) return missing_optional_.empty() ? "" : "; without " + join(missing_optional_, ", ");
  constexpr size_t kNamed = 5;
  if (missing_required_.size() <= kNamed) return "lacks " + join(missing_required_, ", ");
  return sprint("lacks {} and {} more functions",
                join({missing_required_.begin(), missing_required_.begin() + kNamed}, ", "),
                missing_required_.size() - kNamed);
}

}  // namespace shim::loader
