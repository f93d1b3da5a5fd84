// Identifies the CPU: its instruction set, name and vendor.
#ifdef __x86_64__
#include <cpuid.h>
#undef __cpuid  // Windows has a function of that name
#endif

#include "support/os/machine.hpp"
#include "support/text.hpp"

namespace shim::machine {

#ifdef __x86_64__
namespace {

struct CpuidRegisters {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

CpuidRegisters cpuid(unsigned leaf) {
  CpuidRegisters registers;
  __get_cpuid_count(leaf, 0, &registers.eax, &registers.ebx, &registers.ecx, &registers.edx);
  return registers;
}

// CPUID returns text as four characters in each register.
std::string text_in(std::initializer_list<unsigned> registers) {
  return {reinterpret_cast<const char*>(registers.begin()), registers.size() * sizeof(unsigned)};
}

bool supports_x86_64_v3() {
  // The built-in also checks that the operating system saves the AVX registers.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_bmi = __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  if (!has_avx2 || !has_bmi) return false;
  constexpr unsigned kF16cAndMovbe = bit_F16C | bit_MOVBE;
  return (cpuid(1).ecx & kF16cAndMovbe) == kF16cAndMovbe && (cpuid(0x80000001).ecx & bit_LZCNT) != 0;
}

// The built-in also checks that the operating system saves the mask registers and all 32 vector registers.
bool supports_avx512() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

Processor::Kind microarchitecture_level() {
  if (!supports_x86_64_v3()) return Processor::Kind::x86_64;
  return supports_avx512() ? Processor::Kind::x86_64_v4 : Processor::Kind::x86_64_v3;
}

std::string brand_name() {
  std::string name;
  for (const unsigned leaf : {0x80000002, 0x80000003, 0x80000004}) {
    const CpuidRegisters part = cpuid(leaf);
    name += text_in({part.eax, part.ebx, part.ecx, part.edx});
  }
  name = trim(name.substr(0, name.find('\0')));
  return name.empty() ? "CPU" : name;
}

}  // namespace

Processor processor() {
  const CpuidRegisters vendor = cpuid(0);
  return {microarchitecture_level(), brand_name(), text_in({vendor.ebx, vendor.edx, vendor.ecx})};
}
#elif defined(__aarch64__)
Processor processor() { return {Processor::Kind::aarch64, "Arm CPU"}; }
#else
Processor processor() { return {}; }
#endif

}  // namespace shim::machine
