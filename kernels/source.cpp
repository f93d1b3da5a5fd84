#include "kernels/source.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <chrono>

#include "kernels/tokens.hpp"
#include "support/error.hpp"

namespace shim {
namespace {

// Compilers warn of a name that is not UTF-8, unless its bytes are escaped.
std::string line_mark(std::string_view name) {
  std::string mark = "#line 1 ";
  for (const char letter : literal(name, name.size())) {
    mark += (letter & 0x80) != 0 ? sprint("\\{:03o}", letter & 0xFF) : std::string(1, letter);
  }
  return mark + '\n';
}

std::string define_line(const std::string& define) {
  const size_t equals = define.find('=');
  const std::string_view head = std::string_view(define).substr(0, equals);
  const std::string_view name = head.substr(0, head.ends_with(')') ? head.find('(') : head.size());
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  if (name.empty() || name.find_first_not_of(kLetters) != std::string_view::npos ||
      (name[0] >= '0' && name[0] <= '9')) {
    fail(Status::invalid_argument, "the define {} is not of the form NAME or NAME=VALUE", literal(define));
  }
  Tokens tokens(define, Tokens::Language::c);
  while (!tokens.next().empty()) continue;
  if (define.find_first_of("\r\n") != std::string::npos || trim(define).ends_with('\\') ||
      trim(define).ends_with("?\?/") || tokens.comment_left_open()) {
    fail(Status::invalid_argument,
         "the define {} would run on into the code: it has a line break, a final backslash or an open comment",
         literal(define));
  }
  return sprint("#define {} {}\n", head, equals == std::string::npos ? "1" : define.substr(equals + 1));
}

class Gatherer {
 public:
  Gatherer(const Code& code, const BuildOptions& options) : options_(options), folders_(options.include_folders) {
    if (!code.folder.empty()) folders_.push_back(code.folder);
    source_.name = code.name;
    for (const std::string& define : options.defines) source_.text += define_line(define);
    if (code.kind == CodeKind::opencl_c && options.math == Math::strict) {
      source_.text += "#pragma OPENCL FP_CONTRACT OFF\n";
    }
    size_ = code.bytes.size();
    const std::string text = rewrite({code.name, code.folder, {}}, code.bytes);
    source_.lines_added = size_t(std::count(source_.text.begin(), source_.text.end(), '\n')) + 1;
    source_.text += line_mark(code.name) + text + "\n\n";
  }

  Source finish() {
    // NVIDIA's OpenCL driver keys its cache on the main text alone, so that must change whenever a header may have.
    uint64_t hash = 0;
    for (const auto& header : source_.headers) hash = XXH64(header.text.data(), header.text.size(), hash);
    if (computed_include_) {
      hash = uint64_t(std::chrono::system_clock::now().time_since_epoch().count());
      for (const Path& folder : folders_) source_.folders.push_back(std::filesystem::absolute(folder));
      for (const auto& header : options_.headers) {
        const std::string& name = header.first;
        const std::string gathered = add(":" + name, {name, {}, path_of(name)});
        source_.headers.push_back({name, sprint("#include \"{}\"\n", gathered), name});
      }
    }
    if (hash != 0) source_.text += sprint("// {:016x}\n", hash);
    return std::move(source_);
  }

 private:
  struct File {
    std::string name;
    Path folder;       // of a file on disk
    Path header_path;  // of a header in memory
  };
  struct Open {
    size_t header;
    bool may_stop;  // a condition or `#pragma once` lies between the file's start and the #include being followed
  };

  // Returns the text with each #include that can be resolved naming a gathered header.
  std::string rewrite(const File& file, std::string_view text) {
    std::string result;
    size_t copied = 0;
    int conditions = 0;
    bool once = false;
    Tokens tokens(text, Tokens::Language::c);
    for (std::string_view token; !(token = tokens.next()).empty();) {
      computed_include_ |= token == "__has_include" || token == "include_next";
      if (token != "#" || !tokens.starts_line()) continue;
      const std::string_view directive = tokens.peek();
      conditions += int(directive.starts_with("if")) - int(directive == "endif");
      if (directive != "include" && directive != "pragma") continue;
      tokens.next();
      const std::string_view operand = tokens.peek();
      once |= operand == "once";
      if (directive == "pragma" || operand.empty()) continue;

      const bool quoted = operand[0] == '"';
      const size_t start = size_t(operand.data() - text.data());
      computed_include_ |= !quoted && operand != "<";
      const size_t end = quoted || operand == "<" ? text.find_first_of(quoted ? "\"\n" : ">\n", start + 1) : text.npos;
      if (end == text.npos || text[end] == '\n') continue;
      if (!open_.empty()) open_.back().may_stop = once || conditions > 0;
      const std::string header = resolve(file, text.substr(start + 1, end - start - 1), quoted);
      if (header.empty()) continue;  // the compiler's own, or an error that it will report if it gets there
      result.append(text.substr(copied, start - copied)).append('"' + header + '"');
      copied = end + 1;
      while (tokens.position() < copied && !tokens.next().empty()) continue;
    }
    return result.append(text.substr(copied));
  }

  std::string resolve(const File& from, std::string_view spelt, bool quoted) {
    std::string portable(spelt);
    std::replace(portable.begin(), portable.end(), '\\', '/');
    const Path wanted = path_of(portable);
    for (const Path& path : {(from.header_path.parent_path() / wanted).lexically_normal(), wanted}) {
      std::string name = text_of(path);
      std::replace(name.begin(), name.end(), '\\', '/');
      if (options_.headers.contains(name)) return add(":" + name, {name, {}, path});
    }
    std::vector<Path> candidates;
    if (wanted.is_absolute() || (quoted && !from.folder.empty())) candidates.push_back(from.folder / wanted);
    for (const Path& folder : folders_) candidates.push_back(folder / wanted);
    for (const Path& path : candidates) {
      if (is_file(path)) return add(text_of(real_path(path)), {text_of(path), path.parent_path(), {}});
    }
    return {};
  }

  std::string add(const std::string& identity, const File& file) {
    const auto [entry, fresh] = known_.emplace(identity, source_.headers.size());
    const size_t index = entry->second;
    if (!fresh) {
      const auto cycle =
          std::find_if(open_.begin(), open_.end(), [&](const Open& open) { return open.header == index; });
      if (cycle != open_.end() && std::none_of(cycle, open_.end(), [](const Open& open) { return open.may_stop; })) {
        fail(Status::limit_exceeded, "{} includes itself with no guard, so includes would nest past the limit of {}",
             file.name, kDeepestInclude);
      }
      return source_.headers[index].name;
    }
    if (open_.size() >= kDeepestInclude) {
      fail(Status::limit_exceeded, "includes are nested past the limit of {} at {}", kDeepestInclude, file.name);
    }
    source_.headers.push_back({sprint("gpushim_header_{}.h", index), {}, file.name});
    open_.push_back({index, false});
    std::string text = line_mark(file.name) + rewrite(file, load(file)) + "\n";
    open_.pop_back();
    source_.headers[index].text = std::move(text);
    return source_.headers[index].name;
  }

  std::string load(const File& file) {
    std::string text;
    try {
      text = file.header_path.empty() ? read_file(path_of(file.name), kLargestCode) : options_.headers.at(file.name);
      clean_text(text, file.name);
    } catch (const Error& error) {
      if (error.status == Status::limit_exceeded) throw;
      return "#error " + literal(error.what(), 4096);  // it matters only if the compiler gets there
    }
    size_ += text.size();
    if (size_ > kLargestCode) {
      fail(Status::limit_exceeded, "{} with what it includes is over the limit of {}", source_.name,
           byte_count(kLargestCode));
    }
    return text;
  }

  const BuildOptions& options_;
  std::vector<Path> folders_;
  Source source_;
  std::map<std::string, size_t> known_;
  std::vector<Open> open_;
  uint64_t size_ = 0;
  bool computed_include_ = false;
};

}  // namespace

Source gather(const Code& code, const BuildOptions& options) { return Gatherer(code, options).finish(); }

}  // namespace shim
