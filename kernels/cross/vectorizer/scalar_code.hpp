// The form in which the vectoriser holds a kernel: the code of one work-item, in SSA form, on scalars alone. A vector
// or a struct is several values, and a pointer is an i64. Blocks have parameters in place of phi instructions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/cross/ir/syntax.hpp"

namespace shim::cross::vectorizer {

// Indices into ScalarCode::values and ScalarCode::blocks.
using ValueId = size_t;
using BlockId = size_t;
using ValueIds = std::vector<ValueId>;

inline constexpr BlockId kNoBlock = SIZE_MAX;
// The most bytes that a load or a store moves for one work-item, which is a double16.
inline constexpr uint64_t kMaxAccessSize = 128;

struct Value {
  std::string type;            // an integer type, float or double
  std::string text;            // how LLVM spells a constant or an input. It is empty for a value that a block computes
  BlockId block = kNoBlock;    // the block that computes it
  bool is_id_along_x = false;  // it is an input that grows by 1 from each work-item to the next
};

enum class Kind {
  arithmetic,  // one or two operands of the result's type
  compare,
  cast,
  select,
  intrinsic,  // a function that LLVM also has for vectors
  load,       // the operand is an address, and the results are the consecutive elements there
  store,      // the operands are an address and the consecutive elements
  serial,     // a call that each work-item must make by itself, such as an atomic operation
  keep,       // a copy of a value from within a loop, for use after it; see keep_values_of_loops()
};

struct Operation {
  bool is_access() const { return kind == Kind::load || kind == Kind::store; }
  // What a load or a store moves.
  ValueIds elements() const { return kind == Kind::load ? results : ValueIds(operands.begin() + 1, operands.end()); }

  Kind kind;
  std::string opcode;  // such as "add", "icmp slt" or "llvm.sqrt". For a serial operation, the function's name
  ValueIds operands;
  ValueIds results{};
  std::string flags{};               // LLVM's fast-math flags
  uint64_t alignment = 1;            // of a load or a store
  bool reads_shared_memory = false;  // of a serial operation: it is atomic or volatile, and its result is used
  bool refreshes_loads = false;      // of a serial operation: it is a fence or a volatile copy
  BlockId left_loop = kNoBlock;      // of keep: the header of the outermost loop that the value leaves
};

struct Edge {
  BlockId target;
  ValueId condition;   // for each work-item, the condition of exactly one of a block's edges is true
  ValueIds arguments;  // for the target's parameters
};

struct Block {
  ValueIds parameters;
  std::vector<Operation> operations;
  std::vector<Edge> edges;
  bool ends_at_barrier = false;  // it then has one edge, with no arguments
  double scalar_cost = 0;        // how many machine instructions it takes, roughly, if it is not vectorised

  // order_blocks() sets these.
  BlockId loop = kNoBlock;        // the header of the innermost loop that it is in
  BlockId latch = kNoBlock;       // of a loop's header: the loop's last block, the only one that jumps back
  BlockId outer_loop = kNoBlock;  // of a loop's header: the header of the loop around that one
};

// A private variable that the optimiser could not keep in registers.
struct PrivateVariable {
  ValueId address;
  uint64_t size;  // a multiple of the alignment
  uint64_t alignment;
  uint64_t lane_stride = size;  // from one lane's address to the next's; see interleave_private_arrays()
};

// The first block is the entry. The last is the only exit, and is empty.
struct ScalarCode {
  ValueId add_value(std::string type, BlockId block) {
    values.push_back({std::move(type), "", block});
    return values.size() - 1;
  }
  ValueId add_constant(std::string type, std::string text) {
    values.push_back({std::move(type), std::move(text)});
    return values.size() - 1;
  }
  BlockId exit() const { return blocks.size() - 1; }
  bool has_barrier() const { return std::ranges::any_of(blocks, &Block::ends_at_barrier); }
  // For each block, those that have an edge to it.
  std::vector<std::vector<BlockId>> sources() const {
    std::vector<std::vector<BlockId>> found(blocks.size());
    for (BlockId block = 0; block < blocks.size(); ++block) {
      for (const Edge& edge : blocks[block].edges) found[edge.target].push_back(block);
    }
    return found;
  }
  // A loop's blocks are consecutive, once they have been ordered.
  bool is_in_loop(BlockId block, BlockId header) const { return header <= block && block <= blocks[header].latch; }

  std::vector<Value> values;
  std::vector<Block> blocks;
  std::vector<PrivateVariable> private_variables;
  std::map<ValueId, ValueId> expected_values;  // of each compare-and-exchange, by its flag of success
  std::map<ValueId, ValueId> addresses;        // by each result of a load or an atomic operation
  std::string prologue;                        // LLVM instructions that take the inputs apart into scalars
  std::string helpers;                         // the LLVM functions that the serial operations call
};

// Thrown for a kernel that must run one work-item at a time.
struct NotVectorized {
  std::string reason;
};

inline bool is_integer(std::string_view type) { return type.starts_with('i'); }

inline uint64_t bits_of(std::string_view type) {
  if (type == "float") return 32;
  return type == "double" ? 64 : ir::number_after(type, "i");
}

}  // namespace shim::cross::vectorizer
