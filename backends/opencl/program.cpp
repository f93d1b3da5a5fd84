// An OpenCL program, which owns its kernels and all that their launches build later.
#include "backends/opencl/program.hpp"

#include <deque>
#include <utility>

#include "backends/opencl/kernel.hpp"

namespace shim::opencl {
namespace {

// PoCL 3.1 knows an image by the name of its type. It takes a typedef of one for a pointer, and the kernel then reads
// garbage. Only a pointer may be null, which tells whether this driver has that fault.
const Parameter* image_taken_for_pointer(const Context& context, const backend::Kernel& kernel) {
  if (!context.cl.is_pocl()) return nullptr;
  const std::vector<Parameter>& parameters = kernel.signature->parameters;
  for (cl_uint position = 0; position < parameters.size(); ++position) {
    const Parameter& parameter = parameters[position];
    if (parameter.image.access == ImageAccess::none || parameter.type_name.starts_with("image")) continue;
    constexpr uint64_t kNull = 0;
    const cl_int status =
        context.cl.clSetKernelArg(reinterpret_cast<cl_kernel>(kernel.handle), position, sizeof kNull, &kNull);
    if (status == CL_SUCCESS) return &parameter;
  }
  return nullptr;
}

// Why the driver would run the kernel wrongly. It is empty if it would not.
std::string refusal_of(const Builder& builder, const backend::Kernel& kernel) {
  if (const Parameter* image = image_taken_for_pointer(builder.context, kernel)) {
    return format("this driver does not know `{} {}` for an image: name its type without the typedef", image->type_name,
                  image->name);
  }
  // The launch checks a sampler that is an argument.
  const Parameter* array =
      builder.context.info.normalizes_image_layers ? kernel.signature->sampled_image_array() : nullptr;
  if (array != nullptr && builder.source.may_contain("CLK_NORMALIZED_COORDS_TRUE")) {
    return format("with normalised coordinates, this driver reads the wrong layer of `{}`", array->name);
  }
  return "";
}

class Program final : public backend::Program {
 public:
  explicit Program(Builder builder) : builder_(std::move(builder)) {
    BuiltProgram built = build_with_signatures(builder_);
    program_ = std::move(built.program);
    log = std::move(built.log);
    handle = reinterpret_cast<uint64_t>(program_.get());
    signatures.reserve(built.kernels.size());  // the kernels point into it, so it must not move
    for (BuiltKernel& built_kernel : built.kernels) {
      const Signature& signature = signatures.emplace_back(std::move(built_kernel.signature));
      kernels_.emplace_back(builder_, axis_swap_, signature, std::move(built_kernel));
      refusals_.push_back(refusal_of(builder_, kernels_.back()));
      if (!refusals_.back().empty()) runs_every_kernel = false;
    }
  }

  backend::Kernel& kernel(size_t index) override {
    if (!refusals_[index].empty()) fail(Status::unsupported, "{}: {}", signatures[index].name, refusals_[index]);
    return kernels_[index];
  }

 private:
  const Builder builder_;  // kept for the axis swap and the offset wrappers
  AxisSwap axis_swap_{builder_};
  Owned<cl_program> program_;
  std::deque<Kernel> kernels_;
  std::vector<std::string> refusals_;  // one for each kernel
};

}  // namespace

std::unique_ptr<backend::Program> build_program(const Context& context, const Code& code, const BuildOptions& options) {
  return build_program(Builder(context, code, options));
}

std::unique_ptr<backend::Program> build_program(Builder builder) {
  return std::make_unique<Program>(std::move(builder));
}

}  // namespace shim::opencl
