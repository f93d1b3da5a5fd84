#include "support/trace.hpp"

#include <cerrno>
#include <mutex>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/settings.hpp"

namespace shim::trace {
namespace {

struct Output {
  void configure(std::string_view value) {
    std::FILE* next = open(value);
    if (file != nullptr && file != stderr) std::fclose(file);
    file = next;
    configured = true;
    maybe_on = file != nullptr;
  }

  static std::FILE* open(std::string_view value) {
    if (value.empty() || settings::is_off(value)) return nullptr;
    if (settings::is_on(value)) return stderr;
    if (lower(value) == "summary" || lower(value).ends_with(".json")) {
      fail(Status::unsupported, "GPUSHIM_TRACE={}: this version traces only as lines; give 1 or a path", value);
    }
    std::string path(value);
    for (size_t at = 0; (at = path.find("%p", at)) != std::string::npos;)
      path.replace(at, 2, sprint("{}", process_id()));
    std::FILE* opened = open_file(path_of(path), "wb");
    if (opened == nullptr) {
      fail(Status::file_error, "GPUSHIM_TRACE: cannot write {}: {}", path, std::generic_category().message(errno));
    }
    return opened;
  }

  std::mutex mutex;
  std::FILE* file = nullptr;
  bool configured = false;
};

Output& output() {
  static auto& instance = *new Output;
  return instance;
}

}  // namespace

bool is_on() {
  const std::lock_guard lock(output().mutex);
  if (!output().configured) {
    try {
      output().configure(settings::get(Setting::trace));
    } catch (const Error& error) {
      // Output was asked for, and no call is to blame that could return the error.
      std::fprintf(stderr, "[gpushim] %s; tracing is off\n", error.what());
      output().configure("");
    }
  }
  return output().file != nullptr;
}

void configure(std::string_view value) {
  const std::lock_guard lock(output().mutex);
  output().configure(trim(value));
}

void line(std::string_view source, std::string_view text) {
  if (!enabled()) return;
  const std::string whole = sprint("[{}] {}\n", source, text);
  const std::lock_guard lock(output().mutex);
  if (output().file == nullptr) return;
  std::fwrite(whole.data(), 1, whole.size(), output().file);
  std::fflush(output().file);
}

}  // namespace shim::trace
