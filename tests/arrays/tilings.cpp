// Runs each tiling of the matrix product, whether or not this device would choose it.
#include "api/array_views.hpp"
#include "matrices.hpp"
#include "ops/checks.hpp"
#include "ops/kernels/product_launch.hpp"

namespace arrays {
namespace {

namespace ops = shim::ops;
using ops::catalogue::Tile;
using ops::catalogue::Tiling;

// Sums of these are exact in every type and in any order.
template <class T>
Matrix<T> small_integers(uint64_t rows, uint64_t columns) {
  Matrix<T> matrix(rows, columns);
  for (T& value : matrix.values) value = T(int(random_below(15)) - 7);
  return matrix;
}

ops::View view_of(const Tensor& tensor) { return shim::api::view_of(tensor.get(), "matrix"); }

// The view that has negative strides along both axes.
ops::View reversed(const ops::View& view) {
  return view.with_rows_reversed().transposed().with_rows_reversed().transposed();
}

template <class T>
void check_plan(const ops::KernelCache& kernels, const ops::ProductPlan& plan, uint64_t rows, uint64_t depth,
                uint64_t columns) {
  INFO("tiling ", int(plan.tiling), ", ", plan.slices, " slices, ", rows, " x ", depth, " x ", columns);
  const T alpha = -2, beta = T(3 * random_below(2));
  const Matrix<T> a = small_integers<T>(rows, depth), b = small_integers<T>(depth, columns);
  Matrix<T> c = small_integers<T>(rows, columns);
  const DeviceMatrix<T> left(a), right(b);
  const DeviceMatrix<T> out(beta != 0 ? c : Matrix<T>(rows, columns, std::numeric_limits<T>::quiet_NaN()));
  const auto scalar = [](T value) { return ops::View::scalar(shim::Type(type_of<T>()), value); };
  ops::Product product{view_of(out), view_of(left), view_of(right), scalar(alpha), scalar(beta)};
  // With all three matrices reversed, the same elements meet.
  if (random_below(3) == 0)
    product = {reversed(product.c), reversed(product.a), reversed(product.b), product.alpha, product.beta};
  ops::launch_product(kernels, ops::checked_queue(*product.c.device, nullptr), product, plan);

  for (uint64_t at = 0; at < c.values.size(); ++at) {
    T sum = 0;
    for (uint64_t k = 0; k < depth; ++k) sum += a(at % rows, k) * b(k, at / rows);
    c.values[at] = alpha * sum + beta * c.values[at];
  }
  CHECK_MATRIX(out.fetch(), c);
}

// Calls `check` with each tiling that the type has.
template <class T, class Check>
void for_each_tiling(const Check& check) {
  const auto type = shim::Type(type_of<T>());
  const ops::KernelCache kernels(*view_of(DeviceMatrix<T>(1, 1)).device);
  const bool is_cpu = device().property<std::string>("type") == "cpu";
  for (const Tiling tiling : ops::catalogue::kTilings) {
    if (!has_tiling(tiling, type) || (tiling == Tiling::direct_on_cpu && !is_cpu)) continue;
    check(kernels, tiling, ops::catalogue::kTunings.front().product_tile({{}, type, int(tiling)}));
  }
}

template <class T>
void check_tilings() {
  for_each_tiling<T>([](const ops::KernelCache& kernels, Tiling tiling, const Tile& tile) {
    for (int round = 0; round < 4; ++round) {
      check_plan<T>(kernels, {tiling}, 2 * tile.rows, 2 * tile.depth, 2 * tile.columns);
      check_plan<T>(kernels, {tiling, 1 + random_below(4)}, random_size(3 * tile.rows), random_size(200),
                    random_size(3 * tile.columns));
    }
    check_plan<T>(kernels, {tiling}, 1, 1, 1);
    // Even with 16 layers, each sum moves to its total more than once.
    check_plan<T>(kernels, {tiling}, 9, 4200, 5);
    check_plan<T>(kernels, {tiling, 300}, 3, 5000, 2);
  });
}

TEST_CASE("every tiling of an f32 product is exact for any size, layout and slices") { check_tilings<float>(); }

TEST_CASE("every tiling of the other types is exact for any size, layout and slices") {
  if (has_fp64()) check_tilings<double>();
  check_tilings<int32_t>();
  check_tilings<int64_t>();
}

// It is small, so that Oclgrind can look for data races and stray accesses.
TEST_CASE("every tiling is exact for one tile that is not full") {
  for_each_tiling<float>([](const ops::KernelCache& kernels, Tiling tiling, const Tile& tile) {
    check_plan<float>(kernels, {tiling}, tile.rows + 1 - tile.item_rows / 2, 2 * tile.depth + 1, tile.columns - 1);
    check_plan<float>(kernels, {tiling, 2}, 3, tile.depth + 1, 2);
    // With its two layers, this depth moves each sum to its total twice.
    if (tiling == Tiling::narrow) check_plan<float>(kernels, {tiling}, 3, 2 * ops::kProductBlockDepth + 1, 2);
  });
}

}  // namespace
}  // namespace arrays
