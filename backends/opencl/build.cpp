#include "backends/opencl/build.hpp"

#include <algorithm>
#include "kernels/pasting.hpp"
#include "kernels/source_digest.hpp"
#include "loader/host_guard.hpp"
#include "support/cache.hpp"

namespace shim::opencl {

namespace {

// Drivers add what these hold to every build's flags.
constexpr std::array kFlagVariables{"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"};

// Oclgrind and NVIDIA's compiler ignore #line in their messages, and name the text that they were given.
std::string with_true_place(std::string_view line, const Source& source, bool oclgrind) {
  const auto moved = [&](const std::string& given, const std::string& origin, uint64_t lines_added) {
    const size_t at = line.find(given + ':'), digits = at + given.size() + 1;
    if (at == std::string_view::npos) return std::string();
    const size_t end = std::min(line.find(':', digits), line.size());
    const uint64_t number = whole_number(line.substr(digits, end - digits)).value_or(0);
    if (number <= lines_added) return std::string();
    return sprint("{}{}:{}{}", line.substr(0, at), origin, number - lines_added, line.substr(end));
  };
  std::string result = moved(oclgrind ? "input.cl" : "<kernel>", source.name, source.lines_added);
  for (const auto& header : source.headers) {
    if (result.empty()) result = moved((oclgrind ? "/remapped/" : "") + header.name, header.origin, 1);
  }
  return result.empty() ? std::string(line) : result;
}

}  // namespace

Builder::Builder(const Context& context, const Code& code, const BuildOptions& options)
    : context(context), source(gather(code, options)) {
  std::vector<std::string> flags = options.opencl_flags;
  // With none given, PoCL compiles as 3.0 and the rest as 1.2.
  if (!contains(join(flags, " "), "-cl-std=")) flags.emplace_back("-cl-std=CL1.2");

  if (options.math == Math::strict && context.rounds_correctly)
    flags.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  if (options.math == Math::fast) flags.emplace_back("-cl-fast-relaxed-math");
  for (const Path& folder : source.folders) {
    const std::string name = text_of(folder);
    if (contains(name, "\""))
      fail(Status::unsupported, "an OpenCL compiler cannot be given the folder {}", literal(name));
    flags.push_back(contains(name, " ") ? sprint("-I \"{}\"", name) : "-I " + name);
  }
  flags_ = join(flags, " ");

  for (const char* variable : kFlagVariables) flags.push_back(environment_variable(variable));
  // Oclgrind quotes the source in what it reports, and a binary has none.
  if (context.cl.name != "Oclgrind") digest_ = digest_of(source, flags);
}

std::optional<std::string> Builder::cache_key(std::string_view subject) const {
  if (!digest_) return std::nullopt;
  const backend::DeviceInfo& info = context.info;
  return cache::key_of({"opencl", subject, *digest_, context.cl.name, context.cl.version, info.name, info.vendor,
                        info.architecture, info.driver_version, context.extensions});
}

Builder::Built Builder::build(const Variation& variation) const {
  const Platform& cl = context.cl;
  const loader::HostGuard guard;
  const std::string flags = flags_ + (variation.keep_declarations ? " -cl-kernel-arg-info" : "");
  Built built{from_text(variation.preface + source.text + variation.appendix)};
  cl_int status = CL_SUCCESS;
  const char* step = nullptr;
  const auto build_whole = [&] {
    step = "clBuildProgram";
    status = cl.clBuildProgram(built.program.get(), 1, &context.device, flags.c_str(), nullptr, nullptr);
    built.log = log_of(built.program.get());
    built.flags = flags;
  };
  if (source.headers.empty()) {
    build_whole();
  } else {
    std::vector<Owned<cl_program>> owners;
    std::vector<cl_program> headers;
    std::vector<const char*> names;
    for (const auto& header : source.headers) {
      headers.push_back(owners.emplace_back(from_text(header.text)).get());
      names.push_back(header.name.c_str());
    }
    cl_program object = built.program.get();
    step = "clCompileProgram";
    status = present(cl.clCompileProgram)(object, 1, &context.device, flags.c_str(), cl_uint(headers.size()),
                                          headers.data(), names.data(), nullptr, nullptr);
    built.log = log_of(object);
    if (status == CL_INVALID_OPERATION) {  // as from Wine, which has only the function's name
      built.program = from_text(variation.preface + with_headers_pasted(source) + variation.appendix);
      build_whole();
    } else if (status == CL_SUCCESS) {
      step = "clLinkProgram";
      // PoCL hides the declarations unless the program's last step asked for them too.
      if (variation.keep_declarations && cl.is_pocl()) built.flags = "-cl-kernel-arg-info";
      auto linked = own(present(cl.clLinkProgram)(context.get(), 1, &context.device, built.flags.c_str(), 1, &object,
                                                  nullptr, nullptr, &status),
                        cl.clReleaseProgram);
      if (linked && status != CL_SUCCESS) built.log += '\n' + log_of(linked.get());
      built.program = std::move(linked);
    }
  }
  if (status == CL_SUCCESS) return built;

  const Error error = error_of(status, step);
  if (error.status != Status::driver_error) throw Error(error);
  const bool needs_fp64 =
      !context.info.fp64 &&
      (contains(built.log, "'double") || contains(built.log, "cl_khr_fp64 ") || contains(built.log, "__opencl_c_fp64"));
  throw Error(
      needs_fp64 ? Status::unsupported : Status::build_failed,
      sprint("{} {}; {}\n{}", source.name, needs_fp64 ? backend::kNoFp64 : "did not compile", error.what(), built.log),
      status);
}

Owned<cl_program> Builder::from_text(const std::string& text) const {
  const char* start = text.c_str();
  const size_t size = text.size();
  return own(create(context.cl.clCreateProgramWithSource, context.get(), 1U, &start, &size),
             context.cl.clReleaseProgram);
}

std::string Builder::log_of(cl_program program) const {
  const std::string whole =
      query_text(context.cl.clGetProgramBuildInfo, program, context.device, cl_uint{CL_PROGRAM_BUILD_LOG});
  std::string log;
  for (const std::string_view line : split(whole, '\n')) {
    // NVIDIA's compiler says this of every kernel.
    if (contains(line, "is a kernel, so overriding noinline attribute")) continue;
    log += with_true_place(line, source, context.cl.name == "Oclgrind") + '\n';
  }
  return std::string(trim(log));
}

}  // namespace shim::opencl
