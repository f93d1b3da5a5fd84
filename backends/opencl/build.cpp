// Chooses the compiler's flags, calls clBuildProgram, and reports a failure.
#include "backends/opencl/build.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <tuple>
#include <utility>

#include "backends/opencl/build_log.hpp"
#include "backends/opencl/missing_features.hpp"
#include "kernels/source/digest.hpp"
#include "kernels/source/inline_includes.hpp"
#include "loader/opencl/host_guard.hpp"
#include "support/cache.hpp"
#include "support/os/temp_dir.hpp"

namespace shim::opencl {
namespace {

// Drivers add these environment variables to every build's flags, so they are a part of the cache key.
constexpr std::array kFlagVariables{"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"};

std::string folder_flag(const Path& folder) {
  const std::string name = text_of(folder);
  if (contains(name, "\"")) {
    fail(Status::unsupported, "an OpenCL compiler cannot be given the folder {}, whose name has a double quote",
         string_literal(name));
  }
  return contains(name, " ") ? format("-I \"{}\"", name) : "-I " + name;
}

// PoCL 3 declares the queries of an image1d_buffer_t, and does not have them. A kernel that calls one compiles, and
// PoCL then aborts the process as it loads the code. Its images all have one layout, so this text supplies those of
// image1d_t.
std::string missing_pocl_functions(const Context& context, const Source& source) {
  if (!context.is_pocl_3_cpu || !source.may_contain("1d_buffer")) return "";
  std::string text;
  for (const std::string_view name : {"get_image_width", "get_image_channel_order", "get_image_channel_data_type"}) {
    for (const ImageAccess access : {ImageAccess::read_only, ImageAccess::write_only, ImageAccess::read_write}) {
      const char* condition = access == ImageAccess::read_write ? "defined(__opencl_c_read_write_images)" : "1";
      text += format(
          "#if {3}\n"
          "int __gpushim_{0}_{1}(__{1} image1d_buffer_t) __asm__(\"_Z{2}_cl_{0}14ocl_image1d_ro\");\n"
          "int __attribute__((overloadable)) {0}(__{1} image1d_buffer_t __i) {{ return __gpushim_{0}_{1}(__i); }}\n"
          "#endif\n",
          name, name_of(access), name.size() + 4, condition);
    }
  }
  return text;
}

void write_headers(const Source& source, const TempDir& temp_dir) {
  for (const Source::Header& header : source.headers) {
    const Path name = path_of(header.name).lexically_normal();
    const bool stays_inside = !name.empty() && !name.has_root_path() && *name.begin() != "..";
    if (stays_inside) temp_dir.put(name, header.text);
  }
}

}  // namespace

Builder::Builder(const Context& context, const Code& code, const BuildOptions& options)
    : context(context), source(resolve_includes(code, options)), prefix_(missing_pocl_functions(context, source)) {
  std::vector<std::string> flags = options.opencl_flags;
  // Without -cl-std, PoCL compiles as OpenCL C 3.0, and other drivers as 1.2.
  if (!contains(join(flags, " "), "-cl-std=")) flags.emplace_back("-cl-std=CL1.2");

  if (options.math == Math::strict && !context.info.has_correctly_rounded_sqrt_div) {
    fail(Status::unsupported,
         "{} asks for strict maths, and this device cannot round a float's division and square root correctly; to "
         "only keep operations from fusing, start the source with #pragma OPENCL FP_CONTRACT OFF",
         source.name);
  }
  if (options.math == Math::strict) flags.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  if (options.math == Math::fast) flags.emplace_back("-cl-fast-relaxed-math");
  for (const Path& folder : source.folders) flags.push_back(folder_flag(folder));
  flags_ = join(flags, " ");

  const std::string_view version = std::string_view(flags_).substr(flags_.rfind("-cl-std=") + 8);
  language_version_ = version.substr(0, version.find(' '));

  for (const char* variable : kFlagVariables) flags.push_back(environment_variable(variable));
  const std::string all_flags = ' ' + join(flags, " ");
  flags_may_define_macros = contains(all_flags, " -D") || contains(all_flags, " -include");
  // Nothing is cached for Oclgrind: its reports quote the source, which a binary does not have.
  if (context.cl.name != "Oclgrind") digest_ = digest_of(source, flags);
}

Builder Builder::with_prefix(const std::string& prefix) const {
  Builder other = *this;
  other.prefix_ += prefix;
  return other;
}

std::optional<std::string> Builder::cache_key(std::string_view subject) const {
  if (!digest_) return std::nullopt;
  const backend::DeviceInfo& info = context.info;
  return cache::key_of({"opencl", subject, *digest_, prefix_, context.cl.name, context.cl.version, info.name,
                        info.vendor, info.architecture, info.driver_version, context.extensions});
}

Builder::Result Builder::build(const Variation& variation) const {
  const Platform& cl = context.cl;
  context.require_memory_to_compile();
  const std::string flags = flags_ + (variation.keep_declarations ? " -cl-kernel-arg-info" : "");

  // Headers that cannot be inlined become files, in a folder that is searched first.
  std::optional<InlinedSource> text = inline_includes(source);
  std::optional<TempDir> temp_dir;
  if (!text) {
    text = InlinedSource{source.text, {{source.lines_added + 1, source.name, 1}}};
    write_headers(source, temp_dir.emplace());
  }
  const Path header_folder = temp_dir ? temp_dir->folder : Path();
  const std::string all_flags = temp_dir ? folder_flag(header_folder) + ' ' + flags : flags;

  const loader::HostGuard guard;
  Result result{create_program(prefix_ + variation.prefix + text->text + variation.suffix), {}, flags};
  const cl_int status = compile(result.program, all_flags);
  const std::string log =
      query_text(cl.clGetProgramBuildInfo, result.program.get(), context.device, cl_uint{CL_PROGRAM_BUILD_LOG});
  const char* drivers_name = cl.name == "Oclgrind" ? "input.cl" : "<kernel>";
  result.log = with_source_locations(log, drivers_name, source, *text, header_folder);
  if (status != CL_SUCCESS) fail_build(status, result.log);
  return result;
}

cl_int Builder::compile(Owned<cl_program>& program, const std::string& flags) const {
  try {
    return context.cl.clBuildProgram(program.get(), 1, &context.device, flags.c_str(), nullptr, nullptr);
  } catch (const std::bad_alloc&) {
    // PoCL lets its compiler's exception through with the program still locked. A release would hang, so it is leaked.
    if (context.cl.is_pocl()) std::ignore = program.release();
    throw;
  }
}

// Some drivers take a version that they do not list, so the only test is to try it.
bool Builder::lacks_language_version() const {
  Owned<cl_program> program = create_program("kernel void gpushim_probe(global int* p) { *p = 0; }");
  return compile(program, "-cl-std=" + language_version_) != CL_SUCCESS;
}

void Builder::fail_build(cl_int status, const std::string& log) const {
  const Error error = error_of(status, "clBuildProgram");
  if (error.status != Status::driver_error) throw Error(error);
  const std::string details = format("{}\n{}", error.what(), log);
  if (!context.info.fp64 && blames_fp64(log)) {
    throw backend::NeedsFp64(format("{} uses double, and this device has no fp64; {}", source.name, details), status);
  }
  const bool is_opencl_c_2 = language_version_.starts_with("CL2.") || language_version_.starts_with("CL3.");
  std::string missing(missing_feature_in(log, context, is_opencl_c_2));
  if (is_opencl_c_2 && lacks_language_version()) missing = "-cl-std=" + language_version_;
  if (!missing.empty()) {
    throw Error(Status::unsupported, format("{} needs {}, which this device lacks; {}", source.name, missing, details),
                status);
  }
  throw Error(Status::build_failed, format("{} did not compile; {}", source.name, details), status);
}

Owned<cl_program> Builder::create_program(const std::string& text) const {
  const char* start = text.c_str();
  const size_t size = text.size();
  return make_owned(create(context.cl.clCreateProgramWithSource, context.get(), 1U, &start, &size),
                    context.cl.clReleaseProgram);
}

}  // namespace shim::opencl
