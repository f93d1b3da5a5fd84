// The passes that give images and samplers their values.
#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

constexpr const char* kSamplerInitializer = "@__translate_sampler_initializer";
// These are in the names of the functions of builtins/images/pixels.cl that are never inlined, and that are inlined
// only when code is generated.
constexpr std::string_view kNeverInlined = "__gpushim_shared_";
constexpr std::string_view kInlinedLate = "__gpushim_late_";

constexpr uint32_t kEveryPixelType =
    uint32_t(PixelType::real) | uint32_t(PixelType::signed_integer) | uint32_t(PixelType::unsigned_integer);

// Returns the code that replaces a call of kImageFunction. The position is nearly always a constant, and the selections
// then fold away. It is a variable only if the optimiser has merged two branches that use different images.
std::string select_descriptor(const std::string& call, KernelInfo& info) {
  const ir::Lines arguments = ir::bracketed_list(call, call.find(kImageFunction));
  const std::string wanted = ir::value_of(arguments.at(0));
  const std::optional<uint64_t> known_position = parse_unsigned(wanted);
  const auto pixel_types = uint32_t(parse_unsigned(ir::value_of(arguments.at(1))).value_or(kEveryPixelType));
  const std::string_view result = ir::Instruction(call).result;

  std::string code;
  std::string chosen = "undef";
  std::vector<Parameter>& parameters = info.kernel.signature.parameters;
  for (size_t position = 0; position < parameters.size(); ++position) {
    ImageParameter& image = parameters[position].image;
    if (image.access == ImageAccess::none || known_position.value_or(position) != position) continue;
    image.pixel_types |= pixel_types;
    const std::string name = format("{}.image{}", result, position);
    code += format("{}.is = icmp eq i64 {}, {}\n", name, wanted, position);
    code += format("{0} = select i1 {0}.is, {1} {2}, {1} {3}\n", name, kImageDescriptorType,
                   input_name(kWorkItemFields + position), chosen);
    chosen = name;
  }
  return code + format("{0} = bitcast {1} {2} to {1}", result, kImageDescriptorType, chosen);
}

void lower_sampler_constants(ir::Module& module) {
  const auto initializer = module.symbols.find(kSamplerInitializer);
  if (initializer == module.symbols.end()) return;
  const std::string_view declaration = initializer->second.header();
  const std::string type = ir::type_at(declaration.substr(std::min(declaration.find("ptr"), declaration.find('%'))));
  module.symbols.erase(initializer);
  for (auto& [name, symbol] : module.symbols) {
    if (!symbol.is_function) continue;
    symbol.replace_lines(kSamplerInitializer, [&](const std::string& call) {
      const std::string bits = ir::value_of(ir::bracketed_list(call, call.find(kSamplerInitializer)).at(0));
      return format("{} = inttoptr i32 {} to {}", ir::Instruction(call).result, bits, type);
    });
  }
}

}  // namespace

void prepare_images(ir::Module& module) {
  lower_sampler_constants(module);
  // The attribute goes in the header, since make_portable() takes it out of clang's attribute groups.
  for (auto& [name, symbol] : module.symbols) {
    if (!contains(name, kNeverInlined) && !contains(name, kInlinedLate)) continue;
    symbol.header().insert(symbol.header().rfind(" #"), " noinline");
  }
}

void bind_images(ir::Module& module, KernelInfos& kernels) {
  if (!module.symbols.contains(kImageFunction)) return;
  for (auto& [name, symbol] : module.symbols) {
    if (!contains(name, kInlinedLate)) continue;
    symbol.set_header(symbol.header().substr(0, symbol.header().rfind(" #")) + " nounwind alwaysinline");
  }
  for (KernelInfo& info : kernels) {
    ir::Symbol& function = module.symbols.at(info.work_item_function());
    function.replace_lines(kImageFunction, [&](const std::string& call) { return select_descriptor(call, info); });
  }
}

}  // namespace shim::cross::passes
