// The small functions that OpenCL C 2.0 adds.

// The work-groups of a launch all have one size.
BUILTIN size_t get_enqueued_local_size(uint axis) { return get_local_size(axis); }

BUILTIN size_t get_global_linear_id(void) {
  size_t x = get_global_id(0) - get_global_offset(0);
  size_t y = get_global_id(1) - get_global_offset(1);
  size_t z = get_global_id(2) - get_global_offset(2);
  return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

// The barrier orders memory within the work-group. A wider scope takes a fence on each side.
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  bool is_wider = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
  if (is_wider) atomic_work_item_fence(flags, memory_order_release, scope);
  barrier(flags);
  if (is_wider) atomic_work_item_fence(flags, memory_order_acquire, scope);
}

// ~x & (x - 1) has a one for each trailing zero of x. The unsigned type U lets the subtraction wrap.
#define CTZ(T, U, n)                    \
  BUILTIN T##n ctz(T##n x) {            \
    U##n bits = as_##U##n(x);           \
    U##n zeros = ~bits & (bits - (U)1); \
    return as_##T##n(popcount(zeros));  \
  }
#define CTZ_WITH_BOTH_SIGNS(T) EACH_WIDTH(CTZ, T, u##T) EACH_WIDTH(CTZ, u##T, u##T)
CTZ_WITH_BOTH_SIGNS(char)
CTZ_WITH_BOTH_SIGNS(short)
CTZ_WITH_BOTH_SIGNS(int)
CTZ_WITH_BOTH_SIGNS(long)
