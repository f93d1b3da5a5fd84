// A file's name is a digest of the code and its options, so processes can share the folder, and repeats are saved once.
#include "support/trace/saved_programs.hpp"

#include <cerrno>

#include "support/cache.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/trace/trace.hpp"

namespace shim::trace {
namespace {

void write_saved_file(const Path& path, std::string_view bytes) {
  const File file(open_file(path, "wb"), std::fclose);
  const bool is_written =
      file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0;
  if (!is_written) throw std::system_error(errno, std::generic_category());
}

}  // namespace

bool is_saving_programs() {
  if (!enabled()) return false;
  const std::string& folder = settings::get(Setting::trace_programs);
  return !folder.empty() && !settings::is_off(folder);
}

void save_program(const char* source, std::string_view code, std::string_view extension, std::string_view options) {
  if (!is_saving_programs()) return;
  constexpr size_t kDigestLength = 16;
  const std::string digest = cache::key_of({"program", code, options}).substr(0, kDigestLength);
  const std::string& setting = settings::get(Setting::trace_programs);
  const Path folder = path_of(settings::is_on(setting) ? "gpushim-programs" : setting);
  const Path file = folder / format("{}.{}", digest, extension);
  const std::string quoted = string_literal(shim::text_of(file), kMaxQuotedPath);
  try {
    std::filesystem::create_directories(folder);
    write_saved_file(file, code);
    write_saved_file(folder / (digest + ".options"), options.empty() ? "" : format("{}\n", options));
    line(source, "saved program " + quoted);
  } catch (const std::system_error& error) {
    static constinit std::atomic<bool> has_warned{false};
    const bool is_first = !has_warned.exchange(true);
    if (is_first) warn(format("GPUSHIM_TRACE_PROGRAMS: cannot write {}: {}", quoted, error.code().message()));
  }
}

}  // namespace shim::trace
