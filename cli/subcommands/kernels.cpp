// gpushim kernels: the signature of each kernel in a file.
#include "cli/json.hpp"
#include "cli/numbers.hpp"
#include "cli/output.hpp"
#include "cli/subcommands/build_source.hpp"
#include "cli/subcommands/image_kinds.hpp"
#include "cli/subcommands/subcommands.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

std::string type_name(gpushim_type type) {
  if (const NumberType* number = find_number_type(type)) return std::string(number->name);
  switch (type) {
    case GPUSHIM_BYTES: return "bytes";
    case GPUSHIM_BUFFER: return "buffer";
    case GPUSHIM_LOCAL: return "local";
    case GPUSHIM_NATIVE: return "native";
    default: return "unknown";
  }
}

// The work-group size that the kernel requires. It is empty if the kernel takes any size.
std::vector<std::string> required_local(const Signature& signature) {
  const auto& sizes = signature.required_local;
  if (sizes[0] == 0) return {};
  return {std::to_string(sizes[0]), std::to_string(sizes[1]), std::to_string(sizes[2])};
}

std::string as_json(const Signature& signature) {
  std::vector<std::string> parameters;
  parameters.reserve(signature.parameters.size());
  for (const gpushim_parameter& parameter : signature.parameters) {
    const bool is_image = parameter.image_kind != 0;
    parameters.push_back(json::object({{"position", std::to_string(parameters.size())},
                                       {"name", json::text(parameter.name)},
                                       {"type_name", json::text(parameter.type_name)},
                                       {"type", json::text(type_name(parameter.type))},
                                       {"element", json::text(type_name(parameter.element))},
                                       {"read_only", json::boolean(parameter.read_only != 0)},
                                       {"size", std::to_string(parameter.size)},
                                       {"offset", std::to_string(parameter.offset)},
                                       {"image_kind", is_image ? json::text(image_kind_of(parameter).name) : "null"},
                                       {"image_access", is_image ? json::text(image_access_of(parameter)) : "null"},
                                       {"is_sampler", json::boolean(parameter.is_sampler != 0)}}));
  }
  const std::vector<std::string> local = required_local(signature);
  return json::object({{"name", json::text(signature.name)},
                       {"symbol", json::text(signature.symbol)},
                       {"required_local", local.empty() ? "null" : json::array(local)},
                       {"parameters", signature.parameter_count < 0 ? "null" : json::array(parameters)}});
}

std::string as_text(const Signature& signature) {
  std::vector<std::string> parameters;
  for (const gpushim_parameter& parameter : signature.parameters) {
    std::string& text = parameters.emplace_back(parameter.type_name);
    if (text.empty()) text = std::to_string(parameter.size) + " bytes";
    if (parameter.image_kind != 0) text.insert(0, image_access_of(parameter) + ' ');
    if (*parameter.name != '\0') text.append(" ").append(parameter.name);
  }
  const bool has_known_parameters = signature.parameter_count >= 0;
  std::string line = std::string(signature.name) + '(' + (has_known_parameters ? join(parameters) : "?") + ')';
  const std::vector<std::string> local = required_local(signature);
  if (!local.empty()) line += "  needs --local " + local[0] + ',' + local[1] + ',' + local[2];
  return line + '\n';
}

void print_signatures(const std::vector<Signature>& signatures, bool in_json) {
  if (!in_json) {
    if (signatures.empty())
      print_warnings("There are no kernels. A CUDA C++ template is listed once --instantiate names it.");
    for (const Signature& signature : signatures) print(as_text(signature));
    return;
  }
  std::vector<std::string> items;
  items.reserve(signatures.size());
  for (const Signature& signature : signatures) items.push_back(as_json(signature));
  print(json::object({{"kernels", json::array(items)}}) + '\n');
}

// PTX and bundles describe their own kernels, so they need no driver, unless the options ask for a particular build.
bool needs_build(const Source& source, const Code& code) {
  const bool describes_itself = code.kind() == GPUSHIM_CODE_PTX || code.kind() == GPUSHIM_CODE_BUNDLE;
  const bool has_options = !source.defines.empty() || !source.cuda_flags.empty() || !source.opencl_flags.empty() ||
                           !source.instantiate.empty();
  return !describes_itself || !source.device.empty() || has_options;
}

// Nothing if this is CUDA's own code, and there is no GPU for it.
std::optional<Program> try_build(const Source& source, const Code& code) try {
  return build(code, options_of(source));
} catch (const Error& error) {
  const bool is_portable = code.kind() == GPUSHIM_CODE_OPENCL_C || code.kind() == GPUSHIM_CODE_BUNDLE;
  if (error.status() != GPUSHIM_NO_DEVICE || is_portable || !source.device.empty()) throw;
  return std::nullopt;
}

// Packing compiles and reads CUDA's code with no GPU.
void print_packed_signatures(const KernelsRequest& request, const Code& code) {
  const bool chooses_target = request.target.empty() && code.kind() == GPUSHIM_CODE_CUDA_CPP;
  const Code bundle = code.pack({options_of(request.source)}, chooses_target ? "sm_oldest" : request.target);
  print_warnings(bundle.log());
  if (code.kind() == GPUSHIM_CODE_FATBIN && bundle.signatures().empty()) {
    throw std::runtime_error(request.source.file +
                             " is compressed, so only a CUDA driver can list its kernels, and there is none");
  }
  print_signatures(bundle.signatures(), request.json);
}

}  // namespace

void execute(const KernelsRequest& request) {
  const Source& source = request.source;
  const Code code = read_code(source);
  if (code.kind() == GPUSHIM_CODE_PTX && source.device.empty() && !source.defines.empty()) {
    throw std::runtime_error(source.file + " is PTX, which is compiled already: drop -D");
  }
  if (!request.target.empty()) return print_packed_signatures(request, code);
  if (!needs_build(source, code)) return print_signatures(code.signatures(), request.json);
  const std::optional<Program> program = try_build(source, code);  // the signatures point into it
  if (!program) return print_packed_signatures(request, code);
  print_warnings(program->log());
  print_signatures(program->signatures(), request.json);
}

}  // namespace gpushim::cli
