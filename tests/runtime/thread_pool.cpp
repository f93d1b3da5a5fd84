// How the thread pool shares out a job, and when its threads poll.
#include "support/poll_backoff.hpp"
#include "support/work_shares.hpp"
#include "tests/harness.hpp"

namespace shim {
namespace {

// The workers take turns, and only the first `active` of them come at all. Returns how often each piece was claimed.
std::vector<int> claims_of_each_piece(WorkShares& shares, uint64_t pieces, uint64_t grain, size_t active) {
  shares.divide(pieces, grain);
  std::vector<int> counts(pieces);
  std::vector<WorkShares::Claim> claims;
  for (size_t worker = 0; worker < active; ++worker) claims.push_back({worker});
  for (size_t turn = 0; !shares.is_all_claimed(); ++turn) {
    WorkShares::Claim& claim = claims[turn % active];
    REQUIRE(shares.claim_next(claim));
    REQUIRE(claim.first % grain == 0);
    for (uint64_t piece = claim.first; piece < claim.end; ++piece) ++counts.at(piece);
  }
  for (WorkShares::Claim& claim : claims) CHECK_FALSE(shares.claim_next(claim));
  return counts;
}

TEST_CASE("each piece of a job is claimed once, however many of the workers come") {
  for (const size_t workers : {1, 2, 3, 128}) {
    WorkShares shares(workers);
    for (const uint64_t pieces : {1, 2, 63, 64, 65, 1000, 4099}) {
      for (const uint64_t grain : {1, 16, 5000}) {
        CHECK(claims_of_each_piece(shares, pieces, grain, workers) == std::vector<int>(pieces, 1));
        CHECK(claims_of_each_piece(shares, pieces, grain, 1) == std::vector<int>(pieces, 1));
      }
    }
  }
}

TEST_CASE("a worker starts on the same pieces of each job, whichever worker comes first") {
  WorkShares shares(4);
  for (const auto& order : {std::vector<size_t>{0, 1, 2, 3}, std::vector<size_t>{3, 1, 0, 2}}) {
    shares.divide(uint64_t{1} << 62, 64);
    for (const size_t worker : order) {
      WorkShares::Claim claim{worker};
      REQUIRE(shares.claim_next(claim));
      CHECK(claim.first == uint64_t{worker} << 60);
    }
  }
}

// Waits until one wait polls, and gives that poll the outcome. Returns how many waits blocked at once.
int skips_before_poll(PollBackoff& backoff, bool succeeds) {
  int skipped = 0;
  while (!backoff.should_poll()) ++skipped;
  backoff.report(succeeds, 63);
  return skipped;
}

TEST_CASE("a thread whose polls fail polls ever less often, and always again once one succeeds") {
  PollBackoff backoff;
  for (const int expected : {0, 1, 3, 7, 15, 31, 63, 63}) CHECK(skips_before_poll(backoff, false) == expected);
  for (const int expected : {63, 0, 0}) CHECK(skips_before_poll(backoff, true) == expected);
  for (const int expected : {0, 1}) CHECK(skips_before_poll(backoff, false) == expected);
}

}  // namespace
}  // namespace shim
