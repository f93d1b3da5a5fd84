#include "cli/subcommands/run_conversion.hpp"

#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

// The launch has the same rule. A pointer to chars takes anything, signs are not compared, and halves may come as
// 16-bit integers.
bool takes_elements(const NumberType& wanted, const NumberType& given) {
  if (wanted.size == 1) return true;
  return given.size == wanted.size && (is_float(given.type) == is_float(wanted.type) || wanted.type == GPUSHIM_F16);
}

// For example, "float32" for f32.
std::string numpy_name(const NumberType& type) {
  const char* integer = type.name.starts_with('u') ? "uint" : "int";
  return (is_float(type.type) ? "float" : integer) + std::to_string(8 * type.size);
}

#ifdef _WIN32
constexpr const char* kPython = "python";

// A path on Windows cannot hold a double quote.
std::string shell_word(const std::string& path) { return '"' + path + '"'; }
#else
constexpr const char* kPython = "python3";

std::string shell_word(const std::string& path) {
  std::string word = "'";
  for (const char character : path) word += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return word + '\'';
}
#endif

// For x.npy, the first of x.float32.npy, x.float32-2.npy and so on that does not exist.
std::string unused_file_name(const std::string& file, const std::string& dtype) {
  const std::string stem = file.substr(0, file.rfind('.')) + '.' + dtype;
  std::string name = stem + ".npy";
  std::error_code ignored;
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(to_path(name), ignored)); ++number) {
    name = stem + '-' + std::to_string(number) + ".npy";
  }
  return name;
}

// The paths are arguments of the script, so only the shell's quoting applies to them.
std::string conversion_command(const std::string& file, const NumberType& wanted) {
  const std::string dtype = numpy_name(wanted);
  std::string script = "import sys, numpy as np; a = np.load(sys.argv[1]); b = a.astype('" + dtype + "'); ";
  // astype() would wrap large integers and drop fractions without a word.
  if (!is_float(wanted.type)) script += "assert (a == b).all(), 'some values do not fit " + dtype + "'; ";
  // Mode x never replaces a file.
  script += "np.save(open(sys.argv[2], 'xb'), b)";
  return kPython + (" -c \"" + script + "\" ") + shell_word(file) + ' ' + shell_word(unused_file_name(file, dtype));
}

[[noreturn]] void refuse_file(const std::string& file, const NumberType& type, const std::string& taken,
                              const NumberType& wanted, const gpushim_parameter& parameter) {
  refuse_argument(parameter, "takes " + taken + ", and the file holds " + std::string(type.name) +
                                 ". This command writes a converted copy:\n  " + conversion_command(file, wanted));
}

}  // namespace

void check_file_type(const std::string& file, const NumberType& type, const gpushim_parameter& parameter) {
  if (parameter.image_kind != 0 && type.size == 8) {
    const NumberType& narrow = number_type(std::string(1, type.name[0]) + "32");
    refuse_file(file, type, "channels of at most 32 bits", narrow, parameter);
  }
  const NumberType* wanted = element_type(parameter);
  if (parameter.type != GPUSHIM_BUFFER || wanted == nullptr || takes_elements(*wanted, type)) return;
  refuse_file(file, type, "a buffer of " + std::string(wanted->name), *wanted, parameter);
}

}  // namespace gpushim::cli
