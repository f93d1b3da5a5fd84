// gpushim pack: compiles files into a bundle, and writes that as a .gsb file or as an array in a C file.
#include <ostream>

#include "cli/atomic_file.hpp"
#include "cli/bundle.c.in.hpp"
#include "cli/exit_status.hpp"
#include "cli/subcommands/build_source.hpp"
#include "cli/subcommands/subcommands.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// Makes a C identifier from the file's name. The suffix _gsb keeps it from being a keyword. It has no leading or
// doubled underscore, since such names are reserved.
std::string symbol_for(const std::filesystem::path& file) {
  std::string symbol;
  for (const char letter : to_text(file.stem()) + "_gsb") {
    const bool digit = letter >= '0' && letter <= '9';
    if (digit && symbol.empty()) symbol = "bundle_";
    if (digit || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
      symbol += letter;
    } else if (!symbol.empty() && !symbol.ends_with('_')) {
      symbol += '_';
    }
  }
  return symbol;
}

// Fills in bundle.c.in. The bytes are written as numbers, because C99 guarantees string literals of only 4095 bytes.
void write_as_c(std::ostream& file, const std::string& symbol, std::string_view bytes) {
  constexpr std::string_view kSymbol = "$SYMBOL", kBytes = "$BYTES";
  constexpr size_t kBytesInLine = 28;
  std::string text = shim::kBundleInC;
  for (size_t at = text.find(kSymbol); at != std::string::npos; at = text.find(kSymbol)) {
    text.replace(at, kSymbol.size(), symbol);
  }
  const size_t gap = text.find(kBytes);
  file << text.substr(0, gap);
  for (size_t index = 0; index < bytes.size(); ++index) {
    file << (index % kBytesInLine == 0 ? "\n  " : "") << int{uint8_t(bytes[index])} << ',';
  }
  file << text.substr(gap + kBytes.size());
}

}  // namespace

void execute(const PackRequest& request) {
  const std::filesystem::path output = to_path(request.output);
  const bool as_c = output.extension() == ".c";
  if (!as_c && output.extension() != ".gsb") {
    throw UsageError("-o takes a name that ends in .gsb or .c, not " + quote(request.output));
  }
  std::vector<Code> codes;
  codes.reserve(request.files.size());
  for (const std::string& input : request.files) codes.push_back(Code::from_file(to_path(input)));
  const AtomicFile file(request.output);
  for (const std::string& input : request.files) {
    std::error_code missing;  // the output need not exist yet
    if (std::filesystem::equivalent(to_path(input), file.target(), missing)) {
      throw std::runtime_error("cannot write " + request.output + ": it is the file to be packed");
    }
  }

  const BuildOptions shared = options_of(request.source);
  std::vector<BuildOptions> variants;
  for (const Variant& variant : request.variants) {
    BuildOptions& options = variants.emplace_back(shared);
    options.defines.insert(options.defines.end(), variant.defines.begin(), variant.defines.end());
    if (variant.math != GPUSHIM_MATH_DEFAULT) options.math = variant.math;
  }
  if (variants.empty()) variants.push_back(shared);

  const Code bundle = codes.front().pack(variants, request.targets, {codes.begin() + 1, codes.end()});
  print_warnings(bundle.log());
  file.write([&](std::ostream& stream) {
    if (as_c) {
      write_as_c(stream, symbol_for(output), bundle.bytes());
    } else {
      stream << bundle.bytes();
    }
  });
  file.commit();
}

}  // namespace gpushim::cli
