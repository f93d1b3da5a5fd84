// The pass that turns OpenCL's printf into vprintf(format, values).
//
// The new format has only C's conversions, and a vector becomes one conversion for each lane. In the buffer of values,
// an integer (with `ll`), a double, a string or a pointer takes 8 bytes, and a character takes 4. Each value is aligned
// to its size.
#include <algorithm>

#include "kernels/cross/passes/passes.hpp"
#include "support/error.hpp"

namespace shim::cross::passes {
namespace {

constexpr size_t kMaxPrintfValues = 32;  // CUDA's limit for one call

// One conversion specification, such as "%-5v4hld".
struct Conversion {
  bool is_one_of(std::string_view specifiers) const { return specifiers.find(specifier) != std::string_view::npos; }

  // The width of the integer that it prints. OpenCL's `hl` is for vectors of 32-bit lanes.
  uint64_t integer_bits() const {
    if (contains(modifiers, "hh")) return 8;
    if (contains(modifiers, "hl")) return 32;
    if (contains(modifiers, "h")) return 16;
    return contains(modifiers, "l") ? 64 : 32;
  }

  std::string text;       // all of it
  std::string prefix;     // "%-5": the flags, width and precision
  std::string modifiers;  // "v4hl": the vector size and the length
  char specifier;         // 'd'
};

Conversion parse_conversion(const std::string& pattern, size_t start) {
  const size_t modifiers = std::min(pattern.find_first_not_of("-+ #.0123456789", start + 1), pattern.size());
  const size_t specifier = std::min(pattern.find_first_not_of("vhl0123456789", modifiers), pattern.size());
  return {pattern.substr(start, specifier + 1 - start), pattern.substr(start, modifiers - start),
          pattern.substr(modifiers, specifier - modifiers), pattern[specifier]};
}

// Writes the function that replaces one call of printf. It takes the arguments that follow the format.
class PrintFunctionWriter {
 public:
  PrintFunctionWriter(std::string name, std::string pattern, ir::Lines argument_types, bool for_host)
      : name_(std::move(name)),
        format_(std::move(pattern)),
        argument_types_(std::move(argument_types)),
        for_host_(for_host) {}

  std::string write() {
    size_t at = 0;
    while (at < format_.size()) at += translate(at);
    emit_vprintf();

    ir::Lines parameters;
    for (const std::string& type : argument_types_) parameters.push_back(format("{} %p{}", type, parameters.size()));
    return constants_ + format(
                            "define internal i32 {0}({1}) nounwind {{\n"
                            "%slots = alloca [{2} x i64]\n"
                            "%values = bitcast [{2} x i64]* %slots to i8*\n"
                            "{3}"
                            "ret i32 0\n"
                            "}}\n",
                            name_, join(parameters, ", "), kMaxPrintfValues, body_);
  }

 private:
  struct Value {
    std::string type;
    std::string name;
  };

  // Translates the character, the "%%" or the conversion at this offset of the format, and returns its length.
  size_t translate(size_t at) {
    if (format_[at] != '%') {
      pending_format_ += format_[at];
      return 1;
    }
    if (format_.compare(at, 2, "%%") == 0) {
      pending_format_ += "%%";
      return 2;
    }
    Conversion conversion = parse_conversion(format_, at);
    if (conversion.specifier == 'F' && !for_host_) conversion.specifier = 'f';  // CUDA has no %F
    translate_conversion(conversion);
    return conversion.text.size();
  }

  void translate_conversion(const Conversion& conversion) {
    if (!conversion.is_one_of("diouxXfFeEgGaAcsp")) refuse(conversion, "is not a conversion that OpenCL C has");
    if (next_argument_ == argument_types_.size()) refuse(conversion, "has no argument");
    const Value argument{argument_types_[next_argument_], format("%p{}", next_argument_)};
    ++next_argument_;
    const uint64_t lanes = ir::number_after(conversion.modifiers, "v");
    if (lanes != ir::lanes_of(argument.type)) refuse(conversion, "is given an argument of another width");

    const char* length = conversion.is_one_of("diouxX") ? "ll" : "";
    for (uint64_t lane = 0; lane < std::max<uint64_t>(lanes, 1); ++lane) {
      if (pending_values_ == kMaxPrintfValues) emit_vprintf();
      const Value scalar = lanes != 0 ? extract_lane(argument, lane) : argument;
      store(promote(scalar, conversion));
      if (lane > 0) pending_format_ += ',';
      pending_format_ += conversion.prefix + length + conversion.specifier;
    }
  }

  // Converts a scalar to the type that vprintf reads for this conversion.
  Value promote(const Value& value, const Conversion& conversion) {
    const bool is_real = value.type == "half" || value.type == "float" || value.type == "double";
    const bool is_integer = value.type[0] == 'i' && !contains(value.type, "*");
    const bool is_pointer = !is_real && !is_integer;
    if (is_real != conversion.is_one_of("fFeEgGaA") || is_pointer != conversion.is_one_of("sp")) {
      refuse(conversion, "is given an argument of another type");
    }
    if (is_integer) return promote_integer(value, conversion);
    if (is_pointer) return promote_pointer(value, conversion);
    return value.type == "double" ? value : cast("fpext", value, "double");
  }

  Value promote_integer(Value value, const Conversion& conversion) {
    const uint64_t bits = conversion.integer_bits();
    if (bits < ir::number_after(value.type, "i")) value = cast("trunc", value, format("i{}", bits));
    if (value.type != "i64") value = cast(conversion.is_one_of("di") ? "sext" : "zext", value, "i64");
    return conversion.specifier == 'c' ? cast("trunc", value, "i32") : value;
  }

  // vprintf reads a string through a generic pointer.
  Value promote_pointer(Value value, const Conversion& conversion) {
    if (conversion.specifier == 's' && contains(value.type, "addrspace")) value = cast("addrspacecast", value, "i8*");
    return cast("ptrtoint", value, "i64");
  }

  Value extract_lane(const Value& vector, uint64_t lane) {
    return emit(ir::element_of(vector.type), format("extractelement {} {}, i32 {}", vector.type, vector.name, lane));
  }

  Value cast(const char* opcode, const Value& value, const std::string& to) {
    return emit(to, format("{} {} {} to {}", opcode, value.type, value.name, to));
  }

  // Appends an instruction whose result has that type.
  Value emit(std::string type, const std::string& instruction) {
    Value value{std::move(type), format("%t{}", temporary_count_)};
    ++temporary_count_;
    body_ += format("{} = {}\n", value.name, instruction);
    return value;
  }

  // Appends the value to the buffer.
  void store(const Value& value) {
    const uint64_t size = value.type == "i32" ? 4 : 8;
    const uint64_t offset = round_up(pending_bytes_, size);
    const Value byte_address = emit("i8*", format("getelementptr i8, i8* %values, i64 {}", offset));
    const Value address = cast("bitcast", byte_address, value.type + '*');
    body_ += format("store {} {}, {} {}\n", value.type, value.name, address.type, address.name);
    pending_bytes_ = offset + size;
    ++pending_values_;
  }

  // Prints what is pending. One printf needs several such calls if it has more than kMaxPrintfValues values.
  void emit_vprintf() {
    const std::string name = format("{}.format{}", name_, temporary_count_);
    const std::string type = format("[{} x i8]", pending_format_.size() + 1);
    constants_ += format("{} = internal addrspace(1) constant {} {}\n", name, type, ir::quoted(pending_format_ + '\0'));
    const Value global_pointer = cast("bitcast", {type + " addrspace(1)*", name}, "i8 addrspace(1)*");
    const Value generic_pointer = cast("addrspacecast", global_pointer, "i8*");
    emit("i32", format("call i32 @vprintf(i8* {}, i8* %values)", generic_pointer.name));
    pending_format_.clear();
    pending_values_ = 0;
    pending_bytes_ = 0;
  }

  [[noreturn]] void refuse(const Conversion& conversion, const char* reason) const {
    fail(Status::build_failed, "in printf({}), {} {}", string_literal(format_), string_literal(conversion.text),
         reason);
  }

  const std::string name_;
  const std::string format_;
  const ir::Lines argument_types_;
  const bool for_host_;
  size_t next_argument_ = 0;

  // The IR that has been written.
  std::string constants_;
  std::string body_;
  uint64_t temporary_count_ = 0;

  // What the next call of vprintf will be given.
  std::string pending_format_;
  uint64_t pending_values_ = 0;
  uint64_t pending_bytes_ = 0;
};

// The text of the string literal that is printf's first argument.
std::string format_literal(const ir::Module& module, const std::string& argument) {
  const std::set<std::string> globals = ir::globals_in(argument);
  const bool has_offset = contains(argument, "getelementptr") && !argument.ends_with(", i64 0, i64 0)");
  if (globals.size() != 1 || has_offset) fail(Status::build_failed, "printf needs a string literal as its format");
  const std::string& definition = module.symbols.at(*globals.begin()).header();
  const size_t start = definition.find(" c\"");
  if (start == std::string::npos) return "";  // clang writes an empty string as zeroinitializer
  const std::string bytes = ir::unquoted(definition.substr(start));
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace

void lower_printf(ir::Module& module, bool for_host) {
  // A source that defines its own printf keeps it.
  if (!module.symbols.contains("@printf") || module.symbols.at("@printf").is_defined) return;
  module.symbols.erase("@printf");

  std::string additions = "declare i32 @vprintf(i8*, i8*)\n";
  size_t call_count = 0;
  for (auto& [caller, symbol] : module.symbols) {
    if (!symbol.is_function) continue;
    for (std::string& line : symbol.lines) {
      const size_t call = line.find("@printf(");
      if (call == std::string::npos) continue;
      ir::Lines arguments = ir::bracketed_list(line, call);
      const std::string pattern = format_literal(module, arguments.front());
      arguments.erase(arguments.begin());
      ir::Lines types;
      for (const std::string& argument : arguments) types.push_back(ir::type_at(argument));

      const std::string name = format("@print.{}", call_count);
      ++call_count;
      additions += PrintFunctionWriter(name, pattern, types, for_host).write();
      line = format("{} = call i32 {}({})", ir::Instruction(line).result, name, join(arguments, ", "));
    }
  }
  module.add(additions);
}

}  // namespace shim::cross::passes
