// Runs a kernel's work-items on the host's threads.
// A vectorised kernel is one function, which runs a whole work-group and deals with its barriers itself.
//
// The cross-compiler cuts any other kernel at its barriers into regions. Region 0 starts at the kernel's entry, and
// each other region starts just after a barrier. Each region becomes a work-item loop: a function that runs the region
// for consecutive work-items along x. Values that live across a barrier are kept in the work-group's frames.
//
// One worker thread runs a whole work-group, in rounds. A round takes every work-item to its next barrier, or to its
// end, and the loop stores which region each one runs next. No work-item passes a barrier until the round is over, so
// a barrier needs no lock, and a work-item needs no stack of its own.
//
// A sub-group function also ends a region, at a wait. After each round, one warp after another runs from wait to wait,
// until its work-items are all at barriers or have finished. kernels/cross/passes/sub_groups.hpp gives the rule.
//
// If nothing that a kernel does depends on its work-groups, they are ignored, and the workers share out the work-items.
#include "backends/host/kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/cross/work_item_state.hpp"
#include "support/error.hpp"
#include "support/trace/trace.hpp"

namespace shim::host {
namespace {

using namespace cross;
using backend::LaunchConfig;

// What get_global_id() and its kin return for the first work-item of a loop.
using WorkItemState = std::array<uint64_t, kWorkItemFields>;

// Runs `count` work-items, from the one whose index in the work-group is `first`. docs/reference/bundle-format.md
// describes the parameters.
using WorkItemLoop = GPUSHIM_HOST_CALL void(const void* parameters, const uint64_t* state, void* local, void* frames,
                                            uint32_t* next_regions, uint64_t first, uint64_t count);

// For each work-item of a work-group, the region that it runs next.
using NextRegions = std::array<uint32_t, kMaxWorkGroupSize>;
constexpr uint32_t kEntryRegion = 0;
constexpr uint32_t kFinished = 0;  // as a next region; no barrier leads back to the entry

constexpr uint64_t kMaxAlignment = 128;  // of long16 and double16
constexpr uint64_t kScratchAlignment = 4096;
// This much of a worker's stack is kept for the functions that a kernel imports, and for signal handlers.
constexpr uint64_t kStackReserve = 1 << 20;

// Loops over a warp's lanes vectorise with this table, where a shift by the lane would need AVX2.
constexpr auto kLaneBits = [] {
  std::array<uint32_t, kWarpSize> bits{};
  for (size_t lane = 0; lane < kWarpSize; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

uint64_t product(const Size3& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

// Turns a linear index into a position. x varies fastest.
Size3 position_of(uint64_t index, const Size3& sizes) {
  return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
}

// Moves `count` steps along x. At the end of x, which it must not overshoot, it carries into y and z.
inline void advance(Size3& position, uint64_t count, const Size3& sizes) {
  position[0] += count;
  if (position[0] < sizes[0]) return;
  position[0] = 0;
  ++position[1];
  if (position[1] < sizes[1]) return;
  position[1] = 0;
  ++position[2];
}

// That of one call, which runs a whole vector of work-items if the kernel is vectorised.
uint64_t private_memory_of(const cross::Kernel& kernel) {
  return kernel.stack_bytes + kernel.frame_bytes / kFrameSlots;
}

// Fails if the kernel's private memory would not fit on a worker's stack.
uint64_t checked_frames_size(const cross::Kernel& kernel) {
  constexpr uint64_t kMaxPrivateMemory = kWorkerStackSize - kStackReserve;
  if (private_memory_of(kernel) > kMaxPrivateMemory) {
    fail(Status::limit_exceeded, "{} needs {} of private memory for each work-item, and the host allows {}",
         kernel.signature.name, describe_bytes(private_memory_of(kernel)), describe_bytes(kMaxPrivateMemory));
  }
  return round_up(kernel.frame_bytes, kScratchAlignment);
}

// Enough for `local` arguments of any allowed sizes, with the padding that aligns each.
uint64_t local_arguments_size_of(const Signature& signature) {
  const auto is_local = [](const Parameter& parameter) { return parameter.type == Type::local; };
  const auto count = uint64_t(std::count_if(signature.parameters.begin(), signature.parameters.end(), is_local));
  return count > 0 ? round_up(kLocalMemory + count * kMaxAlignment, kScratchAlignment) : 0;
}

uint64_t exchange_size_of(const cross::Kernel& kernel) {
  return kernel.uses_exchange ? round_up(sizeof(Exchange), kScratchAlignment) : 0;
}

// Finds the lanes that wait at the lowest rank, in the warp that starts at the work-item `first`, and prepares the
// exchange for them to go on. Returns their mask, which is 0 if no lane is waiting.
uint32_t release_lanes(Exchange& exchange, uint64_t first) {
  uint32_t* ranks = &exchange.ranks[first];
  uint32_t below_lowest = UINT32_MAX;  // 0 wraps around to this
  for (size_t lane = 0; lane < kWarpSize; ++lane) below_lowest = std::min(below_lowest, ranks[lane] - 1);
  if (below_lowest == UINT32_MAX) return 0;

  uint32_t members = 0;
  uint32_t odd_offers = 0;
  for (size_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t is_member = ranks[lane] - 1 == below_lowest ? UINT32_MAX : 0;
    ranks[lane] &= ~is_member;
    members |= is_member & kLaneBits[lane];
    odd_offers |= (0 - uint32_t(exchange.offers[first + lane] & 1)) & kLaneBits[lane];
  }
  std::copy_n(&exchange.offers[first], kWarpSize, exchange.received.begin());
  exchange.members = members;
  exchange.ballot = members & odd_offers;
  return members;
}

void record_live_items(Exchange& exchange, NextRegions& next, uint64_t items) {
  std::fill(next.begin() + items, next.begin() + round_up(items, kWarpSize), kFinished);
  for (uint64_t warp = round_up(items, kWarpSize) / kWarpSize; warp > 0; --warp) {
    const uint64_t first = (warp - 1) * kWarpSize;
    uint32_t lanes = 0;
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t is_live = next[first + lane] != kFinished ? UINT32_MAX : 0;
      lanes |= is_live & kLaneBits[lane];
    }
    exchange.live_lanes[warp - 1] = lanes;
    if (lanes != 0) exchange.first_live_item = uint32_t(first) + uint32_t(std::countr_zero(lanes));
  }
}

// How many work-groups, or work-items, a worker takes at a time. Work-items go 64 at a time, so that the loop runs on
// whole vectors. In a small launch each may be a long one, so they go at most one vector at a time, and keep every
// worker busy.
uint64_t grain_of(bool uses_groups, uint64_t lanes, uint64_t workers, const LaunchConfig& config) {
  constexpr uint64_t kSmallLaunch = 1 << 14;
  if (uses_groups) return 1;
  const uint64_t items = product(config.global);
  return items < kSmallLaunch ? std::min(lanes, (items + workers - 1) / workers) : 64;
}

// There is no driver whose call could be traced, so the launch writes a line of its own.
void trace_launch(const std::string& kernel_name, const LaunchConfig& config, uint64_t start) {
  const auto text = [](const Size3& sizes) { return format("[{} {} {}]", sizes[0], sizes[1], sizes[2]); };
  trace::emit(
      {trace::Kind::call, "host", "launch", start, trace::now() - start,
       format("kernel={}, global={}, local={}", string_literal(kernel_name), text(config.global), text(config.local)),
       "ok", kernel_name});
}

}  // namespace

// One launch, as a job for the thread pool. Its pieces are work-groups, or work-items if the kernel ignores groups.
class Kernel::LaunchJob final : public Job {
 public:
  LaunchJob(const Kernel& kernel, const LaunchConfig& config, std::span<const backend::Argument> arguments)
      : Job(product(kernel.uses_groups_ ? config.groups : config.global),
            grain_of(kernel.uses_groups_, kernel.lanes_, kernel.copy_offsets_.size(), config)),
        kernel_(kernel),
        config_(config) {
    pack(arguments);
  }

  void run(size_t worker, uint64_t first, uint64_t end) const override {
    WorkItemState state{};
    std::copy_n(config_.global.begin(), 3, &state[kGlobalSize]);
    std::copy_n(config_.offset.begin(), 3, &state[kGlobalOffset]);
    std::copy_n(config_.local.begin(), 3, &state[kLocalSize]);
    std::copy_n(config_.groups.begin(), 3, &state[kGroupCount]);
    state[kDimensions] = config_.dimensions;
    if (kernel_.uses_groups_) {
      run_groups(worker, state, first, end);
    } else {
      run_items(worker, state, first, end);
    }
  }

 private:
  struct alignas(kMaxAlignment) AlignedBytes {
    std::array<std::byte, kMaxAlignment> bytes;
  };

  struct WorkGroup {
    size_t worker;
    WorkItemState& state;
    Size3 origin;  // the global id of its first work-item
  };

  // Copies the arguments to where the signature says that the code reads them. A buffer becomes its address.
  void pack(std::span<const backend::Argument> arguments) {
    const auto& parameters = kernel_.signature->parameters;
    if (parameters.empty()) return;
    packed_arguments_.resize((parameters.back().offset + parameters.back().size) / sizeof(AlignedBytes) + 1);
    auto* block = reinterpret_cast<char*>(packed_arguments_.data());
    for (size_t position = 0; position < arguments.size(); ++position) {
      backend::Argument argument = arguments[position];
      if (argument.type == Type::buffer && argument.memory != nullptr) argument.bits += argument.memory->handle;
      std::memcpy(block + parameters[position].offset, argument.data(), parameters[position].size);
    }
  }

  std::byte* scratch_of(size_t worker) const { return kernel_.scratch_.data() + worker * kernel_.scratch_stride_; }

  // Calls a region's work-item loop, in the worker's own copy of the code and with its own scratch memory.
  void call_loop(size_t worker, uint32_t region, const WorkItemState& state, uint32_t* next_regions, uint64_t first,
                 uint64_t count) const {
    std::byte* local_arguments = scratch_of(worker);
    std::byte* frames = local_arguments + kernel_.frames_offset_;
    auto* loop = reinterpret_cast<WorkItemLoop*>(kernel_.loops_[region] + kernel_.copy_offsets_[worker]);
    loop(packed_arguments_.data(), state.data(), local_arguments, frames, next_regions, first, count);
  }

  // For a kernel that ignores work-groups, and so has no barrier. `first` and `end` count work-items.
  void run_items(size_t worker, WorkItemState& state, uint64_t first, uint64_t end) const {
    Size3 item = position_of(first, config_.global);
    while (first < end) {
      for (size_t axis = 0; axis < 3; ++axis) state[kGlobalId + axis] = config_.offset[axis] + item[axis];
      const uint64_t count = std::min(end - first, config_.global[0] - item[0]);
      call_loop(worker, kEntryRegion, state, nullptr, 0, count);
      first += count;
      advance(item, count, config_.global);
    }
  }

  // `first` and `end` count work-groups.
  void run_groups(size_t worker, WorkItemState& state, uint64_t first, uint64_t end) const {
    Size3 group_id = position_of(first, config_.groups);
    for (uint64_t index = first; index < end; ++index) {
      WorkGroup group{worker, state, {}};
      for (size_t axis = 0; axis < 3; ++axis) {
        state[kGroupId + axis] = group_id[axis];
        group.origin[axis] = config_.offset[axis] + group_id[axis] * config_.local[axis];
      }
      run_group(group);
      advance(group_id, 1, config_.groups);
    }
  }

  // Runs rounds until every work-item has finished.
  void run_group(const WorkGroup& group) const {
    if (kernel_.lanes_ > 1) {  // vectorised code runs the rounds itself
      set_ids(group, {});
      call_loop(group.worker, kEntryRegion, group.state, nullptr, 0, config_.local[0]);
      return;
    }
    NextRegions next;  // the first round fills it
    run_uniform_round(group, kEntryRegion, next);
    const bool has_barriers = kernel_.loops_.size() > 1;
    if (!has_barriers) return;

    while (true) {
      if (kernel_.uses_exchange_) run_warps(group, next);
      const bool all_at_one_place = std::equal(next.begin() + 1, next.begin() + product(config_.local), next.begin());
      if (all_at_one_place && next[0] == kFinished) return;
      if (all_at_one_place) {
        run_uniform_round(group, next[0], next);
      } else {
        run_divergent_round(group, next);
      }
    }
  }

  // The usual round: every work-item runs the same region, so each call of the loop covers the whole of x.
  void run_uniform_round(const WorkGroup& group, uint32_t region, NextRegions& next) const {
    const uint64_t items = product(config_.local);
    const uint64_t width = config_.local[0];
    Size3 local_id{};
    for (uint64_t index = 0; index < items; index += width) {
      set_ids(group, local_id);
      call_loop(group.worker, region, group.state, next.data(), index, width);
      advance(local_id, width, config_.local);
    }
  }

  // OpenCL requires all work-items of a group to reach the same barrier. But GPUs let some return early, and kernels
  // rely on that. So here each call of a loop covers only neighbours along x that are at the same place.
  void run_divergent_round(const WorkGroup& group, NextRegions& next) const {
    const uint64_t items = product(config_.local);
    Size3 local_id{};
    for (uint64_t index = 0; index < items;) {
      const uint32_t region = next[index];
      const uint64_t max_count = config_.local[0] - local_id[0];
      uint64_t count = 1;
      while (count < max_count && next[index + count] == region) ++count;

      if (region != kFinished) {
        set_ids(group, local_id);
        call_loop(group.worker, region, group.state, next.data(), index, count);
      }
      index += count;
      advance(local_id, count, config_.local);
    }
  }

  // Takes the work-items that are at waits to their next barrier, or to their end.
  void run_warps(const WorkGroup& group, NextRegions& next) const {
    Exchange& exchange = reinterpret_cast<Exchange*>(scratch_of(group.worker) + kernel_.frames_offset_)[-1];
    const uint64_t items = product(config_.local);
    for (uint64_t first = 0; first < items; first += kWarpSize) {
      for (uint32_t lanes = release_lanes(exchange, first); lanes != 0; lanes = release_lanes(exchange, first)) {
        run_lanes(group, next, first, lanes);
      }
    }
    record_live_items(exchange, next, items);
  }

  // The optimiser may have copied a wait, so lanes of one rank can be in different regions.
  void run_lanes(const WorkGroup& group, NextRegions& next, uint64_t first, uint32_t lanes) const {
    uint64_t rest = lanes;
    while (rest != 0) {
      const auto lane = uint64_t(std::countr_zero(rest));
      const uint64_t index = first + lane;
      const Size3 local_id = index < config_.local[0] ? Size3{index, 0, 0} : position_of(index, config_.local);
      uint64_t count = std::min<uint64_t>(std::countr_one(rest >> lane), config_.local[0] - local_id[0]);
      const uint32_t* regions = &next[index];
      if (!std::equal(regions + 1, regions + count, regions)) count = 1;
      set_ids(group, local_id);
      call_loop(group.worker, regions[0], group.state, next.data(), index, count);
      rest &= ~uint64_t{0} << (lane + count);
    }
  }

  static void set_ids(const WorkGroup& group, const Size3& local_id) {
    for (size_t axis = 0; axis < 3; ++axis) {
      group.state[kLocalId + axis] = local_id[axis];
      group.state[kGlobalId + axis] = group.origin[axis] + local_id[axis];
    }
  }

  const Kernel& kernel_;
  const LaunchConfig config_;
  std::vector<AlignedBytes> packed_arguments_;
};

Kernel::Kernel(const cross::Kernel& compiled, const Signature& kernel_signature, std::vector<std::byte*> loops,
               std::span<const uint64_t> copy_offsets)
    : uses_groups_(compiled.uses_groups),
      uses_exchange_(compiled.uses_exchange),
      lanes_(std::clamp<uint64_t>(compiled.lanes, 1, kMaxWorkGroupSize)),
      loops_(std::move(loops)),
      copy_offsets_(copy_offsets),
      frames_offset_(local_arguments_size_of(kernel_signature) + exchange_size_of(compiled)),
      scratch_stride_(frames_offset_ + checked_frames_size(compiled)),
      scratch_(scratch_stride_ * copy_offsets.size()) {
  signature = &kernel_signature;
  handle = reinterpret_cast<uint64_t>(loops_.front());
  is_opencl_c = true;
  allows_partial_groups = !uses_groups_;
  max_local_items = kMaxWorkGroupSize;
  local_multiple = lanes_ > 1 ? lanes_ : 8;  // LLVM may vectorise the loop, and an AVX2 vector has 8 floats
  local_memory = compiled.local_memory;
  private_memory = private_memory_of(compiled) / lanes_;
}

void Kernel::launch(backend::Queue& queue, const LaunchConfig& config, std::span<backend::Argument> arguments) {
  backend::place_local_arguments(*signature, arguments);
  const uint64_t trace_start = trace::enabled() ? trace::now() : 0;
  enqueue(queue, std::make_unique<LaunchJob>(*this, config, arguments));
  if (trace_start != 0) trace_launch(signature->name, config, trace_start);
}

}  // namespace shim::host
