// The kernels of packed.c. GROUP is defined when they are packed.
kernel void scaled_squares(float scale, global float* values) {
  const float index = get_global_id(0);
  values[get_global_id(0)] = scale * index * index;
}

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void sum_groups(global const float* values, global float* sums) {
  local float partial[GROUP];
  const size_t item = get_local_id(0);
  partial[item] = values[get_global_id(0)];
  for (size_t stride = GROUP / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < stride) partial[item] += partial[item + stride];
  }
  if (item == 0) sums[get_group_id(0)] = partial[0];
}
