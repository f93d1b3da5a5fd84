// Prints kernels.ptx. scripts/generate-ptx runs it.
#include <cstdio>
#include <regex>

#include "kernels/builtin/catalogue.hpp"
#include "kernels/cross/compiler.hpp"
#include "support/error.hpp"

namespace {

using namespace shim;

// Comments, spacing and the names of parameters are a third of the text.
std::string tightened(const cross::Compiled& compiled) {
  const std::string ptx = std::regex_replace(compiled.code, std::regex(compiled.kernels.at(0).entry + "_param_"), "in");
  std::string text;
  for (std::string_view line : split(ptx, '\n')) {
    line = trim(line.substr(0, line.find("//")));
    if (line.empty()) continue;
    for (const char letter : line) {
      const bool blank = letter == ' ' || letter == '\t';
      if (!blank || (text.back() != ' ' && text.back() != ',')) text += blank ? ' ' : letter;
    }
    text += '\n';
  }
  return text;
}

}  // namespace

int main() try {
  std::puts("// Made by scripts/generate-ptx from the OpenCL C in this folder. Each part is a module of its own.");
  for (const builtin::Builtin& builtin : builtin::all()) {
    const std::string name = builtin::name_of(builtin);
    const builtin::Recipe recipe = builtin::recipe_of(builtin, builtin::kSizes.front());
    const Code code = Code::from_bytes(recipe.source, name, CodeKind::opencl_c);
    // The array operations keep their grids within the card's limits.
    const cross::Compiled compiled =
        cross::compile(gather(code, recipe.options), recipe.options, cross::Target::ptx, cross::Slices::never);
    std::fputs(sprint("{}{}\n{}", builtin::kHeading, name, tightened(compiled)).c_str(), stdout);
  }
  return std::fflush(stdout) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generate-ptx: %s\n", error.what());
  return 1;
}
