// Saves NVRTC's sources, and shows its options and the log of a failed compilation.
#include "loader/forward/interposer/tools.hpp"

#include <map>

#include "loader/cuda/nvrtc.hpp"
#include "loader/forward/interposer/linking.hpp"
#include "loader/forward/loaded_files.hpp"
#include "support/once.hpp"
#include "support/text.hpp"
#include "support/trace/saved_programs.hpp"

namespace shim::forward {

Callee linked_tool(const Function& function, const void* caller) noexcept try {
  return {definition_anywhere(function.symbol, caller)};
} catch (const std::exception&) {
  return {};
}

std::string cupti::status_name(int status) { return status == 0 ? "CUPTI_SUCCESS" : format("CUPTI_ERROR_{}", status); }

namespace nvrtc {
namespace {

// A source is kept from the program's creation until its options are known.
using Sources = std::map<const void*, std::string>;

Sources& sources() {
  static auto& by_program = *new Sources;
  return by_program;
}

std::string source_of(const void* program) {
  const std::lock_guard lock(process_mutex<Sources>());
  const auto found = sources().find(program);
  return found != sources().end() ? found->second : "";
}

}  // namespace

std::string status_name(int status) { return shim::nvrtc::status_name(status); }

void remember_source(const void* program, const char* source) {
  if (!trace::is_saving_programs()) return;
  const std::lock_guard lock(process_mutex<Sources>());
  sources()[program] = source;
}

void forget_source(const void* program) {
  const std::lock_guard lock(process_mutex<Sources>());
  sources().erase(program);
}

void Call::compiles(const void* program, int count, const char* const* options) {
  std::vector<std::string> words;
  for (int index = 0; options != nullptr && index < count; ++index) {
    if (options[index] != nullptr) words.emplace_back(options[index]);
  }
  const std::string text = join(words, " ");
  constexpr size_t kMaxShown = 700;
  more_arguments_ = ", flags=" + string_literal(text, kMaxShown);
  const std::string source = source_of(program);
  if (!source.empty()) trace::save_program("NVRTC", source, "cu", text);
}

void Call::after_compile(void* program) {
  if (succeeded || program == nullptr || !trace::needs().arguments) return;
  const loader::Library library = library_containing(callee.address);
  if (!library) return;
  const auto get_size = reinterpret_cast<int (*)(void*, size_t*)>(library.symbol("nvrtcGetProgramLogSize"));
  const auto get_log = reinterpret_cast<int (*)(void*, char*)>(library.symbol("nvrtcGetProgramLog"));
  size_t size = 0;
  if (get_size == nullptr || get_log == nullptr || get_size(program, &size) != 0) return;
  std::string log(size, '\0');
  if (get_log(program, log.data()) == 0) build_log = log.substr(0, log.find('\0'));
}

}  // namespace nvrtc
}  // namespace shim::forward
