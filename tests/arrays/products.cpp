// Products, against BLAS for reals and plain loops for integers.
#include "reference_blas.hpp"

namespace arrays {
namespace {

using reference::Doubles;
using reference::magnitudes;

template <class T>
void check_result(const Matrix<T>& found, T alpha, const Matrix<T>& a, const Matrix<T>& b, T beta, Matrix<T> c) {
  if constexpr (kIsReal<T>) {
    const Doubles sizes = reference::gemm(std::abs(alpha), magnitudes(Doubles(a)), magnitudes(Doubles(b)),
                                          std::abs(beta), magnitudes(Doubles(c)));
    CHECK_MATRIX(found, reference::gemm(alpha, Doubles(a), Doubles(b), beta, Doubles(c)),
                 [&](uint64_t at) { return double(a.columns + 2) * kEpsilon<T> * sizes.values[at]; });
  } else {
    for (uint64_t at = 0; at < c.values.size(); ++at) {
      uint64_t sum = 0;
      for (uint64_t k = 0; k < a.columns; ++k) sum += uint64_t(a(at % c.rows, k)) * uint64_t(b(k, at / c.rows));
      c.values[at] = T(uint64_t(alpha) * sum + uint64_t(beta) * uint64_t(c.values[at]));
    }
    CHECK_MATRIX(found, c);
  }
}

template <class T>
void check_product(const Matrix<T>& a, const Matrix<T>& b) {
  const auto flags = uint32_t(random_below(4));
  CAPTURE(a.columns);
  CAPTURE(flags);
  const T alpha = std::array<T, 3>{1, -2, 3}[random_below(3)], beta = std::array<T, 4>{0, 0, 1, -5}[random_below(4)];
  auto c = random_matrix<T>(a.rows, b.columns);
  if (beta == 0) c.values.assign(c.values.size(), std::numeric_limits<T>::quiet_NaN());
  const DeviceMatrix<T> out(c), left((flags & GPUSHIM_TRANSPOSE_A) != 0 ? a.transposed() : a),
      right((flags & GPUSHIM_TRANSPOSE_B) != 0 ? b.transposed() : b);
  gpushim::check(gpushim_array_product(nullptr, out.get(), left.get(), right.get(), flags, Tensor(alpha).get(),
                                       Tensor(beta).get()));
  check_result(out.fetch(), alpha, a, b, beta, c);
}

template <class T>
void check_product(uint64_t rows, uint64_t depth, uint64_t columns) {
  check_product(random_matrix<T>(rows, depth), random_matrix<T>(depth, columns));
}

TEST_CASE("a product of matrices with any transposes agrees with BLAS") {
  for_each_type([]<class T>(T) {
    for (int round = 0; round < 24; ++round) check_product<T>(random_size(130), random_size(70), random_size(130));
    check_product<T>(200, 300, 197);
    check_product<T>(5, 0, 4);
  });
}

TEST_CASE("a product that is very deep, or that fills a GPU, agrees with BLAS") {
  for_each_type([]<class T>(T) {
    for (int round = 0; round < 3; ++round) check_product<T>(2 + random_below(20), 20'001, 2 + random_below(5));
    check_product<T>(130, 8200, 3);
    for (int round = 0; round < (device().property<std::string>("type") == "gpu" ? 4 : 0); ++round)
      check_product<T>(1500 + random_below(300), 9 + random_below(20), 1500 + random_below(300));
  });
}

TEST_CASE("a thin product agrees with BLAS, whichever of its three sizes is the large one") {
  for_each_type([]<class T>(T) {
    for (const uint64_t thin : {2, 4, 7, 30}) {
      const uint64_t large = 2100 + random_below(1000), other = 2 + random_below(2 * thin);
      check_product<T>(large, other, thin);
      check_product<T>(thin, other, large);
      check_product<T>(thin, large, other);
    }
  });
}

// The root mean square of the relative errors in a corner of each product, in epsilons.
template <class T>
std::array<double, 2> errors_of(const std::array<Matrix<T>, 2>& products, const Matrix<T>& a, const Matrix<T>& b) {
  constexpr uint64_t kRun = 1000;  // short sums keep long double's own error far below double's
  const uint64_t edge = std::min<uint64_t>(a.rows, 24);
  std::array<double, 2> errors{};
  for (uint64_t at = 0; at < edge * edge; ++at) {
    const T *row = &a.values[at % edge], *column = &b.values[at / edge * b.rows];
    long double exact = 0;
    for (uint64_t start = 0; start < b.rows; start += kRun) {
      long double run = 0;
      for (uint64_t k = start; k < start + kRun; ++k) run += static_cast<long double>(row[k * a.rows]) * column[k];
      exact += run;
    }
    for (const int which : {0, 1})
      errors[which] = std::hypot(errors[which], double(products[which](at % edge, at / edge) / exact - 1));
  }
  for (double& error : errors) error /= double(edge) * kEpsilon<T>;
  return errors;
}

// Terms of one sign make a sum grow, and its rounding errors with it.
template <class T>
void check_against_openblas(uint64_t size, uint64_t depth) {
  Matrix<T> a(size, depth), b(depth, size), own(size, size);
  for (Matrix<T>* factor : {&a, &b}) {
    for (T& value : factor->values) value = T(double(generator()()) * 0x1p-64);
  }
  const auto uploaded = [](const Matrix<T>& x) {
    const Tensor empty = Tensor::matrix(device(), x.rows, x.columns, type_of<T>(), Order::column_major);
    return empty.upload(x.values, Order::column_major);
  };
  own.values = product(uploaded(a), uploaded(b)).template download<T>(Order::column_major);
  const std::array<double, 2> errors = errors_of<T>({own, reference::openblas_product(a, b)}, a, b);
  INFO("f", 8 * sizeof(T), ", size ", size, ", depth ", depth);
  constexpr double kNoise = 1.25;
  CHECK(errors[0] <= kNoise * errors[1]);
}

TEST_CASE("deep products sum in blocks, so that their error is no worse than a BLAS's") {
  if (!reference::has_openblas()) return harness::skip("it needs OpenBLAS with its kernels for Haswell");
  gpushim::set("vendor_libraries", "off");
  for_each_real([]<class T>(T) {
    for (const uint64_t depth : {1000, 2000, 20'000}) {
      for (const uint64_t size : {32, 130}) check_against_openblas<T>(size, depth);
    }
    check_against_openblas<T>(3, 1'000'000);
  });
  gpushim::check(gpushim_setting_set("vendor_libraries", nullptr));
}

TEST_CASE("a repeated product has the same bits") {
  for (const uint64_t size : {4, 70}) {
    const DeviceMatrix<float> x(random_matrix<float>(9000, size));
    const std::vector<float> first = product(x.transposed(), x).download<float>();
    for (int round = 0; round < 3; ++round) CHECK(product(x.transposed(), x).download<float>() == first);
  }
}

TEST_CASE("a product with a vector on either side agrees with BLAS") {
  for_each_type([]<class T>(T) {
    for (int round = 0; round < 12; ++round) {
      const auto a = random_matrix<T>(random_size(300), random_size(300)), x = random_matrix<T>(a.columns, 1);
      const auto y = random_matrix<T>(a.rows, 1);
      const DeviceMatrix<T> out(y, true), vector(x, true);
      const T alpha = round % 3 == 0 ? 1 : 2, beta = round % 3 == 1 ? -1 : 0;
      if (round % 2 == 0) {
        product_into(out, DeviceMatrix<T>(a), vector, alpha, beta);
      } else {
        product_into(out, vector, DeviceMatrix<T>(a.transposed()), alpha, beta);
      }
      check_result<T>(out.fetch(), alpha, a, x, beta, y);
    }
  });
}

TEST_CASE("NaN and infinity in a product reach their own rows and columns only") {
  for_each_real([]<class T>(T) {
    for (int round = 0; round < 6; ++round) {
      auto a = random_matrix<T>(37, 21), b = random_matrix<T>(21, round % 2 == 0 ? 43 : 1);
      a(36, 20) = a(3, 0) = NAN;
      a(9, 5) = INFINITY;
      check_product(a, b);
    }
    const DeviceMatrix<T> c(Matrix<T>(3, 3, 4)), nans(Matrix<T>(3, 3, NAN));
    product_into(c, nans, nans, 0, 0.5);
    CHECK_MATRIX(c.fetch(), Matrix<T>(3, 3, 2));
  });
}

}  // namespace
}  // namespace arrays
