#include "kernels/bundle/twins.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace shim {
namespace {

// The positions of the parameters that a CUDA twin has too.
std::vector<size_t> shared_positions(const Signature& opencl) {
  std::vector<size_t> positions;
  for (size_t position = 0; position < opencl.parameters.size(); ++position) {
    if (opencl.parameters[position].type != Type::local) positions.push_back(position);
  }
  return positions;
}

std::string declaration_of(const Parameter& parameter) {
  if (parameter.type_name.empty()) return format("{} bytes", parameter.size);
  return format("`{}`", trim(parameter.type_name + ' ' + parameter.name));
}

// PTX has no signs, takes a pointer as an integer, and takes a half as bytes.
bool fits_compiled_type(Type declared, Type compiled) {
  if (compiled == Type::unknown || compiled == declared) return true;
  if (is_integer(compiled)) return is_integer(declared) || declared == Type::buffer;
  return compiled == Type::bytes && declared == Type::f16;
}

// "" if nothing differs.
const char* parameter_difference(const Parameter& opencl, const Parameter& cuda) {
  if (opencl.width == 3 && !cuda.from_compiled_code && cuda.width == 1 && opencl.element == cuda.element) {
    return "OpenCL C pads a vector of three to four numbers, and CUDA does not";
  }
  if (opencl.size != cuda.size) return "their sizes differ";
  if (cuda.from_compiled_code) return fits_compiled_type(opencl.type, cuda.type) ? "" : "their types differ";
  if (cuda.type == Type::bytes && cuda.element == opencl.type) return "";  // such as the bits of a bfloat16
  if (opencl.type != cuda.type) return "their types differ";
  const bool has_elements = opencl.type == Type::buffer || opencl.type == Type::bytes;
  if (has_elements && (opencl.element != cuda.element || opencl.width != cuda.width)) return "their elements differ";
  return opencl.read_only == cuda.read_only ? "" : "only one of them is const";
}

// Names may differ. But one name in two places means that the parameters are in another order.
bool is_elsewhere(const Parameter& cuda, const Parameter& at_same_place, const Signature& opencl) {
  const auto has_its_name = [&](const Parameter& other) { return other.name == cuda.name; };
  return !cuda.name.empty() && cuda.name != at_same_place.name &&
         std::any_of(opencl.parameters.begin(), opencl.parameters.end(), has_its_name);
}

}  // namespace

const Signature* find_twin(const std::vector<Signature>& opencl_kernels, const Signature& cuda_kernel) {
  for (const Signature& signature : opencl_kernels) {
    if (signature.name == cuda_kernel.name) return &signature;
  }
  return nullptr;
}

std::string twin_difference(const Signature& opencl, const Signature& cuda) {
  for (const Parameter& parameter : opencl.parameters) {
    if (parameter.type != Type::native) continue;
    return format("it takes {} in OpenCL C, and a CUDA kernel cannot take gpushim's images or samplers",
                  declaration_of(parameter));
  }
  const std::vector<size_t> positions = shared_positions(opencl);
  if (positions.size() != cuda.parameters.size()) {
    const bool has_local = positions.size() < opencl.parameters.size();
    return format("it has {} parameters in OpenCL C{} and {} in CUDA", positions.size(),
                  has_local ? ", beside the `local` ones that CUDA leaves out," : "", cuda.parameters.size());
  }
  for (size_t index = 0; index < positions.size(); ++index) {
    const Parameter& ours = opencl.parameters[positions[index]];
    const Parameter& theirs = cuda.parameters[index];
    std::string_view difference = parameter_difference(ours, theirs);
    if (difference.empty() && is_elsewhere(theirs, ours, opencl)) difference = "the parameters are in another order";
    if (difference.empty()) continue;
    return format("parameter {} is {} in OpenCL C and {} in CUDA: {}", positions[index], declaration_of(ours),
                  declaration_of(theirs), difference);
  }
  const uint64_t items = opencl.required_local[0] * opencl.required_local[1] * opencl.required_local[2];
  if (cuda.max_local_items != 0 && items > cuda.max_local_items) {
    return format("the OpenCL C requires {} work-items in a work-group, and the CUDA kernel's launch bounds allow {}",
                  items, cuda.max_local_items);
  }
  const Size3& required = cuda.required_local;
  if (required[0] == 0 || required == opencl.required_local) return {};
  return format(
      "the CUDA kernel requires blocks of {0} x {1} x {2}, so the OpenCL C needs reqd_work_group_size({0}, {1}, {2})",
      required[0], required[1], required[2]);
}

Signature twin_signature(const Signature& opencl, const Signature& cuda) {
  Signature signature = opencl;
  signature.syncs_grid = cuda.syncs_grid;
  const std::vector<size_t> positions = shared_positions(opencl);
  for (size_t index = 0; index < positions.size(); ++index) {
    Parameter& parameter = signature.parameters[positions[index]];
    parameter.pointee_alignment = std::max(parameter.pointee_alignment, cuda.parameters.at(index).pointee_alignment);
  }
  return signature;
}

}  // namespace shim
