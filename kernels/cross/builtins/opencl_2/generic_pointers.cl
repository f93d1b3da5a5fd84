// The functions that ask which address space a generic pointer points into.
//
// The other functions that take a generic pointer, such as vload4 and sincos, need nothing here. The front end targets
// NVPTX, where a private pointer is a generic one too. So they have the symbols of the overloads for private memory.

#ifdef GPUSHIM_PTX
#define IS_GLOBAL __nvvm_isspacep_global
#define IS_LOCAL __nvvm_isspacep_shared
#define IS_PRIVATE __nvvm_isspacep_local
#else
// ../../passes/address_spaces.cpp replaces the calls, and has the numbers.
__attribute__((const)) int __gpushim_address_space(ulong address);
#define IS_GLOBAL(p) (__gpushim_address_space((ulong)(p)) == 1)
#define IS_LOCAL(p) (__gpushim_address_space((ulong)(p)) == 3)
#define IS_PRIVATE(p) (__gpushim_address_space((ulong)(p)) == 0)
#endif

// Clang turns to_global and its kin into calls of these.
__attribute__((always_inline)) global void* __to_global(void* p) { return IS_GLOBAL(p) ? (global void*)p : 0; }
__attribute__((always_inline)) private void* __to_private(void* p) { return IS_PRIVATE(p) ? (private void*)p : 0; }
__attribute__((always_inline)) local void* __to_local(void* p) {
#ifdef GPUSHIM_PTX
  // On most GPUs local memory starts at address 0, so its first variable would compare equal to a null pointer. The
  // assumption makes the optimiser answer such a comparison, and the asm keeps it from concluding anything about `p`.
  local void* result;
  __asm__("cvta.to.shared.u64 %0, %1;" : "=l"(result) : "l"(p));
  __builtin_assume(result != 0);
#else
  local void* result = (local void*)p;
#endif
  return IS_LOCAL(p) ? result : 0;
}

BUILTIN cl_mem_fence_flags get_fence(const void* p) { return IS_LOCAL(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE; }
BUILTIN cl_mem_fence_flags get_fence(void* p) { return get_fence((const void*)p); }
