#include "cli/output.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>
#include <stdexcept>

namespace gpushim::cli {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void fail_to_print() {
  const std::string cause = std::strerror(errno);
  throw std::runtime_error("cannot write to standard output: " + cause);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail_to_print();
}

std::string join(const std::vector<std::string>& items) {
  std::string joined;
  for (const std::string& item : items) joined.append(&item == items.data() ? "" : ", ").append(item);
  return joined;
}

std::string quote(std::string_view word) {
  constexpr size_t kLongest = 60;
  return '\'' + std::string(word.substr(0, kLongest)) + (word.size() > kLongest ? "...'" : "'");
}

fs::path to_path(std::string_view text) { return std::u8string(text.begin(), text.end()); }

std::string to_text(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

Replacement::Replacement(std::string name) : name_(std::move(name)) {
  // Links are followed, so that the file behind one is replaced and the link stays.
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(to_path(name_)), error);
  if (error) fail(error.message());
  if (fs::exists(target_)) {
    if (!fs::is_regular_file(target_)) fail("it is not a regular file");
    // Renaming would get past a file's being read-only.
    if (!std::ofstream(target_, std::ios::app)) fail(std::strerror(errno));
  }
  std::random_device random;
  draft_ = target_.parent_path() / (".gpushim-" + std::to_string(random()) + '-' + std::to_string(random()));
  // The trial draft goes at once, so that Ctrl-C in a long kernel leaves nothing behind.
  if (!std::ofstream(draft_)) fail(std::strerror(errno));
  fs::remove(draft_);
}

Replacement::~Replacement() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void Replacement::write(const std::function<void(std::ostream&)>& contents) const {
  std::ofstream draft;
  draft.exceptions(std::ios::failbit | std::ios::badbit);
  try {
    draft.open(draft_, std::ios::binary);
    std::error_code unsupported;  // not every file system has permissions
    if (fs::exists(target_)) fs::permissions(draft_, fs::status(target_).permissions(), unsupported);
    contents(draft);
    draft.close();
  } catch (const std::ios::failure&) {
    fail(std::strerror(errno));
  }
}

void Replacement::commit() const {
  std::error_code error;
  fs::rename(draft_, target_, error);
  if (error) fail(error.message());
}

void Replacement::fail(const std::string& cause) const {
  throw std::runtime_error("cannot write " + name_ + ": " + cause);
}

}  // namespace gpushim::cli
