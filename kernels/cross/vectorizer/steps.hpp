// The steps of the vectoriser, in order, with the reason for each and the file that has it. vectorizer.cpp calls them.
// Any of them may throw NotVectorized.
#pragma once

#include <set>

#include "kernels/cross/kernel_metadata.hpp"
#include "kernels/cross/vectorizer/scalar_code.hpp"

namespace shim::cross::vectorizer {

// What the target's vector instructions can do. A size is in bytes, and is that of the smallest element.
struct VectorUnit {
  static constexpr uint64_t kNever = 16;

  uint64_t lanes;  // how many work-items run at once
  uint64_t register_bits;
  uint64_t min_masked_access = kNever;
  uint64_t min_gather = kNever;
  double min_speedup = 1;           // the estimate below which a kernel is not vectorised
  bool has_mask_registers = false;  // without them, masks take more instructions, and a masked access is slow
};

// Reads a kernel's work-item function. Each scalar of one work-item can then become a vector over work-items, whatever
// vector types the source has. The blocks come in reverse postorder. (scalarize.cpp)
ScalarCode scalarize(const ir::Module& module, const KernelInfo& info);

// Drops the operations whose results nothing uses, such as the fourth element of a float3, and the blocks that only
// lead to the exit. The later steps would otherwise count them. (dead_code.cpp)
void remove_dead_code(ScalarCode& code);

// If all lanes use one index of a private array, their elements should be consecutive. (private_arrays.cpp)
void interleave_private_arrays(ScalarCode& code, const VectorUnit& unit);

// Finds the loops, and gives each one block that jumps back. It orders the blocks so that no other edge leads
// backwards, and a loop's blocks are consecutive. (loops.cpp)
void order_blocks(ScalarCode& code);

// A work-item that has left a loop waits while others go round again, and overwrite the loop's values. So the code
// after a loop uses copies, which only the active lanes write. (loops.cpp)
void keep_values_of_loops(ScalarCode& code);

// How a value differs between the active lanes.
struct Shape {
  bool is_uniform() const { return is_likely_uniform() && !is_checked; }
  bool is_likely_uniform() const { return !is_varying && stride == 0; }
  bool operator==(const Shape&) const = default;

  int64_t stride = 0;       // lane N has the value of lane 0 plus N times this
  bool is_checked = false;  // the stride is only likely, so it must be checked at run time before it is relied on
  bool is_varying = false;  // nothing is known
};

// The vector code always runs the first block in the order that has work-items waiting for it. This says what can be
// known about that beforehand.
struct BlockSchedule {
  bool is_reached = false;
  std::set<BlockId> waiting{};   // the later blocks that lanes may be waiting for, when this one starts
  bool may_be_empty = false;     // it may be reached with no active lane, and is then skipped
  bool merges_lanes = false;     // its lanes may have come by different edges
  bool diverges = false;         // its lanes may leave by different edges
  bool may_split = false;        // it ends at a barrier, and some lanes may be elsewhere; see vector_control_flow.cpp
  bool has_early_exits = false;  // of a loop's header: lanes may leave the loop while others stay in it
};

struct Divergence {
  std::vector<Shape> shapes;  // of each value
  std::vector<BlockSchedule> blocks;
};

// Finds what is the same for all lanes, so that it is computed once and branches on it stay branches. It also finds
// the addresses that are consecutive. (divergence.cpp)
Divergence analyze_divergence(const ScalarCode& code, const VectorUnit& unit);

// Refuses a kernel whose work-items may spin on a lock. (locks.cpp)
void refuse_locks(const ScalarCode& code, const Divergence& divergence);

// Estimates how many times as fast the vector code is, if this many of its lanes have a work-item. It may be slower if
// each lane has to access memory by itself. (cost.cpp)
double estimate_speedup(const ScalarCode& code, const Divergence& divergence, const VectorUnit& unit,
                        uint64_t used_lanes);

// A gather takes about as long for one lane as for all. So a kernel of this kind is slow for a few work-items, as for a
// matrix with one long row, and keeps its scalar code too. (cost.cpp)
bool gathers_in_a_loop(const ScalarCode& code, const Divergence& divergence);

// How a value gets to the blocks that use it.
enum class Storage {
  none,       // only its own block does
  variable,   // on the stack. LLVM turns such a variable into phi instructions
  frame,      // it is live across a barrier, so it is kept in memory that each vector of work-items has for itself
  recomputed  // it is live across a barrier too, but is cheaper to compute again than to keep
};

struct Lifetime {
  Storage storage = Storage::none;
  const Operation* definition = nullptr;  // null for a parameter or a constant
};

// Returns the lifetime of each value. (lifetimes.cpp)
std::vector<Lifetime> find_lifetimes(const ScalarCode& code);

// The vector code in LLVM IR.
struct VectorCode {
  std::string body;      // of the function that vectorizer.hpp describes
  std::string helpers;   // the declarations and functions that it calls
  uint64_t frame_bytes;  // what one vector of work-items keeps across barriers
};

// Writes that code. (vector_control_flow.cpp, which uses the other files named vector_*)
VectorCode write_vector_code(const ScalarCode& code, const Divergence& divergence, const VectorUnit& unit);

}  // namespace shim::cross::vectorizer
