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
    if (!fits(stride, bits_, lanes_)) return {kVarying};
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

// An index is often cut into a row and a column. Within most vectors the row is uniform, and the column is consecutive.
std::optional<int64_t> likely_stride_of_part(const ScalarCode& code, const Operation& operation,
                                             const std::vector<Shape>& shapes, uint64_t lanes) {
  const std::string& opcode = operation.opcode;
  const bool is_swapped = opcode == "and" && shapes[operation.operands[0]].is_uniform();
  const Shape& whole = shapes[operation.operands[is_swapped ? 1 : 0]];
  const ValueId cut = operation.operands[is_swapped ? 0 : 1];
  if (whole.is_varying || !shapes[cut].is_uniform()) return std::nullopt;
  const std::optional<int64_t> constant = constant_of(code.values[cut]);
  if (constant && opcode == "and") return std::nullopt;  // StridedOperation has a cheaper check
  int64_t row_length = constant.value_or(INT64_MAX);
  if (constant && opcode.ends_with("shr")) row_length = int64_t{1} << std::clamp<int64_t>(*constant, 0, 62);
  if (row_length / int64_t(lanes) < std::abs(whole.stride)) return std::nullopt;
  return opcode == "and" || opcode.ends_with("rem") ? whole.stride : 0;
}

// An index that is clamped at the edges of an array is still consecutive everywhere else.
std::optional<int64_t> likely_stride(const ScalarCode& code, const Operation& operation,
                                     const std::vector<Shape>& shapes, uint64_t lanes) {
  const std::string& opcode = operation.opcode;
  if (opcode == "and" || opcode.ends_with("div") || opcode.ends_with("rem") || opcode.ends_with("shr")) {
    return likely_stride_of_part(code, operation, shapes, lanes);
  }
  if (opcode != "select" && !opcode.ends_with("min") && !opcode.ends_with("max")) return std::nullopt;
  const Shape& first = shapes[operation.operands[operation.operands.size() - 2]];
  const Shape& second = shapes[operation.operands.back()];
  if (first.is_varying || second.is_varying || (first.is_uniform() && second.is_uniform())) return std::nullopt;
  return first.stride != 0 ? first.stride : second.stride;
}

}  // namespace

StrideRule stride_rule(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes,
                       uint64_t lanes) {
  const auto is_uniform = [&](ValueId operand) { return shapes[operand].is_uniform(); };
  const auto is_likely_uniform = [&](ValueId operand) { return shapes[operand].is_likely_uniform(); };
  const auto is_varying = [&](ValueId operand) { return shapes[operand].is_varying; };
  if (std::ranges::all_of(operation.operands, is_uniform)) return {};
  const std::string& type = code.values[operation.results[0]].type;
  if (!is_integer(type) || bits_of(type) < 8 || bits_of(type) > 64) return {kVarying};

  // The base of a likely value may be anything, so it must not take part in a division, which could trap.
  if (std::ranges::all_of(operation.operands, is_likely_uniform)) {
    if (!divides_by_variable(code, operation)) return {{0, true}};
  } else if (std::ranges::none_of(operation.operands, is_varying)) {
    const StrideRule rule = StridedOperation(code, operation, shapes, lanes).rule();
    if (!rule.shape.is_varying) return rule;
  }
  const std::optional<int64_t> guess = likely_stride(code, operation, shapes, lanes);
  return guess ? StrideRule{{*guess, true}, StrideCheck::each_lane} : StrideRule{kVarying};
}

bool divides_by_variable(const ScalarCode& code, const Operation& operation) {
  const std::string& opcode = operation.opcode;
  const bool divides = opcode == "sdiv" || opcode == "udiv" || opcode == "srem" || opcode == "urem";
  return divides && !constant_of(code.values[operation.operands[1]]);
}

Access::Access(const ScalarCode& code, const Operation& operation, const std::vector<Shape>& shapes)
    : elements(operation.elements()), type(code.values[elements[0]].type), size(bits_of(type) / 8) {
  // With wider gaps, loading the whole stretch would be slower than a gather.
  const uint64_t max_pitch = std::max<uint64_t>(elements.size(), 4);
  const Shape& address = shapes[operation.operands[0]];
  const auto distance = uint64_t(std::abs(address.stride));
  if (address.is_uniform()) {
    pattern = Pattern::uniform;
  } else if (address.is_likely_uniform() && operation.kind == Kind::load) {
    pattern = Pattern::broadcast;
  } else if (distance % size == 0 && distance / size >= elements.size() && distance / size <= max_pitch) {
    pattern = Pattern::contiguous;
    pitch = distance / size;
    is_reversed = address.stride < 0;
  }
}

}  // namespace shim::cross::vectorizer
