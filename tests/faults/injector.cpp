#include "injector.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <gpushim.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <span>
#include <string_view>
#include <utility>

namespace faults {
namespace {

struct Span {
  bool holds(const void* address) const { return uintptr_t(address) - start < size; }
  uintptr_t start = 0, size = 0;
};

std::atomic<bool> armed{false}, injected{false};
std::string_view kind;
uint64_t wanted_site = 0;
std::FILE* sites = nullptr;
std::array<std::atomic<uint64_t>, 1 << 16> seen;
Span program, library, standard_library;

Span span_of(const void* address) {
  Span found{uintptr_t(address), 0};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        Span whole{object->dlpi_addr, 0}, &asked = *static_cast<Span*>(data);
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
          whole.size = std::max(whole.size, segment.p_vaddr + segment.p_memsz);
        return whole.holds(reinterpret_cast<void*>(asked.start)) ? (asked = whole, 1) : 0;
      },
      &found);
  return found;
}

// 0 unless the library makes the call. Only a driver is called through other code than the standard library's.
uint64_t site_here() {
  std::array<void*, 48> frames{};
  const auto* end = frames.data() + backtrace(frames.data(), int(frames.size()));
  const auto* frame = std::find_if(std::as_const(frames).data(), end, [](void* one) { return program.holds(one); });
  while (frame != end && program.holds(*frame)) ++frame;
  for (; frame != end && !library.holds(*frame); ++frame) {
    if (program.holds(*frame) || (kind != "driver" && !standard_library.holds(*frame))) return 0;
  }
  uint64_t site = 0;
  for (int depth = kind == "allocation" ? 3 : 12; frame != end && depth > 0 && !program.holds(*frame); ++frame) {
    if (library.holds(*frame)) site = (site + uintptr_t(*frame) - library.start) * 0x9e3779b97f4a7c15, --depth;
  }
  return site;
}

bool should_fail(std::string_view of_kind, const char* function) {
  thread_local bool is_inside = false;
  if (!armed || injected || of_kind != kind || std::exchange(is_inside, true)) return false;
  const uint64_t site = site_here();
  if (site != 0 && sites != nullptr && seen[site >> 48].exchange(site) != site)
    std::fprintf(sites, "%llu %s\n", static_cast<unsigned long long>(site), function);
  is_inside = false;
  return site != 0 && site == wanted_site && !injected.exchange(true);
}

// The test's own callbacks run inside the library too.
void* allocate(size_t size, const void* caller) {
  return armed && !program.holds(caller) && should_fail("allocation", "new") ? nullptr : std::malloc(size);
}

}  // namespace

void arm() {
  program = span_of(&armed);
  library = span_of(gpushim_version());
  standard_library = span_of(std::bad_alloc().what());
  kind = std::getenv("FAULT_KIND");
  if (const char* site = std::getenv("FAULT_AT")) wanted_site = std::strtoull(site, nullptr, 10);
  if (const char* file = std::getenv("FAULT_SITES")) sites = std::fopen(file, "we");
  armed = true;
}

void disarm() { armed = false; }
bool has_injected() { return injected; }

}  // namespace faults

extern "C" bool fake_driver_should_fail(const char* function) { return faults::should_fail("driver", function); }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                              void* argument) noexcept {
  static const auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return faults::should_fail("thread", "pthread_create") ? EAGAIN : real(thread, attributes, body, argument);
}

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return faults::allocate(size, __builtin_return_address(0));
}

void* operator new(size_t size) {
  if (void* memory = faults::allocate(size, __builtin_return_address(0))) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, const std::nothrow_t& /*tag*/) noexcept { std::free(memory); }
