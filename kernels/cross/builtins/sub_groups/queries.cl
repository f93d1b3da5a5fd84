// The sizes and ids of sub-groups, and their barrier.

BUILTIN uint get_max_sub_group_size(void) { return __gpushim_sub_group_size(); }
BUILTIN uint get_sub_group_id(void) { return own_linear_id() / get_max_sub_group_size(); }
BUILTIN uint get_sub_group_local_id(void) { return own_lane() % get_max_sub_group_size(); }
BUILTIN uint get_num_sub_groups(void) { return (work_group_size() - 1) / get_max_sub_group_size() + 1; }
BUILTIN uint get_enqueued_num_sub_groups(void) { return get_num_sub_groups(); }

BUILTIN uint get_sub_group_size(void) {
  return min(get_max_sub_group_size(), work_group_size() - get_sub_group_id() * get_max_sub_group_size());
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
  const uint members = __gpushim_converge(0);
#ifdef GPUSHIM_PTX
  // LLVM would move a load of a `local` variable across its own intrinsic for this.
  __asm__ volatile("bar.warp.sync %0;" : : "r"(members) : "memory");
#endif
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  const bool orders_other_groups = scope != memory_scope_sub_group && scope != memory_scope_work_group;
#ifdef GPUSHIM_PTX
  if (orders_other_groups) __asm__ volatile("membar.gl;" : : : "memory");
#else
  if (orders_other_groups) __c11_atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
  sub_group_barrier(flags);
}
