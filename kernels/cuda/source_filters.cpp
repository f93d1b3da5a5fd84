// In doubt a declaration is kept, and the compiler then says what is wrong with it. Names are matched with no regard to
// scope, so all overloads and specializations of a name stay or go together.
#include "kernels/cuda/source_filters.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "kernels/cuda/declarations.hpp"
#include "support/text.hpp"

namespace shim::cuda {
namespace {

// An #if takes a missing macro for 0, so a header belongs here only if device code is unlikely to test its macros. That
// is why a missing header of any other name stays an error.
constexpr std::string_view kPrefixesOfHostHeaders =
    "sys/ ctype.h dlfcn.h errno.h fcntl.h getopt.h malloc.h memory.h mpi.h omp.h pthread.h signal.h strings.h unistd.h "
    "windows.h GL/ cublas cusolver cusparse cudnn curand.h nccl.h npp nvtx3/ cuda_gl_interop.h "
    "torch/ ATen/ c10/ pybind11/ thrust/device_ thrust/host_ thrust/iterator/ thrust/execution_policy.h thrust/random "
    "thrust/binary_search.h thrust/copy.h thrust/count.h thrust/extrema.h thrust/fill.h thrust/find.h "
    "thrust/for_each.h "
    "thrust/generate.h thrust/reduce.h thrust/remove.h thrust/scan.h thrust/sequence.h thrust/sort.h thrust/transform "
    "thrust/unique.h";

bool is_host_header(const std::string& name, const std::map<std::string, std::string>& available) {
  const bool is_standard_cpp = name.find_first_of("./") == name.npos;
  if (is_standard_cpp) return !available.contains(name);
  const std::vector<std::string_view> prefixes = split(kPrefixesOfHostHeaders, ' ');
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// What an #include names, or "" for another directive. The include resolver has renamed those that it found.
std::string included_name(Tokens directive) {
  if (directive.size() < 3 || directive[1] != "include" || !is_one_of(directive[2].substr(0, 1), {"<", "\""}))
    return {};
  std::string name;
  for (const Token token : directive.subspan(2)) name += token;
  return name.size() > 2 ? name.substr(1, name.size() - 2) : "";
}

// The files of a source, whose tokens can be blanked in place.
class SourceEditor {
 public:
  explicit SourceEditor(Source& source) {
    add(source.text);
    for (Source::Header& header : source.headers) add(header.text);
  }

  // The tokens are not to be read afterwards.
  static void blank(Tokens tokens) {
    for (const Token token : tokens) {
      char* first = const_cast<char*>(token.data());
      std::replace_if(
          first, first + token.size(), [](char letter) { return letter != '\n'; }, ' ');
    }
  }

  std::vector<Declaration> declarations;
  std::vector<Tokens> directives;

 private:
  void add(std::string& text) {
    const TokenizedFile& file = files_.emplace_back(text);
    for (Declaration& declaration : split_declarations(file.code)) declarations.push_back(std::move(declaration));
    directives.insert(directives.end(), file.directives.begin(), file.directives.end());
  }

  std::deque<TokenizedFile> files_;
};

// That happens where the branches of an #if each open the same brace.
bool has_swallowed_a_kernel(const Declaration& declaration) { return has_any(declaration.body, {"__global__"}); }

// Finds the declarations that device code needs.
class DeviceCodeFinder {
 public:
  explicit DeviceCodeFinder(const SourceEditor& source) {
    for (const Tokens directive : source.directives) {
      if (directive.size() > 2 && directive[1] == "define") macros_.emplace(directive[2], directive.subspan(3));
    }
    for (const Declaration& declaration : source.declarations) {
      if (declaration.names.empty() || may_be_device_code(declaration)) {
        keep(declaration);
      } else if (!declaration.is_function || may_serve_device_code(declaration)) {
        for (const Token name : declaration.names) declared_.emplace(name, &declaration);
      }
    }
  }

  void mention(Tokens tokens) { unvisited_.insert(unvisited_.end(), tokens.begin(), tokens.end()); }

  std::set<const Declaration*> find() {
    std::set<Token> visited;
    while (!unvisited_.empty()) {
      const Token name = unvisited_.back();
      unvisited_.pop_back();
      if (!visited.insert(name).second) continue;
      for (auto [macro, end] = macros_.equal_range(name); macro != end; ++macro) mention(macro->second);
      for (auto [found, end] = declared_.equal_range(name); found != end; ++found) keep(*found->second);
    }
    return std::move(kept_);
  }

 private:
  void keep(const Declaration& declaration) {
    if (kept_.insert(&declaration).second) mention(declaration.whole);
  }

  // For a function with no __device__. Without an explicit specialization, a call would silently take the template.
  static bool may_serve_device_code(const Declaration& function) {
    const Tokens whole = function.whole;
    return has_any(function.head, {"constexpr"}) || (whole[0] == "template" && whole[1] == "<" && whole[2] == ">");
  }

  bool may_be_device_code(const Declaration& declaration) const {
    std::set<Token> seen;
    if (marks_device_code(declaration.head, seen) || has_swallowed_a_kernel(declaration)) return true;
    // An operator is used with no mention of its name, and ## can make up a name.
    if (has_any(declaration.head, {"constexpr"}) && !has_any(declaration.head, {"std"})) return true;
    // An unknown macro at the start of a function may hide __device__.
    const Token first = declaration.head.front();
    return declaration.is_function && declaration.head[2] != "(" && looks_like_macro(first) && !macros_.contains(first);
  }

  // It looks into the definitions of macros too.
  bool marks_device_code(Tokens tokens, std::set<Token>& seen) const {
    for (const Token token : tokens) {
      if (is_one_of(token, {"__global__", "__device__", "__constant__", "__shared__", "__managed__"})) return true;
      if (!seen.insert(token).second) continue;
      for (auto [macro, end] = macros_.equal_range(token); macro != end; ++macro) {
        if (marks_device_code(macro->second, seen)) return true;
      }
    }
    return false;
  }

  std::multimap<Token, Tokens> macros_;  // every definition of each
  std::multimap<Token, const Declaration*> declared_;
  std::set<const Declaration*> kept_;
  std::vector<Token> unvisited_;
};

}  // namespace

Source without_host_code(Source source, const std::vector<std::string>& expressions,
                         const std::map<std::string, std::string>& available) {
  SourceEditor editor(source);
  DeviceCodeFinder finder(editor);
  for (const std::string& expression : expressions) finder.mention(TokenizedFile(expression).code);
  const std::set<const Declaration*> kept = finder.find();
  std::vector<Tokens> unwanted;
  bool has_host_code = false;
  for (const Declaration& declaration : editor.declarations) {
    if (kept.contains(&declaration)) continue;
    unwanted.push_back(declaration.whole);
    has_host_code |= declaration.is_function;
  }
  for (const Tokens directive : editor.directives) {
    const std::string name = included_name(directive);
    if (name.empty() || !is_host_header(name, available)) continue;
    unwanted.push_back(directive);
    has_host_code = true;
  }
  // In a file of device code alone, the compiler is to see an error even in what no kernel uses.
  if (has_host_code) std::for_each(unwanted.begin(), unwanted.end(), SourceEditor::blank);
  return source;
}

Source without_kernel_bodies(Source source) {
  SourceEditor editor(source);
  for (const Declaration& declaration : editor.declarations) {
    const bool is_kernel = declaration.is_function && has_any(declaration.head, {"__global__"});
    if (is_kernel && !has_swallowed_a_kernel(declaration)) SourceEditor::blank(declaration.body);
  }
  return source;
}

}  // namespace shim::cuda
