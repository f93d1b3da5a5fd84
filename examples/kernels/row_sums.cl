// Sums each row of a matrix, with one work-group for each row. row_sums.cu is its twin for CUDA.
// `partial` has an int for each work-item.
__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void row_sums(global const int* matrix, uint columns, global int* sums, local int* partial) {
  const size_t item = get_local_id(0), row = get_group_id(0);
  int sum = 0;
  for (size_t column = item; column < columns; column += get_local_size(0)) sum += matrix[row * columns + column];
  partial[item] = sum;
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < stride) partial[item] += partial[item + stride];
  }
  if (item == 0) sums[row] = partial[0];
}
