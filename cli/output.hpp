// Standard output and files, written so that no failure passes unnoticed, and the text that goes into messages.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace gpushim::cli {

// These throw if standard output cannot be written.
void print(std::string_view text);
void flush_output();

std::string join(const std::vector<std::string>& items);

// A user's word in quotes, cut short if it would bury the message.
std::string quote(std::string_view word);

// The command's text is UTF-8, whatever the system's paths are.
std::filesystem::path to_path(std::string_view text);
std::string to_text(const std::filesystem::path& path);

// New contents for a file, written beside it. The file itself is untouched until commit().
class Replacement {
 public:
  // Throws now if the file could not be replaced later.
  explicit Replacement(std::string name);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  const std::filesystem::path& target() const { return target_; }
  void write(const std::function<void(std::ostream&)>& contents) const;
  void commit() const;

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace gpushim::cli
