// The CPU, memory pages and threads of the machine, mostly for the host backend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// Kernels that are compiled for the host use the System V calling convention on every system.
#if defined(_WIN32) && defined(__x86_64__)
#define GPUSHIM_HOST_CALL __attribute__((sysv_abi))
#else
#define GPUSHIM_HOST_CALL
#endif

// An attribute that compiles a function with AVX2, so that only a processor that has it may call it. It is empty on
// Windows, where GCC cannot keep 32-byte vectors on the stack.
#if defined(__x86_64__) && !defined(_WIN32)
#define GPUSHIM_WIDE_VECTORS gnu::target("avx2,fma")
#define GPUSHIM_WIDE_VECTOR_BYTES 32
#else
#define GPUSHIM_WIDE_VECTORS
#define GPUSHIM_WIDE_VECTOR_BYTES 16
#endif

namespace shim::machine {

struct Processor {
  // x86_64_v3 is the microarchitecture level that has AVX2 and FMA. x86_64_v4 adds AVX-512 F, BW, CD, DQ and VL.
  enum class Kind { other, x86_64, x86_64_v3, x86_64_v4, aarch64 };
  bool has_avx2() const { return kind == Kind::x86_64_v3 || kind == Kind::x86_64_v4; }

  Kind kind = Kind::other;
  std::string name = "CPU", vendor = "unknown";
};

Processor processor();

// These respect the process's CPU affinity and a container's limits.
uint64_t usable_cores();
uint64_t usable_memory();

// Whether the process's address space is limited, as under `ulimit -v` or `ulimit -d`.
bool has_mapping_limit();
// Whether that limit leaves room to map `size` more bytes now.
bool can_map(uint64_t size);

// Like std::this_thread::sleep_for, which on Windows sleeps in steps of 15.6 ms. This does not.
void sleep(uint64_t nanoseconds);

// A memcpy that bypasses the cache, for bytes that the CPU will not read soon. It saves loading the destination first.
void copy_non_temporal(std::byte* to, const std::byte* from, size_t size);

// Zeroed, page-aligned memory, which takes no physical memory until it is touched.
class Pages {
 public:
  // Fails with out_of_memory.
  explicit Pages(uint64_t size);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::byte* data() const { return data_; }
  // Makes whole pages executable, and no longer writable. Fails with unsupported where the system forbids that.
  void make_executable(uint64_t offset, uint64_t size) const;

 private:
  std::byte* data_ = nullptr;
  uint64_t size_;
};

// The stack of a thread that runs no kernel. It also holds the thread-local storage of every library.
inline constexpr uint64_t kServiceThreadStackSize = 2 << 20;

// Starts a detached thread that receives none of the signals sent to the process. Returns false if the system refuses.
bool start_thread(void* (*body)(void*), void* argument, uint64_t stack_size);

}  // namespace shim::machine
