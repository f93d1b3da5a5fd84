#include "kernels/cross/passes/sub_groups.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "kernels/cross/passes/passes.hpp"
#include "support/text.hpp"

namespace shim::cross::passes {
namespace {

constexpr const char* kSubGroupSize = "@__gpushim_sub_group_size";
constexpr const char* kGroupScratch = "@__gpushim_group_scratch";

// A wait in PTX. If the whole warp is here, there is nothing to wait for. Otherwise its lanes find the lowest rank one
// bit at a time, from the top: a lane is behind if it has a 1 where a lane that is not behind has a 0. A vote pairs up
// with those of the other waits, and leaves out the lanes that have ended. Lanes that are behind try again.
constexpr const char* kPtxWait =
    "{ .reg .pred first, zero, any, more; .reg .b32 bit, digit; "
    "activemask.b32 $0; setp.eq.b32 first, $0, -1; @first bra MET; "
    "AGAIN: mov.b32 bit, $2; setp.eq.b32 first, bit, bit; "
    "DIGIT: and.b32 digit, bit, $1; setp.eq.and.b32 zero, digit, 0, first; vote.sync.any.pred any, zero, -1; "
    "@any mov.pred first, zero; shr.b32 bit, bit, 1; setp.ne.b32 more, bit, 0; @more bra DIGIT; "
    "vote.sync.ballot.b32 $0, first, -1; @!first bra AGAIN; "
    "MET: }";

uint64_t rank_of(std::string_view wait) { return ir::number_after(wait, "(i32 "); }

// An instruction that has this value, in place of a call.
std::string copy_of(std::string_view value, const std::string& call) {
  return format("{} = add i32 {}, 0", ir::Instruction(call).result, value);
}

uint64_t sub_group_size_of(const ir::Module& module, const KernelInfo& info) {
  const ir::Lines required = module.metadata_of(module.symbols.at(info.function), "!intel_reqd_sub_group_size");
  return required.empty() ? kWarpSize : parse_unsigned(required.front()).value_or(0);
}

struct Loop {
  uint64_t rank_before = 0;
  uint64_t rank = 0;                   // of the wait at its end. It is 0 if the loop has no other wait
  std::vector<std::string*> branches;  // the lines that go back to its start
};

// Sends the loop's branches back through a new block that waits, and returns that block.
std::string end_with_wait(const std::string& label, const Loop& loop) {
  const std::string new_label = label + ".again";
  std::string hints;  // such as those of #pragma unroll
  for (std::string* line : loop.branches) {
    *line =
        ir::replace_names(*line, [&](std::string_view name) { return name == label ? new_label : std::string(name); });
    const size_t at = line->find(", !llvm.loop ");
    if (at == std::string::npos) continue;
    hints = line->substr(at);
    line->erase(at);
  }
  return format("{}:\n{}.wait = call i32 {}(i32 {})\nbr label {}{}", new_label.substr(1), label, kConvergeLoop,
                loop.rank, label, hints);
}

// A function has other ranks at each of its calls, so each call gets a copy of it.
class WaitRanker {
 public:
  explicit WaitRanker(ir::Module& module)
      : module_(module), copied_(transitive_callers(module, {kConverge, kSubGroupSize})) {}

  void rank(KernelInfo& info) {
    if (!copied_.contains(info.function)) return;
    size_ = sub_group_size_of(module_, info);
    last_rank_ = 0;
    info.function = ranked_copy(info.function);
  }

 private:
  // Returns the copy's name.
  std::string ranked_copy(const std::string& name) {
    ++copies_;
    std::string new_name = format("{}.copy{}", name, copies_);
    ir::Symbol function = module_.symbols.at(name);
    function.rename({{name, new_name}});

    // Clang writes a function's blocks in the order of the source, so a branch to an earlier label repeats a loop.
    std::map<std::string, Loop> loops;  // by the label that each starts with
    for (std::string& line : function.lines) {
      if (line.ends_with(':')) loops['%' + line.substr(0, line.size() - 1)].rank_before = last_rank_;
      if (ir::Instruction(line).opcode == "call") rewrite_call(line);
      for (const std::string& label : targets_of(line)) {
        const auto found = loops.find(label);
        if (found == loops.end()) continue;
        found->second.branches.push_back(&line);
        if (found->second.rank_before != last_rank_) found->second.rank = next_rank();
      }
    }
    ir::Lines blocks;
    for (const auto& [label, loop] : loops) {
      if (loop.rank != 0) blocks.push_back(end_with_wait(label, loop));
    }
    function.lines.insert(function.lines.end(), blocks.begin(), blocks.end());
    module_.symbols[new_name] = std::move(function);
    return new_name;
  }

  void rewrite_call(std::string& line) {
    const std::string callee = ir::first_global(line);
    if (callee == kConverge) {
      line = format("{} = call i32 {}(i32 {})", ir::Instruction(line).result, kConverge, next_rank());
    } else if (callee == kSubGroupSize) {
      line = copy_of(std::to_string(size_), line);
    } else if (copied_.contains(callee)) {
      line.replace(line.find(callee), callee.size(), ranked_copy(callee));
    }
  }

  static ir::Lines targets_of(std::string_view line) {
    constexpr std::string_view kLabel = "label %";
    ir::Lines labels;
    for (size_t at = line.find(kLabel); at != line.npos; at = line.find(kLabel, at + 1)) {
      labels.emplace_back(ir::name_at(line.substr(at + kLabel.size() - 1)));
    }
    return labels;
  }

  uint64_t next_rank() {
    ++last_rank_;
    return last_rank_;
  }

  ir::Module& module_;
  const std::set<std::string> copied_;
  uint64_t size_ = kWarpSize;
  uint64_t last_rank_ = 0;
  uint64_t copies_ = 0;
};

// Once some work-items have passed a wait, all the others are at waits of a higher rank. So a later wait in the same
// block is needless, unless others may be waiting at a rank above the first one's, and not above its own.
//
// This returns each needless wait's line number, with the result of the wait that stands for it. `kept` has the ranks
// at which work-items may be waiting, and gains those of the waits that are needed.
std::map<size_t, std::string> needless_waits(const ir::Symbol& function, bool for_host, std::set<uint64_t>& kept) {
  std::map<size_t, std::string> needless;
  const std::string* passed = nullptr;
  for (size_t index = 1; index < function.lines.size(); ++index) {
    const std::string& line = function.lines[index];
    if (line.ends_with(':')) passed = nullptr;
    if (!is_wait(line)) continue;
    // On the host, a sub-group function must also let the other work-items run up to it.
    const bool may_drop = passed != nullptr && (!for_host || contains(line, kConvergeLoop));
    const auto others = may_drop ? kept.upper_bound(rank_of(*passed)) : kept.end();
    if (may_drop && (others == kept.end() || *others > rank_of(line))) {
      needless.emplace(index, ir::Instruction(*passed).result);
    } else {
      kept.insert(rank_of(line));
      passed = &line;
    }
  }
  return needless;
}

void drop_needless_waits(ir::Symbol& function, bool for_host) {
  std::set<uint64_t> kept;
  std::map<size_t, std::string> needless;
  size_t kept_before = 0;
  do {
    kept_before = kept.size();
    needless = needless_waits(function, for_host, kept);
  } while (kept.size() != kept_before);
  for (const auto& [index, members] : needless) {
    function.lines[index] = copy_of(for_host ? "0" : members, function.lines[index]);
  }
}

}  // namespace

bool is_wait(std::string_view line) { return contains(line, kConverge); }  // kConvergeLoop starts with that

std::string sub_group_refusal(const ir::Module& module, const KernelInfo& info) {
  const uint64_t size = sub_group_size_of(module, info);
  const bool is_possible = std::has_single_bit(size) && size <= kWarpSize;
  if (is_possible || !module.reachable_from({info.function}).contains(kSubGroupSize)) return "";
  return format("it has intel_reqd_sub_group_size({}), and the size must be 1, 2, 4, 8, 16 or 32", size);
}

void rank_waits(ir::Module& module, KernelInfos& kernels) {
  if (module.symbols.contains(kGroupScratch)) {  // the GroupScratch of builtins/sub_groups/work_groups.cl
    module.add(
        format("@group_scratch = internal addrspace(3) global [33 x i64] undef, align 8\n"
               "define internal i8 addrspace(3)* {}() alwaysinline {{\n"
               "ret i8 addrspace(3)* bitcast ([33 x i64] addrspace(3)* @group_scratch to i8 addrspace(3)*)\n"
               "}}\n",
               kGroupScratch));
  }
  if (!module.symbols.contains(kConverge) && !module.symbols.contains(kSubGroupSize)) return;
  // nomerge keeps each rank a constant.
  for (const char* wait : {kConverge, kConvergeLoop}) {
    module.symbols[wait] =
        ir::Symbol::function_declaration(format("declare i32 {}(i32) nounwind convergent nomerge", wait));
  }
  WaitRanker ranker(module);
  for (KernelInfo& info : kernels) ranker.rank(info);
}

void lower_ptx_waits(ir::Symbol& function) {
  uint64_t barrier_rank = 0;
  for (const std::string& line : function.lines) {
    if (is_wait(line)) barrier_rank = std::max(barrier_rank, rank_of(line) + 1);
  }
  if (barrier_rank == 0) return;

  // Lanes on their way to a barrier must keep voting until the others have come, so a barrier is the last wait of all.
  ir::Lines lines;
  for (std::string& line : function.lines) {
    if (contains(line, kBarrier)) {
      lines.push_back(format("%barrier.wait{} = call i32 {}(i32 {})", lines.size(), kConverge, barrier_rank));
    }
    lines.push_back(std::move(line));
  }
  function.lines = std::move(lines);

  drop_needless_waits(function, false);
  for (std::string& line : function.lines) {
    if (!is_wait(line)) continue;
    line = format(R"({} = call i32 asm sideeffect "{}", "=r,n,n"(i32 {}, i32 {}) convergent nounwind nomerge)",
                  ir::Instruction(line).result, kPtxWait, rank_of(line), std::bit_floor(barrier_rank));
  }
}

void drop_needless_host_waits(ir::Symbol& function) { drop_needless_waits(function, true); }

void bind_exchange(ir::Symbol& region) {
  for (std::string& line : region.lines) {
    const std::string_view result = ir::Instruction(line).result;
    if (contains(line, kFrames)) {
      line = format("{} = getelementptr i8, i8* %frames, i64 0", result);
    } else if (contains(line, kItem)) {
      line = format("{} = add i64 %item, 0", result);
    } else if (is_wait(line)) {  // Exchange::ranks ends where the frames start
      line = format(
          "{0}.frames = bitcast i8* %frames to i32*\n"
          "{0}.index = sub i64 %item, {1}\n"
          "{0}.rank = getelementptr i32, i32* {0}.frames, i64 {0}.index\n"
          "store i32 {2}, i32* {0}.rank",
          result, kMaxWorkGroupSize, rank_of(line));
    }
  }
}

}  // namespace shim::cross::passes
