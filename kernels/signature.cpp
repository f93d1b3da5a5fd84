#include "kernels/signature.hpp"

namespace shim {
void Signature::lay_out() {
  uint64_t end = 0;
  for (Parameter& parameter : parameters) {
    parameter.offset = round_up(end, parameter.alignment);
    end = parameter.offset + parameter.size;
  }
}

const Parameter* Signature::sampled_image_array() const {
  for (const Parameter& parameter : parameters) {
    if (parameter.image.is_array() && parameter.image.access == ImageAccess::read_only) return &parameter;
  }
  return nullptr;
}

const Signature* find_by_symbol(const std::vector<Signature>& signatures, std::string_view symbol) {
  for (const Signature& signature : signatures) {
    if (signature.symbol == symbol) return &signature;
  }
  return nullptr;
}

std::string without_spaces(std::string name) {
  std::erase(name, ' ');
  return name;
}

}  // namespace shim
