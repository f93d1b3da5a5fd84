// The route of each kind of transfer, by table. The sizes are those of docs/internals/transfers.md.
#include "runtime/transfer/routes.hpp"

#include "support/error.hpp"
#include "tests/harness.hpp"

namespace shim::runtime {
namespace {

constexpr uint64_t kKiB = 1024, kMiB = 1024 * kKiB, kGiB = 1024 * kMiB;

constexpr TransferThresholds kDefaults, kDirect{.is_direct = true};

constexpr DeviceFacts kCudaGpu{.has_own_memory = true, .can_access_host_memory = true};
constexpr DeviceFacts kOpenClGpu{.has_own_memory = true};
constexpr DeviceFacts kIntegratedCudaGpu{.can_access_host_memory = true};
constexpr DeviceFacts kHost{.is_cpu = true, .can_access_host_memory = true};
constexpr DeviceFacts kOpenClCpu{.is_cpu = true};

struct CopyRow {
  DeviceFacts device;
  CopyFacts copy;
  std::string write, read;
};

const std::vector<CopyRow> kCopies{
    {kCudaGpu, {.size = 1, .may_defer = true}, "pending", "staged"},
    {kCudaGpu, {.size = 1}, "driver", "staged"},
    {kCudaGpu, {.size = 512 * kKiB, .may_defer = true}, "pending", "staged"},
    {kCudaGpu, {.size = 512 * kKiB + 1, .may_defer = true}, "pending", "pipelined"},
    {kCudaGpu, {.size = kMiB - 1, .may_defer = true}, "pending", "pipelined"},
    {kCudaGpu, {.size = kMiB - 1}, "driver", "pipelined"},
    {kCudaGpu, {.size = kMiB, .may_defer = true}, "pipelined", "pipelined"},
    {kCudaGpu, {.size = 80 * kGiB}, "pipelined", "pipelined"},
    {kCudaGpu, {.size = 64 * kKiB, .is_pinned = true, .may_defer = true}, "driver", "driver"},
    {kCudaGpu, {.size = kGiB, .is_pinned = true}, "driver", "driver"},
    {kOpenClGpu, {.size = 4, .may_defer = true}, "pending", "staged"},
    {kOpenClGpu, {.size = kGiB}, "pipelined", "pipelined"},
    {kIntegratedCudaGpu, {.size = 4, .may_defer = true}, "driver", "driver"},
    {kIntegratedCudaGpu, {.size = kGiB}, "driver", "driver"},
    {kHost, {.size = 4, .may_defer = true}, "driver", "driver"},
    {kOpenClCpu, {.size = kGiB}, "driver", "driver"},
};

struct ObjectRow {
  DeviceFacts device;
  ObjectFacts object;
  std::string route;
};

const std::vector<ObjectRow> kObjects{
    {kHost, {.size = 8, .may_use_in_place = true, .fits_staging_buffer = true, .call_is_zero_copy = true}, "in-place"},
    {kOpenClCpu, {.size = kGiB, .may_use_in_place = true}, "in-place"},
    {kHost, {.size = 8, .fits_staging_buffer = true, .call_is_zero_copy = true}, "zero-copy"},
    {kHost, {.size = 2 * kMiB, .is_read_and_written = true, .may_pin = true}, "driver"},
    {kCudaGpu,
     {.size = 8, .may_use_in_place = true, .fits_staging_buffer = true, .call_is_zero_copy = true},
     "zero-copy"},
    {kCudaGpu, {.size = 8, .may_use_in_place = true, .fits_staging_buffer = true}, "staged"},
    {kCudaGpu, {.size = 8, .call_is_zero_copy = true}, "driver"},
    {kCudaGpu, {.size = kMiB, .is_read_and_written = true, .may_pin = true}, "driver"},
    {kCudaGpu, {.size = kMiB + 1, .is_read_and_written = true, .may_pin = true}, "pinned-copy"},
    {kCudaGpu,
     {.size = 16 * kMiB, .may_use_in_place = true, .is_read_and_written = true, .may_pin = true},
     "pinned-copy"},
    {kCudaGpu, {.size = 16 * kMiB + 1, .is_read_and_written = true, .may_pin = true}, "driver"},
    {kCudaGpu, {.size = 4 * kMiB, .may_pin = true}, "driver"},
    {kCudaGpu, {.size = 4 * kMiB, .is_read_and_written = true}, "driver"},
    {kOpenClGpu, {.size = 8, .may_use_in_place = true, .fits_staging_buffer = true}, "staged"},
    {kOpenClGpu, {.size = 4 * kMiB, .is_read_and_written = true, .may_pin = true}, "driver"},
};

TEST_CASE("a write and a read take the route for their size, their memory and their device") {
  for (const CopyRow& row : kCopies) {
    INFO("row ", &row - kCopies.data());
    CHECK(name_of(write_route(kDefaults, row.device, row.copy)) == row.write);
    CHECK(name_of(read_route(kDefaults, row.device, row.copy)) == row.read);
  }
}

TEST_CASE("an object of a packed call takes the route for its size, its access and its device") {
  for (const ObjectRow& row : kObjects) {
    INFO("row ", &row - kObjects.data());
    CHECK(name_of(object_route(kDefaults, row.device, row.object)) == row.route);
  }
}

TEST_CASE("only a small call may be zero-copy on a GPU, and any call on host") {
  CHECK(may_use_zero_copy(kDefaults, kCudaGpu, 64 * kKiB, 4096));
  CHECK_FALSE(may_use_zero_copy(kDefaults, kCudaGpu, 64 * kKiB + 1, 1));
  CHECK_FALSE(may_use_zero_copy(kDefaults, kCudaGpu, 8, 4097));
  CHECK_FALSE(may_use_zero_copy(kDefaults, kCudaGpu, 0, 1));
  CHECK_FALSE(may_use_zero_copy(kDefaults, kOpenClGpu, 8, 1));
  CHECK(may_use_zero_copy(kDefaults, kHost, kGiB, 1e12));
}

TEST_CASE("an object spills to host memory only if the kernel can reach it there") {
  CHECK(may_spill_to_host(kDefaults, kCudaGpu, {.may_use_in_place = true}));
  CHECK_FALSE(may_spill_to_host(kDefaults, kCudaGpu, {}));
  CHECK_FALSE(may_spill_to_host(kDefaults, kOpenClGpu, {.may_use_in_place = true}));
}

TEST_CASE("the ring is pinned once 128 MiB have needed it") {
  CHECK_FALSE(is_ring_worth_pinning(kDefaults, 128 * kMiB - 1));
  CHECK(is_ring_worth_pinning(kDefaults, 128 * kMiB));
}

TEST_CASE("on a GPU, an object of 1 MiB or more that cannot move is pipelined rather than staged or pinned") {
  constexpr ObjectFacts kStaged{.size = kMiB, .may_pin = true, .fits_staging_buffer = true};
  CHECK(prefers_pipeline(kDefaults, kCudaGpu, kStaged));
  CHECK(prefers_pipeline(kDefaults, kOpenClGpu, kStaged));
  CHECK(prefers_pipeline(kDefaults, kCudaGpu, {.size = 4 * kMiB, .is_read_and_written = true, .may_pin = true}));
  CHECK_FALSE(prefers_pipeline(kDefaults, kOpenClCpu, kStaged));
  CHECK_FALSE(prefers_pipeline(kDirect, kCudaGpu, kStaged));
  CHECK_FALSE(prefers_pipeline(kDefaults, kCudaGpu, {.size = kMiB - 1, .may_pin = true, .fits_staging_buffer = true}));
  CHECK_FALSE(prefers_pipeline(kDefaults, kCudaGpu, {.size = kMiB, .fits_staging_buffer = true}));
}

TEST_CASE("a route follows the thresholds that it is given") {
  const TransferThresholds low{.min_pipelined_write = 30, .max_pending_write = 10, .max_staged_read = 20};
  CHECK(write_route(low, kCudaGpu, {.size = 11, .may_defer = true}) == Route::driver);
  CHECK(read_route(low, kCudaGpu, {.size = 21}) == Route::driver);
  CHECK(write_route(low, kCudaGpu, {.size = 30}) == Route::pipelined);
}

TEST_CASE("no threshold sends more through a staging buffer than it holds") {
  const TransferThresholds high{
      .min_pipelined_write = kGiB, .min_pipelined_read = kGiB, .max_pending_write = kGiB, .max_staged_read = kGiB};
  CHECK(write_route(high, kCudaGpu, {.size = kMiB, .may_defer = true}) == Route::pending);
  CHECK(write_route(high, kCudaGpu, {.size = kMiB + 1, .may_defer = true}) == Route::driver);
  CHECK(read_route(high, kCudaGpu, {.size = kMiB + 1}) == Route::driver);
}

TEST_CASE("direct mode leaves every transfer to the driver") {
  for (const CopyRow& row : kCopies) {
    CHECK(write_route(kDirect, row.device, row.copy) == Route::driver);
    CHECK(read_route(kDirect, row.device, row.copy) == Route::driver);
  }
  for (const ObjectRow& row : kObjects) {
    CHECK(object_route(kDirect, row.device, row.object) == Route::driver);
    CHECK_FALSE(may_use_zero_copy(kDirect, row.device, row.object.size, 1));
    CHECK_FALSE(may_spill_to_host(kDirect, row.device, row.object));
  }
}

TEST_CASE("GPUSHIM_TRANSFER takes auto and direct in any case, and nothing else") {
  for (const char* value : {"", "auto", " Auto "}) CHECK_FALSE(thresholds_for_setting(value).is_direct);
  for (const char* value : {"direct", "DIRECT\r"}) CHECK(thresholds_for_setting(value).is_direct);
  CHECK_THROWS_WITH_AS(thresholds_for_setting("fast"), "GPUSHIM_TRANSFER is \"fast\"; expected auto or direct", Error);
}

}  // namespace
}  // namespace shim::runtime
