// Interleaves the lanes' copies of a private array, as a GPU does with its threads' local memory.
//
// Each lane's copy is cut into words, and memory has the first word of every lane, then the second, and so on. The
// kernel computes with addresses in an imaginary array that all lanes share, and each access translates its address.
#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/cross/vectorizer/steps.hpp"

namespace shim::cross::vectorizer {
namespace {

class Interleaver {
 public:
  Interleaver(ScalarCode& code, PrivateVariable& variable, uint64_t lanes)
      : code_(code), variable_(variable), lanes_(lanes), pointers_{variable.address} {}

  void run(uint64_t imaginary_address) {
    find_pointers();
    const std::optional<uint64_t> word_size = find_word_size();
    if (!word_size) return;
    variable_.lane_stride = *word_size;
    const ValueId imaginary = variable_.address;
    variable_.address = code_.add_constant("i64", code_.values[imaginary].text);
    code_.values[imaginary].text = std::to_string(imaginary_address);

    for (block_ = 0; block_ < code_.blocks.size(); ++block_) {
      for (Operation& operation : std::exchange(code_.blocks[block_].operations, {})) {
        if (operation.is_access() && is_pointer(operation.operands[0])) {
          translate(operation, compute("sub", operation.operands[0], imaginary));
        } else {
          code_.blocks[block_].operations.push_back(std::move(operation));
        }
      }
    }
  }

 private:
  bool is_pointer(ValueId value) const { return pointers_.contains(value); }
  size_t count_pointers(const ValueIds& values) const {
    return size_t(std::ranges::count_if(values, [&](ValueId value) { return is_pointer(value); }));
  }

  // All that may point into the variable.
  void find_pointers() {
    for (size_t count = 0; count != pointers_.size();) {
      count = pointers_.size();
      for (const Block& block : code_.blocks) follow_pointers_through(block);
    }
  }

  void follow_pointers_through(const Block& block) {
    for (const Operation& operation : block.operations) {
      const bool passes_on = operation.opcode == "add" || operation.opcode == "select";
      if (passes_on && count_pointers(operation.operands) > 0) pointers_.insert(operation.results[0]);
    }
    for (const Edge& edge : block.edges) {
      for (size_t index = 0; index < edge.arguments.size(); ++index) {
        if (is_pointer(edge.arguments[index])) pointers_.insert(code_.blocks[edge.target].parameters[index]);
      }
    }
  }

  // The size of the largest element that is accessed. There is none if a pointer may also point elsewhere, or gets to
  // code that would not translate it.
  std::optional<uint64_t> find_word_size() const {
    uint64_t size = 1;
    for (const Block& block : code_.blocks) {
      for (const Operation& operation : block.operations) {
        if (count_pointers(operation.operands) == 0) continue;
        if (!is_plain_use(operation)) return std::nullopt;
        if (operation.is_access()) size = std::max(size, element_size(operation));
      }
      for (const Edge& edge : block.edges) {
        if (count_pointers(edge.arguments) != count_pointers(code_.blocks[edge.target].parameters)) return std::nullopt;
      }
    }
    return variable_.size % size == 0 && variable_.alignment >= size ? std::optional(size) : std::nullopt;
  }

  // An aligned element never lies across two words.
  bool is_plain_use(const Operation& operation) const {
    const size_t count = count_pointers(operation.operands);
    if (operation.is_access()) {
      return count == 1 && is_pointer(operation.operands[0]) && operation.alignment >= element_size(operation);
    }
    return operation.kind == Kind::compare || (operation.opcode == "add" && count == 1) ||
           (operation.opcode == "select" && count == 2);
  }

  uint64_t element_size(const Operation& access) const { return bits_of(code_.values[access.elements()[0]].type) / 8; }

  // The elements of a vector are no longer neighbours, so each gets an access of its own.
  void translate(const Operation& access, ValueId first_offset) {
    const auto within_word = int64_t(variable_.lane_stride - 1);
    int64_t distance = 0;
    for (const ValueId element : access.elements()) {
      const ValueId offset = compute("add", first_offset, number(distance));
      const ValueId word = compute("mul", compute("and", offset, number(~within_word)), number(int64_t(lanes_)));
      ValueId address = compute("add", variable_.address, word);
      if (element_size(access) < variable_.lane_stride)
        address = compute("add", address, compute("and", offset, number(within_word)));
      code_.blocks[block_].operations.push_back(access.kind == Kind::load
                                                    ? Operation{Kind::load, "load", {address}, {element}}
                                                    : Operation{Kind::store, "store", {address, element}});
      distance += int64_t(element_size(access));
    }
  }

  ValueId number(int64_t value) { return code_.add_constant("i64", std::to_string(value)); }

  ValueId compute(const char* opcode, ValueId first, ValueId second) {
    const ValueId result = code_.add_value("i64", block_);
    code_.blocks[block_].operations.push_back({Kind::arithmetic, opcode, {first, second}, {result}});
    return result;
  }

  ScalarCode& code_;
  PrivateVariable& variable_;
  const uint64_t lanes_;
  std::set<ValueId> pointers_;
  BlockId block_ = 0;  // the one that is being rewritten
};

}  // namespace

void interleave_private_arrays(ScalarCode& code, const VectorUnit& unit) {
  // No real address is this high, so none compares as equal to an imaginary one.
  uint64_t imaginary_address = uint64_t{1} << 62;
  for (PrivateVariable& variable : code.private_variables) {
    Interleaver(code, variable, unit.lanes).run(imaginary_address);
    imaginary_address += 2 * variable.size;
  }
}

}  // namespace shim::cross::vectorizer
