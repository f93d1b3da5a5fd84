// Implements the functions that kernels import, in the kernels' calling convention.
#include "backends/host/imports.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "backends/host/kernel_printf.hpp"
#include "kernels/cross/elf_linker.hpp"
#include "support/half.hpp"
#include "support/os/machine.hpp"

namespace shim::host {
namespace {

// Wraps a function in the calling convention of kernels, which is not the system's own on Windows.
template <auto kFunction>
struct Thunk;

template <class Result, class... Parameters, bool kNoexcept, Result (*kFunction)(Parameters...) noexcept(kNoexcept)>
struct Thunk<kFunction> {
  GPUSHIM_HOST_CALL static Result call(Parameters... arguments) { return kFunction(arguments...); }
};

template <auto kFunction>
uint64_t thunk_of() {
  return reinterpret_cast<uint64_t>(&Thunk<kFunction>::call);
}

// Picks the overload for double of a function such as floor.
template <double (*kFunction)(double)>
uint64_t thunk_of_double() {
  return thunk_of<kFunction>();
}

double fma_double(double a, double b, double c) { return std::fma(a, b, c); }

}  // namespace

uint64_t import_address(size_t index) {
  // In the order of cross::kImports.
  const std::array addresses{thunk_of<&::memcpy>(),      thunk_of<&::memmove>(),    thunk_of<&::memset>(),
                             thunk_of<&kernel_printf>(), thunk_of<&half_value>(),   thunk_of<&half_bits>(),
                             thunk_of_double<::floor>(), thunk_of<&::floorf>(),     thunk_of_double<::ceil>(),
                             thunk_of<&::ceilf>(),       thunk_of_double<::rint>(), thunk_of<&::rintf>(),
                             thunk_of_double<::round>(), thunk_of<&::roundf>(),     thunk_of_double<::trunc>(),
                             thunk_of<&::truncf>(),      thunk_of<&fma_double>(),   thunk_of<&::fmaf>()};
  static_assert(addresses.size() == cross::kImports.size());
  return addresses[index];
}

}  // namespace shim::host
