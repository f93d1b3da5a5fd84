// The passes for sub-groups, which the other passes call. builtins/sub_groups/ has the functions themselves.
//
// A sub-group function works on the work-items of a warp that reach it together. Neither a GPU nor the work-item loop
// keeps work-items together by itself, so both follow one rule. Each call is a *wait*, and has a rank: its position in
// the source once every function is inlined. The end of each loop around it is a wait too. When all of a warp's
// work-items have reached a wait, a barrier or their end, those at the wait of the lowest rank go on.
//
// So work-items that took different branches meet again after them, and none starts a loop's next iteration early. The
// ranks are given before the optimiser runs, so nothing that it does to the control flow can change who meets whom.
#pragma once

#include "kernels/cross/kernel_metadata.hpp"

namespace shim::cross::passes {

// The two kinds of wait, in a sub-group function and at the end of a loop. Each takes its rank. In PTX it returns the
// mask of the lanes that go on.
inline constexpr const char* kConverge = "@__gpushim_converge";
inline constexpr const char* kConvergeLoop = "@__gpushim_converge_loop";
// Host only. These return the first two inputs of the work-item function.
inline constexpr const char* kFrames = "@__gpushim_frames";
inline constexpr const char* kItem = "@__gpushim_item";

// The functions that call one of these, directly or not. (work_item_functions.cpp)
std::set<std::string> transitive_callers(const ir::Module& module, const ir::Lines& callees);

// Whether the line is either kind of wait.
bool is_wait(std::string_view line);

// Why the kernel cannot have the sub-group size that it requires. It is empty if it can.
std::string sub_group_refusal(const ir::Module& module, const KernelInfo& info);

// Gives each wait its rank, adds the waits of loops, and fills in each kernel's sub-group size. It also defines the
// local memory of the work-group functions.
void rank_waits(ir::Module& module, KernelInfos& kernels);

// After the optimiser, in a work-item function. In PTX, a wait becomes votes within the warp. On the host, it stays for
// make_coroutines(), which suspends there. Both first drop the waits at which no other work-item can join or overtake.
void lower_ptx_waits(ir::Symbol& function);
void drop_needless_host_waits(ir::Symbol& function);

// Host only. Within a region, this fills in the placeholders above, and has a wait tell the backend its rank.
void bind_exchange(ir::Symbol& region);

}  // namespace shim::cross::passes
