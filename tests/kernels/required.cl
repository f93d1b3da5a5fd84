// Stores the local size, which can only be 4 by 2. required.ptx does the same.
__attribute__((reqd_work_group_size(4, 2, 1))) kernel void required(global uint* sizes) {
  if (get_global_id(0) != 0 || get_global_id(1) != 0) return;
  sizes[0] = get_local_size(0);
  sizes[1] = get_local_size(1);
}
