#include "reference.hpp"

#include <dlfcn.h>

namespace arrays::reference {
namespace {

// LAPACK takes the BLAS that is open already.
void* find(const char* name) {
  const auto open = [](const char* variable) {
    void* library = std::getenv(variable) != nullptr ? dlopen(std::getenv(variable), RTLD_NOW) : nullptr;
    REQUIRE_MESSAGE(library != nullptr, std::string(variable), " names no library");
    return library;
  };
  static void* const lapack = (open("ARRAYS_BLAS"), open("ARRAYS_LAPACK"));
  return dlsym(lapack, name);
}

template <class Result = void, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(find(name))(arguments...);
}

constexpr int kOne = 1;
constexpr size_t kLetter = 1;

}  // namespace

Doubles gemm(double alpha, const Doubles& a, const Doubles& b, double beta, Doubles c) {
  const int rows = int(c.rows), columns = int(c.columns), depth = int(a.columns);
  const int tall = std::max(rows, 1), deep = std::max(depth, 1);
  call("dgemm_", "N", "N", &rows, &columns, &depth, &alpha, a.values.data(), &tall, b.values.data(), &deep, &beta,
       c.values.data(), &tall, kLetter, kLetter);
  return c;
}

double dot(const double* x, const double* y, uint64_t count) {
  const int length = int(count);
  return call<double>("ddot_", &length, x, &kOne, y, &kOne);
}

double nrm2(const double* x, uint64_t count) {
  const int length = int(count);
  return call<double>("dnrm2_", &length, x, &kOne);
}

std::vector<int64_t> getrf(Doubles& a) {
  int rows = int(a.rows), columns = int(a.columns), status = 0;
  std::vector<int> pivots(std::min(a.rows, a.columns));
  call("dgetrf_", &rows, &columns, a.values.data(), &rows, pivots.data(), &status);
  for (int& pivot : pivots) --pivot;
  return {pivots.begin(), pivots.end()};
}

Doubles gesv(Doubles a, Doubles b) {
  int size = int(a.rows), count = int(b.columns), status = 0;
  std::vector<int> pivots(a.rows);
  call("dgesv_", &size, &count, a.values.data(), &size, pivots.data(), b.values.data(), &size, &status);
  REQUIRE(status == 0);
  return b;
}

Doubles potrf(Doubles a) {
  int size = int(a.rows), status = 0;
  call("dpotrf_", "L", &size, a.values.data(), &size, &status, kLetter);
  REQUIRE(status == 0);
  for (uint64_t column = 0; column < a.columns; ++column) std::fill_n(&a(0, column), column, 0);
  return a;
}

}  // namespace arrays::reference
