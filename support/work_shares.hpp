// Shares out the pieces of one job among the workers of the thread pool.
//
// Each worker starts on its own share of consecutive pieces. So in a series of jobs on the same data, it finds its part
// still in its own cache. It then claims from the other shares, so that no worker waits for a slower one.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

namespace shim {

class WorkShares {
 public:
  // The pieces that one worker claimed last.
  struct Claim {
    size_t worker;
    uint64_t first = 0, end = 0;
    size_t empty_shares = 0;  // how many it has found empty, counting from its own
  };

  explicit WorkShares(size_t workers) : shares_(workers) {}

  // Starts on a new job, whose claims each begin at a multiple of `grain`. No worker may be claiming meanwhile.
  void divide(uint64_t pieces, uint64_t grain) {
    grain_ = grain;
    const uint64_t length = ((pieces - 1) / shares_.size() / grain + 1) * grain;
    uint64_t first = 0;
    for (Share& share : shares_) {
      share.first.store(first, std::memory_order_relaxed);
      share.end = first + std::min(length, pieces - first);
      first = share.end;
    }
  }

  // Returns false when every piece has been claimed. Workers may call it at the same time.
  bool claim_next(Claim& claim) {
    for (; claim.empty_shares < shares_.size(); ++claim.empty_shares) {
      const bool claimed = claim_from(shares_[(claim.worker + claim.empty_shares) % shares_.size()], claim);
      if (claimed) return true;
    }
    return false;
  }

  bool is_all_claimed() const {
    const auto is_empty = [](const Share& share) { return share.first.load(std::memory_order_relaxed) == share.end; };
    return std::all_of(shares_.begin(), shares_.end(), is_empty);
  }

 private:
  // The unclaimed pieces of a share. It has a cache line to itself.
  struct alignas(64) Share {
    std::atomic<uint64_t> first{0};
    uint64_t end = 0;
  };

  // Guided self-scheduling: a claim is a quarter of what is left, so that the workers finish together.
  bool claim_from(Share& share, Claim& claim) const {
    claim.first = share.first.load(std::memory_order_relaxed);
    while (claim.first != share.end) {
      const uint64_t grains = (share.end - claim.first) / 4 / grain_ + 1;
      claim.end = std::min(claim.first + grains * grain_, share.end);
      const bool won = share.first.compare_exchange_weak(claim.first, claim.end, std::memory_order_relaxed);
      if (won) return true;
    }
    return false;
  }

  std::vector<Share> shares_;
  uint64_t grain_ = 1;
};

}  // namespace shim
