#include "kernels/cross/vectorizer/strides.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

namespace shim::cross::vectorizer {
namespace {

// This leaves room for the shift by 32 with which LLVM sign-extends an index.
constexpr int64_t kMaxStride = int64_t{1} << 44;

std::optional<int64_t> constant_of(const Value& value) {
  int64_t number = 0;
  const char* end = value.text.data() + value.text.size();
  const auto result = std::from_chars(value.text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

// Whether the lanes span less than half of the numbers that have this many bits.
bool fits(int64_t stride, uint64_t bits, uint64_t lanes) {
  return std::abs(stride) <= kMaxStride && uint64_t(std::bit_width(uint64_t(std::abs(stride)) * lanes)) < bits;
}

// An operation with a strided operand, whose other operands are strided or uniform.
class StridedOperation {
 public:
  StridedOperation(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes, uint64_t lanes)
      : opcode_(operation.opcode),
        lanes_(lanes),
        bits_(bits_of(code.values[operation.results[0]].type)),
        operand_bits_(bits_of(code.values[operation.operands[0]].type)),
        first_(shapes[operation.operands.front()]),
        last_(shapes[operation.operands.back()]),
        constant_(constant_of(code.values[operation.operands.back()])) {}

  StrideRule rule() const {
    if (opcode_ == "add") return exact(first_.stride + last_.stride);
    if (opcode_ == "sub") return exact(first_.stride - last_.stride);
    if (opcode_ == "trunc" || opcode_ == "freeze") return exact(first_.stride);
    if (opcode_ == "sext" || opcode_ == "zext") return field(first_.stride, operand_bits_, opcode_ == "sext");
    return constant_ ? rule_with(*constant_) : StrideRule{kVarying};
  }

 private:
  // LLVM puts a constant operand last.
  StrideRule rule_with(int64_t constant) const {
    const int64_t stride = first_.stride;
    // These low bits are the same in every lane.
    const int64_t uniform_bits = (stride & -stride) - 1;
    const bool is_shift = constant > 0 && uint64_t(constant) < std::min<uint64_t>(bits_, 63);
    if (opcode_ == "mul") return scaled(constant);
    if (opcode_ == "shl" && is_shift) return scaled(int64_t{1} << constant);
    if (opcode_ == "xor" && constant == -1) return exact(-stride);
    if ((opcode_ == "or" || opcode_ == "xor") && (constant & ~uniform_bits) == 0) return exact(stride);
    if ((opcode_ == "ashr" || opcode_ == "lshr") && is_shift && (uniform_bits >> (constant - 1)) != 0) {
      return field(stride >> constant, bits_ - uint64_t(constant), opcode_ == "ashr");
    }
    if (opcode_ != "and") return {kVarying};
    const auto kept_bits = uint64_t(constant | uniform_bits);
    if (kept_bits == UINT64_MAX) return exact(stride);
    return std::has_single_bit(kept_bits + 1) ? field(stride, std::bit_width(kept_bits), false) : StrideRule{kVarying};
  }

  StrideRule scaled(int64_t factor) const {
    int64_t stride = 0;
    const bool overflows = __builtin_mul_overflow(first_.stride, factor, &stride);
    return overflows || stride == INT64_MIN ? StrideRule{kVarying} : exact(stride);
  }

  StrideRule exact(int64_t stride) const {
    const bool is_checked = first_.is_checked || last_.is_checked;
    if (!fits(stride, bits_, lanes_) || (stride == 0 && is_checked)) return {kVarying};
    return {{stride, is_checked}};
  }

  StrideRule field(int64_t stride, uint64_t bits, bool is_signed) const {
    if (!fits(stride, bits, lanes_)) return {kVarying};
    const auto highest = int64_t((uint64_t{1} << (is_signed ? bits - 1 : bits)) - 1);
    const int64_t lowest = is_signed ? -highest - 1 : 0;
    const int64_t span = stride * int64_t(lanes_ - 1);
    return {{stride, true}, StrideCheck::range, (stride > 0 ? highest : lowest) - span};
  }

  const std::string& opcode_;
  const uint64_t lanes_;
  const uint64_t bits_;
  const uint64_t operand_bits_;
  const Shape first_;
  const Shape last_;
  const std::optional<int64_t> constant_;
};

// An index that is clamped or wrapped at the edges of an array is still consecutive everywhere else. This returns that
// stride, or 0.
int64_t likely_stride(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes,
                      uint64_t lanes) {
  const std::string& opcode = operation.opcode;
  const ValueId last = operation.operands.back();
  if (opcode == "urem" || opcode == "srem" || opcode == "and") {
    const ValueId other = operation.operands.front();
    const bool is_swapped = opcode == "and" && shapes[other].is_uniform();
    const int64_t stride = shapes[is_swapped ? last : other].stride;
    const std::optional<int64_t> period = constant_of(code.values[last]);
    const bool is_long = !period || (opcode != "and" && *period / int64_t(4 * lanes) >= std::abs(stride));
    return is_long && shapes[is_swapped ? other : last].is_uniform() ? stride : 0;
  }
  if (opcode != "select" && !opcode.ends_with("min") && !opcode.ends_with("max")) return 0;
  const Shape& first = shapes[operation.operands[operation.operands.size() - 2]];
  if (first.is_varying || shapes[last].is_varying) return 0;
  return first.stride != 0 ? first.stride : shapes[last].stride;
}

}  // namespace

StrideRule stride_rule(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes,
                       uint64_t lanes) {
  const auto is_uniform = [&](ValueId operand) { return shapes[operand].is_uniform(); };
  const auto is_varying = [&](ValueId operand) { return shapes[operand].is_varying; };
  if (std::ranges::all_of(operation.operands, is_uniform)) return {};
  const std::string& type = code.values[operation.results[0]].type;
  if (!is_integer(type) || bits_of(type) < 8 || bits_of(type) > 64) return {kVarying};

  const int64_t guess = likely_stride(code, operation, shapes, lanes);
  if (guess != 0) return {{guess, true}, StrideCheck::each_lane};
  if (std::ranges::any_of(operation.operands, is_varying)) return {kVarying};
  return StridedOperation(code, operation, shapes, lanes).rule();
}

bool divides_by_variable(const ScalarCode& code, const Operation& operation) {
  const std::string& opcode = operation.opcode;
  const bool divides = opcode == "sdiv" || opcode == "udiv" || opcode == "srem" || opcode == "urem";
  return divides && !constant_of(code.values[operation.operands[1]]);
}

Access::Access(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes)
    : elements(operation.kind == Kind::load ? operation.results
                                            : ValueIds(operation.operands.begin() + 1, operation.operands.end())),
      type(code.values[elements[0]].type),
      size(bits_of(type) / 8) {
  // With wider gaps, loading the whole stretch would be slower than a gather.
  const uint64_t max_pitch = std::max<uint64_t>(elements.size(), 4);
  const Shape& address = shapes[operation.operands[0]];
  const uint64_t distance = uint64_t(address.stride) / size;
  if (address.is_uniform()) pattern = Pattern::uniform;
  if (address.stride > 0 && uint64_t(address.stride) % size == 0 && distance >= elements.size() &&
      distance <= max_pitch) {
    pattern = Pattern::contiguous;
    pitch = distance;
  }
}

}  // namespace shim::cross::vectorizer
