#include "kernels/cuda/target.hpp"

#include <tuple>

#include "support/text.hpp"

namespace shim::cuda {

std::optional<Target> Target::parse(std::string_view name) {
  Target target;
  target.is_ptx = name.starts_with("compute_");
  if (!target.is_ptx && !name.starts_with("sm_")) return std::nullopt;
  name.remove_prefix(name.find('_') + 1);
  if (name.ends_with('a') || name.ends_with('f')) {
    target.suffix = name.back();
    name.remove_suffix(1);
  }
  const std::optional<uint64_t> number = parse_unsigned(name);
  if (!number || name.size() > 4) return std::nullopt;
  target.architecture = int(*number);
  return target;
}

std::string Target::name() const {
  std::string text = format("{}_{}", is_ptx ? "compute" : "sm", architecture);
  if (suffix != '\0') text += suffix;
  return text;
}

bool Target::runs_on(int card_architecture) const {
  if (suffix == 'a') return card_architecture == architecture;
  const bool stays_in_generation = !is_ptx || suffix == 'f';
  return card_architecture >= architecture && (!stays_in_generation || card_architecture / 10 == architecture / 10);
}

bool Target::is_better_than(const Target& other) const {
  const auto rank = [](const Target& one) {
    return std::tuple(one.architecture, one.suffix == 'a', one.suffix == 'f', !one.is_ptx);
  };
  return rank(*this) > rank(other);
}

}  // namespace shim::cuda
