// The atomic functions and the fence of OpenCL C 2.0, which follow C11's.
//
// Before sm_70 a GPU's atomic instructions take no order. So fences give it: one before the operation to release, and
// one after it to acquire. A load or a store is only volatile.

// No memory is shared between devices, so the widest scope is the device.
INTERNAL bool leaves_work_group(memory_scope scope) {
  return scope == memory_scope_device || scope == memory_scope_all_svm_devices;
}

INTERNAL void fence(memory_order order, memory_scope scope) {
  if (order == memory_order_relaxed) return;
#ifdef GPUSHIM_PTX
  if (leaves_work_group(scope)) __nvvm_membar_gl();
  else __nvvm_membar_cta();
#else
  // One thread runs a whole work-group, so within one only the compiler can reorder.
  if (leaves_work_group(scope)) __atomic_thread_fence(order);
  else __atomic_signal_fence(order);
#endif
}

INTERNAL void release(memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_acquire) fence(memory_order_release, scope);
}
INTERNAL void acquire(memory_order order, memory_scope scope) {
  if (order != memory_order_relaxed && order != memory_order_release) fence(memory_order_acquire, scope);
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  fence(order, flags == CLK_LOCAL_MEM_FENCE ? memory_scope_work_group : scope);
}

// On a CPU a __sync built-in is sequentially consistent by itself.
#ifdef GPUSHIM_PTX
#define ORDERED(T, operation) \
  release(order, scope);      \
  T result = operation;       \
  acquire(order, scope);
#else
#define ORDERED(T, operation) T result = operation;
#endif

// ---- The operations, on integers ----

#define LOAD_AND_STORE(T)                                                                         \
  INTERNAL T load(volatile T* p, memory_order order, memory_scope scope) {                        \
    T value = *p;                                                                                 \
    acquire(order, scope);                                                                        \
    return value;                                                                                 \
  }                                                                                               \
  INTERNAL void store(volatile T* p, T value, memory_order order, memory_scope scope) {           \
    release(order, scope);                                                                        \
    *p = value;                                                                                   \
    if (order == memory_order_seq_cst) fence(order, scope); /* so that no later load passes it */ \
  }
LOAD_AND_STORE(uint)
LOAD_AND_STORE(ulong)

// For NVPTX, older clangs turn the __atomic built-ins into library calls. Newer ones put the widest fence before each
// __sync built-in.
#if defined(GPUSHIM_PTX) && __clang_major__ >= 20

#define FETCH_AND(name, p, value) __atomic_fetch_##name(p, value, __ATOMIC_RELAXED)
#define SWAP(p, value) __atomic_exchange_n(p, value, __ATOMIC_RELAXED)
#define COMPARE_AND_SWAP(p, old, value)                                                      \
  ({                                                                                         \
    __auto_type seen = old;                                                                  \
    __atomic_compare_exchange_n(p, &seen, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    seen;                                                                                    \
  })

#else

#define FETCH_AND(name, p, value) fetch_and_##name(p, value)
#define fetch_and_add __sync_fetch_and_add
#define fetch_and_sub __sync_fetch_and_sub
#define fetch_and_or __sync_fetch_and_or
#define fetch_and_xor __sync_fetch_and_xor
#define fetch_and_and __sync_fetch_and_and
#define SWAP __sync_swap
#define COMPARE_AND_SWAP __sync_val_compare_and_swap

// There is no __sync built-in for a 64-bit min or max. `sign` is PTX's s or u.
#ifdef GPUSHIM_PTX
#define WIDE_MIN_MAX(name, sign, T)                                                                          \
  INTERNAL T fetch_and_##name(volatile T* p, T value) {                                                      \
    T old;                                                                                                   \
    __asm__ volatile("atom." #name "." sign "64 %0, [%1], %2;" : "=l"(old) : "l"(p), "l"(value) : "memory"); \
    return old;                                                                                              \
  }
#else
#define WIDE_MIN_MAX(name, sign, T)                                                           \
  INTERNAL T fetch_and_##name(volatile T* p, T value) {                                       \
    T old = *p, seen;                                                                         \
    while ((seen = __sync_val_compare_and_swap(p, old, name(old, value))) != old) old = seen; \
    return old;                                                                               \
  }
#endif
#define MIN_MAX(name)                                                                                         \
  INTERNAL int fetch_and_##name(volatile int* p, int value) { return __sync_fetch_and_##name(p, value); }     \
  INTERNAL uint fetch_and_##name(volatile uint* p, uint value) { return __sync_fetch_and_u##name(p, value); } \
  WIDE_MIN_MAX(name, "s", long) WIDE_MIN_MAX(name, "u", ulong)
MIN_MAX(min)
MIN_MAX(max)

#endif

// ---- The overloads. Bits is the unsigned integer type that has the size of T. ----

// The shorter forms have the scope of the device, and the shortest is sequentially consistent.
#define UNWRAP(...) __VA_ARGS__
#define SHORT_FORMS(Result, name, parameters, arguments)                  \
  BUILTIN Result name##_explicit(UNWRAP parameters, memory_order order) { \
    return name##_explicit(UNWRAP arguments, order, memory_scope_device); \
  }                                                                       \
  BUILTIN Result name(UNWRAP parameters) { return name##_explicit(UNWRAP arguments, memory_order_seq_cst); }

// A strong exchange serves as the weak one too. The order on failure is never the stronger of the two.
#define COMPARE_EXCHANGE(name, space, T, Bits, expected_space)                                      \
  BUILTIN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T desired, \
                               memory_order order, memory_order failure, memory_scope scope) {      \
    Bits old = as_##Bits(*expected);                                                                \
    ORDERED(Bits, COMPARE_AND_SWAP((volatile Bits*)p, old, as_##Bits(desired)))                     \
    if (result != old) *expected = as_##T(result);                                                  \
    return result == old;                                                                           \
  }                                                                                                 \
  BUILTIN bool name##_explicit(volatile space atomic_##T* p, expected_space T* expected, T desired, \
                               memory_order order, memory_order failure) {                          \
    return name##_explicit(p, expected, desired, order, failure, memory_scope_device);              \
  }                                                                                                 \
  BUILTIN bool name(volatile space atomic_##T* p, expected_space T* expected, T desired) {          \
    return name##_explicit(p, expected, desired, memory_order_seq_cst, memory_order_seq_cst);       \
  }
#define COMPARE_EXCHANGES(space, T, Bits, expected_space)                          \
  COMPARE_EXCHANGE(atomic_compare_exchange_strong, space, T, Bits, expected_space) \
  COMPARE_EXCHANGE(atomic_compare_exchange_weak, space, T, Bits, expected_space)

#define ACCESSES(space, T, Bits)                                                                                      \
  BUILTIN void atomic_init(volatile space atomic_##T* p, T value) { *(volatile T*)p = value; }                        \
  BUILTIN T atomic_load_explicit(volatile space atomic_##T* p, memory_order order, memory_scope scope) {              \
    return as_##T(load((volatile Bits*)p, order, scope));                                                             \
  }                                                                                                                   \
  BUILTIN void atomic_store_explicit(volatile space atomic_##T* p, T value, memory_order order, memory_scope scope) { \
    store((volatile Bits*)p, as_##Bits(value), order, scope);                                                         \
  }                                                                                                                   \
  BUILTIN T atomic_exchange_explicit(volatile space atomic_##T* p, T value, memory_order order, memory_scope scope) { \
    ORDERED(Bits, SWAP((volatile Bits*)p, as_##Bits(value)))                                                          \
    return as_##T(result);                                                                                            \
  }                                                                                                                   \
  SHORT_FORMS(T, atomic_load, (volatile space atomic_##T * p), (p))                                                   \
  SHORT_FORMS(void, atomic_store, (volatile space atomic_##T * p, T value), (p, value))                               \
  SHORT_FORMS(T, atomic_exchange, (volatile space atomic_##T * p, T value), (p, value))                               \
  COMPARE_EXCHANGES(space, T, Bits, generic)                                                                          \
  COMPARE_EXCHANGES(space, T, Bits, global) COMPARE_EXCHANGES(space, T, Bits, local)

#define FETCH(name, space, T, Operand)                                                                      \
  BUILTIN T atomic_fetch_##name##_explicit(volatile space atomic_##T* p, Operand value, memory_order order, \
                                           memory_scope scope) {                                            \
    ORDERED(T, FETCH_AND(name, (volatile T*)p, (T)value))                                                   \
    return result;                                                                                          \
  }                                                                                                         \
  SHORT_FORMS(T, atomic_fetch_##name, (volatile space atomic_##T * p, Operand value), (p, value))
#define FETCHES(...)                                                                             \
  FETCH(add, __VA_ARGS__) FETCH(sub, __VA_ARGS__) FETCH(or, __VA_ARGS__) FETCH(xor, __VA_ARGS__) \
  FETCH(and, __VA_ARGS__) FETCH(min, __VA_ARGS__) FETCH(max, __VA_ARGS__)
#define INTEGER_ATOMICS(space, T, Bits) ACCESSES(space, T, Bits) FETCHES(space, T, T)

// An atomic_flag is an atomic_int.
#define FLAGS(space)                                                                                               \
  BUILTIN bool atomic_flag_test_and_set_explicit(volatile space atomic_flag* p, memory_order order,                \
                                                 memory_scope scope) {                                             \
    return atomic_exchange_explicit(p, 1, order, scope) != 0;                                                      \
  }                                                                                                                \
  BUILTIN void atomic_flag_clear_explicit(volatile space atomic_flag* p, memory_order order, memory_scope scope) { \
    atomic_store_explicit(p, 0, order, scope);                                                                     \
  }                                                                                                                \
  SHORT_FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag * p), (p))                               \
  SHORT_FORMS(void, atomic_flag_clear, (volatile space atomic_flag * p), (p))

// The overloads with both a ulong and a long are those for atomic_uintptr_t and atomic_intptr_t.
#define ATOMICS(space)                                                                                     \
  INTEGER_ATOMICS(space, int, uint) INTEGER_ATOMICS(space, uint, uint) INTEGER_ATOMICS(space, long, ulong) \
  INTEGER_ATOMICS(space, ulong, ulong) FETCHES(space, ulong, long) FETCHES(space, long, ulong)             \
  ACCESSES(space, float, uint) ACCESSES(space, double, ulong) FLAGS(space)

// OpenCL C 3.0 has overloads for the named address spaces too.
ATOMICS(generic)
ATOMICS(global)
ATOMICS(local)
