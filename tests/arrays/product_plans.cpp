// The plan for each kind of matrix product, by table. None of these cases opens a device.
#include "ops/kernels/product_plan.hpp"
#include "tests/harness.hpp"

namespace shim::ops {
namespace {

using catalogue::Tiling;

constexpr uint64_t kMillion = 1'000'000;
constexpr ProductDevice kH200{false, 132, 1024, 48 << 10}, kSmallGpu{false, 8, 256, 32 << 10};
constexpr ProductDevice kSmallestGpu{false, 2, 16, 4 << 10}, kCpu{true, 16, 4096, 1 << 20};

struct PlanRow {
  ProductDevice device;
  ProductSize size;
  Tiling tiling;
  uint64_t min_slices = 1, max_slices = min_slices;
};

// For the H200, each row's tiling was measured to be the fastest, or close to it.
constexpr std::array<PlanRow, 19> kPlans{{
    {kH200, {Type::f32, 256, 256, 256}, Tiling::tiny},
    {kH200, {Type::f32, 512, 512, 512}, Tiling::compact},
    {kH200, {Type::f32, 1024, 1024, 1024}, Tiling::large},
    {kH200, {Type::f32, 2500, 2500, 2500}, Tiling::tall},
    {kH200, {Type::f32, 4096, 4096, 4096}, Tiling::large},
    {kH200, {Type::f32, kMillion, 64, 8}, Tiling::narrow},
    {kH200, {Type::f32, kMillion, 32, 32}, Tiling::tall},
    {kH200, {Type::f32, kMillion, 4, 2}, Tiling::direct_on_gpu},
    {kH200, {Type::f32, 4096, 4096, 8}, Tiling::narrow, 8, 24},
    {kH200, {Type::f32, 16, kMillion, 16}, Tiling::tiny, 264, 1056},
    {kH200, {Type::f64, 1024, 1024, 1024}, Tiling::large},
    {kH200, {Type::f64, 4096, 32, 4096}, Tiling::square},
    {kH200, {Type::f64, kMillion, 64, 8}, Tiling::narrow},
    // The other rows follow from the limits of the type or the device.
    {kH200, {Type::i64, 4096, 4096, 4096}, Tiling::square},
    {kSmallestGpu, {Type::f32, kMillion, 64, 8}, Tiling::square},
    {kSmallestGpu, {Type::f32, 4, 80'000, 4}, Tiling::square, 4, 16},
    {kCpu, {Type::f32, 4096, 4096, 4096}, Tiling::direct_on_cpu},
    {kCpu, {Type::f64, kMillion, 64, 8}, Tiling::direct_on_cpu},
    {kCpu, {Type::f32, 4, 80'000, 4}, Tiling::direct_on_cpu, 64, 128},
}};

TEST_CASE("the plan of a product follows its shape and the device") {
  for (const PlanRow& row : kPlans) {
    INFO(row.size.rows, " x ", row.size.depth, " x ", row.size.columns, " on ", row.device.compute_units, " units");
    const ProductPlan plan = plan_product(row.size, row.device);
    CHECK(int(plan.tiling) == int(row.tiling));
    CHECK(plan.slices >= row.min_slices);
    CHECK(plan.slices <= row.max_slices);
  }
}

void check_limits(const ProductSize& size, const ProductDevice& device) {
  INFO(size.rows, " x ", size.depth, " x ", size.columns, " on ", device.compute_units, " units");
  const ProductPlan plan = plan_product(size, device);
  REQUIRE(has_tiling(plan.tiling, size.type));
  if (plan.tiling != Tiling::square && !is_direct(plan.tiling)) {
    const catalogue::Tile tile = tile_of(plan.tiling, size.type, 16);
    REQUIRE(tile.work_group_size <= device.max_work_group_size);
    REQUIRE(local_memory_of(tile, size.type) <= device.local_memory);
  }
  REQUIRE(plan.slices >= 1);
  if (!device.is_cpu) REQUIRE(plan.slices <= 65'535);  // CUDA's limit on a grid's second axis
  if (is_real(size.type) && size.depth >= 8192 && size.depth >= 8 * size.columns) REQUIRE(plan.slices >= 4);
  // The slices' results take at most half as much as the larger factor, or 64 Ki elements for each compute unit.
  const uint64_t allowed = std::max(size.rows * size.depth / 2, device.compute_units << 16);
  if (plan.slices > 1) REQUIRE(plan.slices * size.rows * size.columns <= allowed);
}

TEST_CASE("a plan keeps within the device's limits, and slices a deep product of reals") {
  constexpr std::array<uint64_t, 9> kSizes{1, 3, 17, 100, 700, 3000, 8192, 70'001, 5 * kMillion};
  for (const ProductDevice& device : {kH200, kSmallGpu, kSmallestGpu, kCpu}) {
    for (const Type type : {Type::f32, Type::f64, Type::i32, Type::u64}) {
      for (uint64_t at = 0; at < 9 * 9 * 9; ++at) {
        const uint64_t one = kSizes[at % 9], other = kSizes[at / 9 % 9];
        check_limits({type, std::max(one, other), kSizes[at / 81], std::min(one, other)}, device);
      }
    }
  }
}

}  // namespace
}  // namespace shim::ops
