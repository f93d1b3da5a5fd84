// Prints kernels.ptx. scripts/generate-ptx runs it.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdio>
#include <regex>
#include <set>

#include "kernels/cross/compiler.hpp"
#include "ops/kernels/catalogue.hpp"
#include "support/error.hpp"

namespace {

using namespace shim;
namespace catalogue = ops::catalogue;

// Drops comments, spacing, long names and jumps to the next line. They are half of the text, and the R package has
// no room for them.
std::string minified(const cross::Compiled& compiled) {
  std::string text;
  for (std::string_view line : split(compiled.code, '\n')) {
    line = trim(line.substr(0, line.find("//")));
    if (line.empty()) continue;
    for (const char letter : line) {
      const bool is_blank = letter == ' ' || letter == '\t';
      if (!is_blank) {
        text += letter;
      } else if (text.back() != ' ' && text.back() != ',') {
        text += ' ';
      }
    }
    text += '\n';
  }
  // A register's name needs no %. The last replacement puts each basic block on one line.
  const std::array<std::pair<std::string, const char*>, 7> replacements{
      {{compiled.kernels.at(0).entry + "_param_", "in"},
       {R"(%rd(?=[0-9<]))", "d"},
       {R"(%fd(?=[0-9<]))", "g"},
       {R"(%([fpr])(?=[0-9<]))", "$1"},
       {R"(LBB0_)", "L"},
       {R"(\nbra\.uni (L[0-9]+);\n\1:)", "\n$1:"},
       {R"(([;,])\n(?!L[0-9]+:))", "$1"}}};
  for (const auto& [pattern, replacement] : replacements)
    text = std::regex_replace(text, std::regex(pattern), replacement);
  return text;
}

// A hash of every kernel's source and defines. With it a test can tell that kernels.ptx is stale without compiling
// every kernel.
uint64_t digest_of_sources() {
  std::string all;
  for (const catalogue::KernelId& id : catalogue::all_kernels()) {
    const catalogue::KernelSource source = catalogue::opencl_source(id, catalogue::kTunings.front());
    all += format("{}\n{}\n{}\n", catalogue::kernel_name(id), join(source.options.defines, " "), source.text);
  }
  return XXH3_64bits(all.data(), all.size());
}

}  // namespace

// The arguments name the kernels to print. With none it prints all.
int main(int argc, char** argv) try {
  const std::set<std::string> wanted(argv + 1, argv + argc);
  std::puts("// Made by scripts/generate-ptx from the OpenCL C in this folder. Each part is a module of its own.");
  std::puts(format("// The digest of that source is {:016x}.", digest_of_sources()).c_str());
  for (const catalogue::KernelId& id : catalogue::all_kernels()) {
    const std::string name = catalogue::kernel_name(id);
    if (!wanted.empty() && !wanted.contains(name)) continue;
    const catalogue::KernelSource source = catalogue::opencl_source(id, catalogue::kTunings.front());
    const Code code = Code::from_bytes(source.text, name, CodeKind::opencl_c);
    // The array operations keep their grids within the GPU's limits.
    const cross::Compiled compiled = cross::compile(resolve_includes(code, source.options), source.options,
                                                    cross::Target::ptx, cross::Slices::never);
    std::fputs(format("{}{}\n{}", catalogue::kSectionMarker, name, minified(compiled)).c_str(), stdout);
  }
  return std::fflush(stdout) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generate-ptx: %s\n", error.what());
  return 1;
}
