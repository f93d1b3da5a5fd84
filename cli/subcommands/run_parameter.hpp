// What `gpushim run` needs to know about a kernel's parameters.
#pragma once

#include <gpushim.hpp>
#include <string>

#include "cli/numbers.hpp"

namespace gpushim::cli {

// Past the known parameters, all that the result says is "unknown". A cubin has no names or types, and on an old driver
// not even a count of parameters.
inline gpushim_parameter parameter_at(const Signature& signature, size_t position) {
  if (position < signature.parameters.size()) return signature.parameters[position];
  auto unknown = sized<gpushim_parameter>();
  unknown.name = "";
  unknown.type_name = "";
  unknown.width = 1;
  return unknown;
}

// Returns "" if the name is unknown.
inline std::string parameter_name(const Signature& signature, size_t position) {
  return parameter_at(signature, position).name;
}

// The name, or the position if the name is unknown.
inline std::string parameter_label(const Signature& signature, size_t position) {
  const std::string name = parameter_name(signature, position);
  return name.empty() ? std::to_string(position) : name;
}

// The type that the parameter points to or is a vector of. Null if that is unknown.
inline const NumberType* element_type(const gpushim_parameter& parameter) {
  return find_number_type(parameter.element);
}

inline bool is_float(gpushim_type type) { return type == GPUSHIM_F16 || type == GPUSHIM_F32 || type == GPUSHIM_F64; }

// `cause` continues a sentence whose subject is the parameter.
[[noreturn]] inline void refuse_argument(const gpushim_parameter& parameter, const std::string& cause) {
  std::string declaration = parameter.type_name;
  if (!declaration.empty() && *parameter.name != '\0') declaration += ' ';
  declaration += parameter.name;
  const std::string subject = declaration.empty() ? "its parameter " : "parameter `" + declaration + "` ";
  throw Error(GPUSHIM_INVALID_ARGUMENT, subject + cause);
}

}  // namespace gpushim::cli
