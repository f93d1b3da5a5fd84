#include "kernels/source/include_resolver.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "kernels/source/encoding.hpp"
#include "kernels/source/tokenizer.hpp"
#include "support/error.hpp"

namespace shim {
namespace {

constexpr size_t kMaxIncludeDepth = 200;

std::string with_forward_slashes(std::string path) {
  std::replace(path.begin(), path.end(), '\\', '/');
  return path;
}

// Stands for a header that could not be read. That matters only if the compiler reaches its #include.
std::string error_directive(const std::string& message) { return "#error " + string_literal(message, 4096); }

class IncludeResolver {
 public:
  IncludeResolver(const Code& code, const BuildOptions& options, SourceUse use)
      : code_(code),
        options_(options),
        for_bundle_(use == SourceUse::bundle),
        hides_folders_(use != SourceUse::build),
        folders_(options.include_folders),
        total_size_(code.bytes.size()) {
    if (!code.folder.empty()) folders_.push_back(code.folder);
  }

  Source run() {
    source_.name = display_name(code_.name);
    source_.text =
        line_directive(source_.name) + rewrite_includes({code_.name, code_.folder, {}}, code_.bytes) + "\n\n";

    // NVIDIA's OpenCL driver keys its cache on the main text alone, so that must change whenever a header may have.
    uint64_t hash = 0;
    for (const auto& header : source_.headers) hash = XXH64(header.text.data(), header.text.size(), hash);
    if (has_computed_include_) {
      allow_computed_includes();
      hash = uint64_t(std::chrono::system_clock::now().time_since_epoch().count());
    }
    if (hash != 0) source_.text += format("// {:016x}\n", hash);
    return std::move(source_);
  }

 private:
  struct File {
    std::string name;
    Path folder;       // set for a file on disk
    Path header_path;  // set for an in-memory header
  };

  // The operand of an #include. Its range in the text covers the quotes or angle brackets.
  struct Operand {
    size_t start;
    size_t end;
    std::string_view path;
    bool is_quoted;
  };

  // A header whose includes are being followed.
  struct OpenHeader {
    size_t index;
    bool may_be_guarded;  // the #include being followed is under an #if, or comes after `#pragma once`
  };

  std::string display_name(const std::string& name) const {
    return hides_folders_ ? text_of(path_of(name).filename()) : name;
  }

  // A computed include is one whose file only a preprocessor can tell, such as `#include MACRO`.
  void note_computed_include(const File& file, std::string_view spelling) {
    if (for_bundle_) {
      fail(Status::unsupported,
           "{} cannot be packed, since only a compiler can tell which file its {} means: name each file in a plain "
           "#include, under #if where there is a choice",
           file.name, spelling);
    }
    has_computed_include_ = true;
  }

  // Lets the compiler find any file itself: it gets the include folders, and each in-memory header under its own name.
  void allow_computed_includes() {
    source_.is_self_contained = false;
    for (const Path& folder : folders_) source_.folders.push_back(std::filesystem::absolute(folder));
    for (const auto& header : options_.headers) {
      const std::string& name = header.first;
      const std::string generated_name = add_in_memory_header(name, path_of(name));
      source_.headers.push_back({name, format("#include \"{}\"\n", generated_name), name});
    }
  }

  // Returns the text with the generated name of a header in each #include whose file was found.
  std::string rewrite_includes(const File& file, std::string_view text) {
    std::string result;
    size_t copied = 0;
    int if_depth = 0;
    bool has_pragma_once = false;
    Tokenizer tokens(text, Tokenizer::Language::c);
    while (find_directive(file, tokens)) {
      const std::string_view directive = tokens.peek();
      if (directive.starts_with("if")) ++if_depth;
      if (directive == "endif") --if_depth;
      if (directive != "include" && directive != "pragma") continue;
      tokens.next();
      has_pragma_once |= tokens.peek() == "once";
      if (directive == "pragma") continue;

      const std::optional<Operand> operand = read_operand(file, text, tokens.peek());
      if (!operand) continue;
      if (!include_stack_.empty()) include_stack_.back().may_be_guarded = has_pragma_once || if_depth > 0;
      const std::string header = resolve(file, *operand);
      if (header.empty()) continue;  // it is one of the compiler's own, or an error that the compiler will report
      result.append(text.substr(copied, operand->start - copied)).append('"' + header + '"');
      copied = operand->end;
      tokens.skip_to(copied);
    }
    return result.append(text.substr(copied));
  }

  // Advances past the # of the next directive, and notes computed includes on the way. False at the end of the text.
  bool find_directive(const File& file, Tokenizer& tokens) {
    for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (token == "__has_include" || token == "include_next") note_computed_include(file, token);
      if (token != "#" || !tokens.starts_line()) continue;
      const std::string_view directive = tokens.peek();
      if (directive == "import" || directive == "embed") note_computed_include(file, format("#{}", directive));
      return true;
    }
    return false;
  }

  // `token` is the first token after `#include`. There is no operand if that is a macro, or is not closed on its line.
  std::optional<Operand> read_operand(const File& file, std::string_view text, std::string_view token) {
    if (token.empty()) return std::nullopt;
    const bool is_quoted = token[0] == '"';
    if (!is_quoted && token != "<") {
      note_computed_include(file, format("#include {}", token));
      return std::nullopt;
    }
    const size_t start = size_t(token.data() - text.data());
    const size_t close = text.find_first_of(is_quoted ? "\"\n" : ">\n", start + 1);
    if (close == text.npos || text[close] == '\n') return std::nullopt;
    return Operand{start, close + 1, text.substr(start + 1, close - start - 1), is_quoted};
  }

  // Returns the header's generated name, or "" to leave the #include as it is. In-memory headers come first, then the
  // includer's folder, then the include folders.
  std::string resolve(const File& includer, const Operand& operand) {
    const std::string spelling = with_forward_slashes(std::string(operand.path));
    const Path wanted = path_of(spelling);
    for (const Path& path : {(includer.header_path.parent_path() / wanted).lexically_normal(), wanted}) {
      const std::string name = with_forward_slashes(text_of(path));
      if (options_.headers.contains(name)) return add_in_memory_header(name, path);
    }

    std::vector<Path> candidates;
    if (wanted.is_absolute() || (operand.is_quoted && !includer.folder.empty())) {
      candidates.push_back(includer.folder / wanted);
    }
    for (const Path& folder : folders_) candidates.push_back(folder / wanted);
    for (const Path& path : candidates) {
      if (is_file(path)) return add_header(text_of(real_path(path)), {text_of(path), path.parent_path(), {}});
    }

    if (for_bundle_) return add_missing_header(display_name(spelling));
    if (is_file(wanted)) source_.is_self_contained = false;  // PoCL and NVRTC also search the current folder
    return {};
  }

  // The machine that builds a bundle could have any file under that name, so the bundle must not look for it.
  std::string add_missing_header(const std::string& name) {
    const std::string text = line_directive(name) + error_directive(name + " was not found when packing") + '\n';
    source_.headers.push_back({header_name(source_.headers.size()), text, name});
    return source_.headers.back().name;
  }

  // The colon keeps its key apart from those of files, which are absolute paths.
  std::string add_in_memory_header(const std::string& name, const Path& path) {
    return add_header(":" + name, {name, {}, path});
  }

  // Returns the header's generated name. A file is read once, however often it is included.
  std::string add_header(const std::string& key, const File& file) {
    const auto [entry, is_new] = header_indices_.emplace(key, source_.headers.size());
    const size_t index = entry->second;
    if (!is_new) {
      refuse_endless_cycle(index, file);
      return source_.headers[index].name;
    }
    if (include_stack_.size() >= kMaxIncludeDepth) {
      fail(Status::limit_exceeded, "includes are nested past the limit of {} at {}", kMaxIncludeDepth, file.name);
    }
    source_.headers.push_back({header_name(index), {}, display_name(file.name)});
    include_stack_.push_back({index, false});
    std::string text = line_directive(display_name(file.name)) + rewrite_includes(file, load(file)) + "\n";
    include_stack_.pop_back();
    source_.headers[index].text = std::move(text);
    return source_.headers[index].name;
  }

  void refuse_endless_cycle(size_t index, const File& file) const {
    const auto end = include_stack_.end();
    const auto cycle = std::find_if(include_stack_.begin(), end, [&](const auto& open) { return open.index == index; });
    if (cycle != end && std::none_of(cycle, end, [](const auto& open) { return open.may_be_guarded; })) {
      fail(Status::limit_exceeded, "{} includes itself with no guard, so includes would nest past the limit of {}",
           file.name, kMaxIncludeDepth);
    }
  }

  std::string load(const File& file) {
    std::string text;
    try {
      text = file.header_path.empty() ? read_file(path_of(file.name), kMaxCodeSize) : options_.headers.at(file.name);
      normalize_text(text, file.name);
    } catch (const Error& error) {
      if (error.status == Status::limit_exceeded) throw;
      // The message goes into the source, where a bundle must not have the file's folder.
      std::string cause = error.what();
      const size_t at = cause.find(file.name);
      if (at != cause.npos) cause.replace(at, file.name.size(), display_name(file.name));
      return error_directive(cause);
    }
    total_size_ += text.size();
    if (total_size_ > kMaxCodeSize) {
      fail(Status::limit_exceeded, "{} with what it includes is over the limit of {}", source_.name,
           describe_bytes(kMaxCodeSize));
    }
    return text;
  }

  const Code& code_;
  const BuildOptions& options_;
  const bool for_bundle_;
  const bool hides_folders_;
  std::vector<Path> folders_;
  uint64_t total_size_;
  Source source_;
  std::map<std::string, size_t> header_indices_;  // into source_.headers, by each file's key
  std::vector<OpenHeader> include_stack_;
  bool has_computed_include_ = false;
};

}  // namespace

Source collect_headers(const Code& code, const BuildOptions& options, SourceUse use) {
  return IncludeResolver(code, options, use).run();
}

}  // namespace shim
