#include "kernels/ptx/parser.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/source/tokenizer.hpp"
#include "support/demangle.hpp"
#include "support/text.hpp"

namespace shim::ptx {
namespace {

// This is above any size that the driver accepts, and small enough that sums of such numbers cannot overflow.
constexpr uint64_t kMaxNumber = uint64_t{1} << 24;

// Takes a hexadecimal, octal or decimal literal. Anything else gives 0.
uint64_t parse_number(std::string_view token) {
  if (token.ends_with('U')) token.remove_suffix(1);
  int base = 10;
  if (token.starts_with("0x") || token.starts_with("0X")) {
    base = 16;
    token.remove_prefix(2);
  } else if (token.starts_with('0')) {
    base = 8;
  }
  return std::min(parse_unsigned(token, base).value_or(0), kMaxNumber);
}

// Returns false unless the token is a scalar type, such as ".u32". Compilers write .u or .s whatever the sign, so every
// integer is taken as unsigned. They write .b for integers and floats alike, so that gives only the size.
bool set_scalar_type(Parameter& parameter, std::string_view token) {
  const uint64_t bits = token.size() > 2 ? parse_unsigned(token.substr(2)).value_or(0) : 0;
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64 && bits != 128) return false;
  const char kind = token[1];
  if (kind != 'u' && kind != 's' && kind != 'f' && kind != 'b') return false;
  parameter.size = bits / 8;
  parameter.type_name = token;
  if (kind == 'b') return true;
  for (const Type type : {Type::u8, Type::u16, Type::u32, Type::u64, Type::f16, Type::f32, Type::f64}) {
    if (size_of(type) == parameter.size && is_real(type) == (kind == 'f')) parameter.type = type;
  }
  return true;
}

// NVIDIA's OpenCL driver passes the ids of a launch in these.
bool is_opencl_launch_register(std::string_view token) {
  return token == "%envreg3" || token == "%envreg4" || token == "%envreg5" || token == "%envreg6";
}

// A cooperative launch passes the address of the grid's barrier in these.
bool is_grid_barrier_register(std::string_view token) { return token == "%envreg1" || token == "%envreg2"; }

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text, Tokenizer::Language::ptx) {}

  Module run() {
    bool has_independent_textures = false;
    bool reads_launch_registers = false;
    int depth = 0;
    for (std::string_view token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token == "{" || token == "(") {
        ++depth;
      } else if (token == "}" || token == ")") {
        depth = std::max(depth - 1, 0);
      } else if (depth > 0) {
        reads_launch_registers |= is_opencl_launch_register(token);
        read_in_function(token);
      } else if (token == "texmode_independent") {
        has_independent_textures = true;
      } else {
        read_directive(token);
      }
    }
    module_.from_nvidia_opencl = has_independent_textures && reads_launch_registers;
    mark_kernels_that_sync_grid();
    return std::move(module_);
  }

 private:
  // Consumes the next token if it is this one.
  bool accept(std::string_view token) {
    if (tokens_.peek() != token) return false;
    tokens_.next();
    return true;
  }

  void skip_past(std::string_view last) {
    std::string_view token = tokens_.next();
    while (!token.empty() && token != last) token = tokens_.next();
  }

  void read_in_function(std::string_view token) {
    if (is_grid_barrier_register(token)) grid_syncers_.push_back(function_);
    if (token == "call") callers_.emplace(read_function_name(), function_);
  }

  // After `.func` or `call`, the name follows any modifiers and the result, which is in parentheses.
  std::string_view read_function_name() {
    while (tokens_.peek().starts_with('.')) tokens_.next();
    if (accept("(")) skip_past(")");
    accept(",");
    return tokens_.next();
  }

  void mark_kernels_that_sync_grid() {
    std::set<std::string_view> marked;
    while (!grid_syncers_.empty()) {
      const std::string_view function = grid_syncers_.back();
      grid_syncers_.pop_back();
      if (!marked.insert(function).second) continue;
      for (auto [call, end] = callers_.equal_range(function); call != end; ++call)
        grid_syncers_.push_back(call->second);
    }
    for (Signature& signature : module_.signatures) signature.syncs_grid = marked.contains(signature.symbol);
  }

  // For a token that is outside every function.
  void read_directive(std::string_view token) {
    if (token == ".version" && module_.version.empty()) {
      module_.version = tokens_.next();
      module_.version_at = tokens_.position() - module_.version.size();
    } else if (token.starts_with("sm_") && module_.target.empty()) {
      module_.target = token;
      const std::string_view suffix = token.substr(3);  // such as "90a"
      module_.architecture = int(parse_number(suffix.substr(0, suffix.find_last_of("0123456789") + 1)));
    } else if (token == ".entry") {
      read_entry();
    } else if (token == ".func") {
      function_ = read_function_name();
    } else if (token == ".global" || token == ".const") {
      read_variable();
    }
  }

  // The variable's name is the first token that is not a modifier or a modifier's operand.
  void read_variable() {
    for (std::string_view token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token == "(") {  // as in .attribute(.managed)
        skip_past(")");
      } else if (token == ".align") {
        tokens_.next();
      } else if (token[0] != '.') {
        module_.globals.emplace_back(token);
        return;
      }
    }
  }

  void read_entry() {
    Signature signature;
    function_ = tokens_.next();
    signature.symbol = function_;
    signature.name = demangled_name(signature.symbol);
    read_parameters(signature);

    // Tuning directives stand between the parameters and the body.
    while (!tokens_.peek().empty() && tokens_.peek() != "{") {
      const std::string_view token = tokens_.next();
      if (token == ";") return;  // it is only a declaration
      if (token == ".pragma") skip_past(";");
      if (token == ".reqntid") signature.required_local = read_block_size();
      if (token == ".maxntid") {
        const Size3 size = read_block_size();
        signature.max_local_items = size[0] * size[1] * size[2];
      }
    }
    module_.signatures.push_back(std::move(signature));
  }

  Size3 read_block_size() {
    Size3 size{parse_number(tokens_.next()), 1, 1};
    if (accept(",")) size[1] = parse_number(tokens_.next());
    if (accept(",")) size[2] = parse_number(tokens_.next());
    return size;
  }

  void read_parameters(Signature& signature) {
    if (accept("(")) {
      while (accept(".param")) {
        signature.parameters.push_back(read_parameter());
        accept(",");
      }
      signature.known = accept(")");
    } else {
      signature.known = !module_.version.starts_with("1.");  // PTX 1.x declares the parameters in the body
    }
    if (!signature.known) signature.parameters.clear();
    signature.lay_out();
  }

  // Reads what follows .param, such as `.u64 .ptr .global .align 4 name` or `.align 8 .b8 name[24]`.
  Parameter read_parameter() {
    Parameter parameter;
    parameter.from_compiled_code = true;
    bool is_pointer = false;
    while (tokens_.peek().starts_with('.')) {
      const std::string_view modifier = tokens_.next();
      if (modifier == ".align") {
        // After .ptr, it is the alignment of what the pointer points to.
        uint64_t& alignment = is_pointer ? parameter.pointee_alignment : parameter.alignment;
        alignment = std::max<uint64_t>(parse_number(tokens_.next()), 1);
      } else if (modifier == ".ptr") {
        is_pointer = true;
        if (parameter.size == sizeof(uint64_t)) parameter.type = Type::u64;
      } else if (modifier == ".shared") {
        parameter.type = Type::local;
      } else if (!set_scalar_type(parameter, modifier) && !is_pointer) {
        parameter.type = Type::native;  // .texref and the like
        parameter.type_name = modifier;
      }
    }
    parameter.name = tokens_.next();
    parameter.alignment = std::max(parameter.alignment, parameter.size);
    if (accept("[")) {
      const uint64_t count = parse_number(tokens_.next());
      accept("]");
      parameter.type = Type::bytes;
      parameter.size *= count;
      parameter.type_name += format("[{}]", count);
    }
    return parameter;
  }

  Tokenizer tokens_;
  Module module_;
  std::string_view function_;                                  // the one that is being read
  std::multimap<std::string_view, std::string_view> callers_;  // of each function
  std::vector<std::string_view> grid_syncers_;                 // functions that use the grid's barrier
};

}  // namespace

bool is_ptx(std::string_view text) { return Tokenizer(text, Tokenizer::Language::ptx).next() == ".version"; }

Module parse(std::string_view text) { return Parser(text).run(); }

void make_ascii(std::string& text) {
  std::replace_if(
      text.begin(), text.end(), [](char byte) { return (byte & 0x80) != 0; }, '?');
}

}  // namespace shim::ptx
