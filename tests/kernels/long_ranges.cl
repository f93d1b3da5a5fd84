// Kernels for ranges with more groups along y or z than a CUDA grid has. Each item adds to its own element.

size_t place(void) {
  size_t index = 0;
  for (int axis = 2; axis >= 0; --axis) {
    index = index * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
  }
  return index;
}

// It does not use its groups, so the last of them may reach beyond the range.
kernel void visit(global uint* visits, uint term) { visits[place()] += term; }

// Each item stores its ids along one axis, and the count of groups and dimensions.
kernel void locate(global uint4* found, uint axis) {
  found[place()] += (uint4)((uint)get_global_id(axis), (uint)get_group_id(axis), (uint)get_num_groups(axis), get_work_dim());
}
