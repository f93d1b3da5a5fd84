// Reads kernels' declarations with clGetKernelInfo and clGetKernelArgInfo.
#include "backends/opencl/declarations.hpp"

#include <array>

namespace shim::opencl {
namespace {

using opencl_types::Declaration;
using opencl_types::Space;

std::vector<std::string> kernel_names(const Platform& cl, cl_program program) {
  std::vector<std::string> names;
  const std::string list = query_text_or_fail(cl.clGetProgramInfo, program, cl_uint{CL_PROGRAM_KERNEL_NAMES});
  for (const std::string_view name : split(list, ';')) {
    if (!trim(name).empty()) names.emplace_back(trim(name));
  }
  return names;
}

cl_uint parameter_count(const Platform& cl, cl_kernel kernel) {
  return query<cl_uint>(cl.clGetKernelInfo, kernel, cl_uint{CL_KERNEL_NUM_ARGS});
}

Space address_space_of(cl_kernel_arg_address_qualifier qualifier) {
  switch (qualifier) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: return Space::global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return Space::constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return Space::local;
    default: return Space::by_value;
  }
}

ImageAccess image_access_of(cl_uint access) {
  switch (access) {
    case CL_KERNEL_ARG_ACCESS_READ_ONLY: return ImageAccess::read_only;
    case CL_KERNEL_ARG_ACCESS_WRITE_ONLY: return ImageAccess::write_only;
    default: return ImageAccess::read_write;
  }
}

// Leaves both results blank if the driver keeps no information on parameters.
void read_parameter(const Platform& cl, cl_kernel kernel, cl_uint position, Declaration& parameter,
                    std::string& value_type) {
  const auto& get_info = cl.clGetKernelArgInfo;
  if (!get_info) return;
  cl_kernel_arg_address_qualifier space = 0;
  const cl_int status = get_info(kernel, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
  if (status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE || status == CL_INVALID_OPERATION) return;
  if (status != CL_SUCCESS) throw error_of(status, get_info.symbol());

  parameter.space = address_space_of(space);
  parameter.name = query_text_or_fail(get_info, kernel, position, cl_uint{CL_KERNEL_ARG_NAME});
  parameter.type = query_text_or_fail(get_info, kernel, position, cl_uint{CL_KERNEL_ARG_TYPE_NAME});
  const auto qualifiers = query<cl_bitfield>(get_info, kernel, position, cl_uint{CL_KERNEL_ARG_TYPE_QUALIFIER});
  parameter.is_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  const auto access = query<cl_uint>(get_info, kernel, position, cl_uint{CL_KERNEL_ARG_ACCESS_QUALIFIER});
  const bool is_image = access != CL_KERNEL_ARG_ACCESS_NONE && !parameter.type.ends_with('*');
  if (is_image) parameter.image_access = image_access_of(access);
  value_type = is_image ? format("__{} {}", name_of(parameter.image_access), parameter.type) : parameter.type;
}

// The parameters are read from `reflection_program`, unless it is null.
DeclaredKernel read_kernel(const Context& context, cl_program program, cl_program reflection_program,
                           const std::string& name) {
  const Platform& cl = context.cl;
  const Owned<cl_kernel> kernel = create_kernel(cl, program, name.c_str());
  Owned<cl_kernel> reflection_kernel;
  if (reflection_program != nullptr) reflection_kernel = create_kernel(cl, reflection_program, name.c_str());

  DeclaredKernel declared;
  declared.name = name;
  const auto required = query<std::array<size_t, 3>>(cl.clGetKernelWorkGroupInfo, kernel.get(), context.device,
                                                     cl_uint{CL_KERNEL_COMPILE_WORK_GROUP_SIZE});
  declared.required_local = {required[0], required[1], required[2]};
  const cl_uint count = parameter_count(cl, kernel.get());
  declared.attributes = query_text_or_fail(cl.clGetKernelInfo, kernel.get(), cl_uint{CL_KERNEL_ATTRIBUTES});
  declared.parameters.resize(count);
  declared.value_types.resize(count);
  cl_kernel with_parameters = reflection_kernel ? reflection_kernel.get() : kernel.get();
  for (cl_uint position = 0; position < count; ++position) {
    read_parameter(cl, with_parameters, position, declared.parameters[position], declared.value_types[position]);
  }
  return declared;
}

// A second build that is only there to be queried. Macros give a dummy parameter to each kernel that has none. Null if
// that does not compile.
Owned<cl_program> build_reflection_program(const Builder& builder, cl_program program) {
  const Platform& cl = builder.context.cl;
  std::string macros;
  for (const std::string& name : kernel_names(cl, program)) {
    if (parameter_count(cl, create_kernel(cl, program, name.c_str()).get()) == 0) {
      macros += format("#define {0}(__gpushim_none) {0}(int __gpushim_unused)\n", name);
    }
  }
  try {
    return builder.build({.prefix = macros, .keep_declarations = true}).program;
  } catch (const Error& error) {
    if (error.status != Status::build_failed) throw;
    return nullptr;
  }
}

}  // namespace

Builder::Result build_with_declarations(const Builder& builder) {
  const Context& context = builder.context;
  Builder::Result result;
  Owned<cl_program> reflection_program;
  try {
    result = builder.build({.keep_declarations = true});
  } catch (const Error& error) {
    // With -cl-kernel-arg-info, NVIDIA's compiler writes invalid PTX for a kernel that has no parameters. So try again
    // without the flag. A build that failed for another reason fails again.
    if (error.status != Status::build_failed || !context.is_nvidia) throw;
    result = builder.build({});
    reflection_program = build_reflection_program(builder, result.program.get());
  }

  std::vector<DeclaredKernel> kernels;
  for (const std::string& name : kernel_names(context.cl, result.program.get())) {
    try {
      kernels.push_back(read_kernel(context, result.program.get(), reflection_program.get(), name));
    } catch (const Error& error) {
      // Oclgrind compiles a call of a built-in function that it lacks, and then denies that the kernel exists.
      if (error.driver_code != CL_INVALID_KERNEL_NAME) throw;
      throw Error(Status::unsupported, format("{} uses a function that this device lacks; {}", name, error.what()),
                  error.driver_code);
    }
  }
  result.declarations = sections::write(kernels);
  return result;
}

}  // namespace shim::opencl
