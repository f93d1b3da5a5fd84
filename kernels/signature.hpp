// A kernel's signature: its name, and the types and layout of its parameters.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/image_parameter.hpp"
#include "kernels/type.hpp"

namespace shim {

using Size3 = std::array<uint64_t, 3>;

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

struct Parameter {
  std::string name;
  std::string type_name;
  Type type = Type::unknown;
  Type element = Type::unknown;  // the scalar type of a vector, or of what a pointer points to
  uint64_t width = 1;            // the number of lanes, if it is a vector or points to one
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint64_t offset = 0;  // within the kernel's packed parameters
  uint64_t pointee_alignment = 1;
  bool read_only = false;
  bool constant = false;  // it points to constant memory
  // Its type was read from PTX or a cubin. Those do not tell signed from unsigned, or a pointer from a 64-bit integer.
  bool from_compiled_code = false;
  // The type of an image or a sampler is `native`.
  ImageParameter image{};
  bool is_sampler = false;
};

struct Signature {
  // Gives each parameter the next offset that its alignment allows.
  void lay_out();
  // A parameter that is an image array which a sampler can read, or null.
  const Parameter* sampled_image_array() const;

  std::string symbol;
  std::string name;
  bool known = true;  // whether `parameters` is the whole list
  std::vector<Parameter> parameters;
  Size3 required_local{};        // the work-group size that the kernel requires, or zeros
  uint64_t max_local_items = 0;  // from __launch_bounds__, or 0. Only packing reads it, so a bundle does not store it
  bool syncs_grid = false;       // it synchronises all of its work-groups, and so needs a cooperative launch
};

// Null if there is none.
const Signature* find_by_symbol(const std::vector<Signature>& signatures, std::string_view symbol);

// For comparing C++ names, which may be spelt "pair<int, int>" or "pair<int,int>".
std::string without_spaces(std::string name);

}  // namespace shim
