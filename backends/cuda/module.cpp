#include "backends/cuda/module.hpp"

#include "backends/cuda/module_loader.hpp"
#include "support/demangle.hpp"

namespace shim::cuda {

Module::Module(const Context& context, const std::vector<const Code*>& inputs) : context_(context), cu_(context.cu) {
  const ScopedContext scope(context);
  handle = load_module(context, inputs, log);
}

bool Module::has_kernel(const std::string& symbol) const {
  const ScopedContext scope(context_);
  CUfunction function = nullptr;
  const CUresult status = cu_.cuModuleGetFunction(&function, handle, symbol.c_str());
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_FOUND) throw error_of(cu_, status, "cuModuleGetFunction");
  return status == CUDA_SUCCESS;
}

bool Module::can_list_kernels() const {
  return cu_.cuModuleGetFunctionCount && cu_.cuModuleEnumerateFunctions && cu_.cuFuncGetName;
}

void Module::add_signatures(std::vector<Signature>& signatures) const {
  if (!can_list_kernels()) return;
  const ScopedContext scope(context_);
  unsigned count = 0;
  context_.call(cu_.cuModuleGetFunctionCount, &count, handle);
  std::vector<CUfunction> functions(count);
  if (count > 0) context_.call(cu_.cuModuleEnumerateFunctions, functions.data(), count, handle);
  const std::vector<Signature> known = signatures;
  for (CUfunction function : functions) {
    const char* symbol = nullptr;
    context_.call(cu_.cuFuncGetName, &symbol, function);
    if (find_by_symbol(known, symbol) == nullptr) signatures.push_back(signature_of(symbol));
  }
}

Signature Module::signature_of(const char* symbol) const {
  Signature signature{symbol, demangled_name(symbol), bool(cu_.cuFuncGetParamInfo), {}, {}};
  // A function that has only been listed may not be loaded yet, so it is looked up again.
  CUfunction function = nullptr;
  context_.call(cu_.cuModuleGetFunction, &function, handle, symbol);
  if (!signature.known) return signature;

  // No call gives the number of parameters, so this asks until it is past the last.
  while (true) {
    size_t offset = 0;
    size_t size = 0;
    const CUresult status = cu_.cuFuncGetParamInfo(function, signature.parameters.size(), &offset, &size);
    if (status == CUDA_ERROR_INVALID_VALUE) break;
    if (status != CUDA_SUCCESS) throw error_of(cu_, status, "cuFuncGetParamInfo");
    Parameter& parameter = signature.parameters.emplace_back();
    parameter.offset = offset;
    parameter.size = size;
    parameter.from_compiled_code = true;
  }
  return signature;
}

std::optional<backend::Program::Global> Module::find_global(const std::string& name,
                                                            const std::vector<std::string>& known_symbols) const {
  std::string symbol = name;
  for (const std::string& candidate : known_symbols) {
    if (without_spaces(demangled_name(candidate)) == without_spaces(name)) symbol = candidate;
  }
  if (!cu_.cuModuleGetGlobal) context_.fail_for_missing(cu_.cuModuleGetGlobal);
  const ScopedContext scope(context_);
  CUdeviceptr address = 0;
  size_t size = 0;
  const CUresult status = cu_.cuModuleGetGlobal(&address, &size, handle, symbol.c_str());
  if (status == CUDA_ERROR_NOT_FOUND) return std::nullopt;
  if (status != CUDA_SUCCESS) throw error_of(cu_, status, cu_.cuModuleGetGlobal.symbol());
  backend::Program::Global found{std::make_unique<backend::Memory>(), size};
  found.memory->handle = address;
  return found;
}

void fail_for_missing_global(const std::string& program, const std::string& name,
                             const std::vector<std::string>& known_symbols) {
  std::vector<std::string> names;
  names.reserve(known_symbols.size());
  for (const std::string& symbol : known_symbols) names.push_back(demangled_name(symbol));
  fail(Status::not_found, "{} has no global {}{}", program, string_literal(name),
       names.empty() ? "" : "; it has " + closest_names(name, names, 20));
}

}  // namespace shim::cuda
