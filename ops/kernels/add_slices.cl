// Finishes a split-k product: c = alpha s + beta c, where c is not read if beta is 0. Each column of `partial` holds
// the c of one slice, in column-major order, and s is their compensated sum.
//
// 2^lane_shift work-items share the slices of one element, and are its lanes. Consecutive work-items take consecutive
// elements, so that the loads are coalesced.
#define BATCH 4

KERNEL(GROUP_SIZE)(ulong rows, ulong elements, uint slices, uint lane_shift, MATRIX(number, c),
                   MATRIX(const number, partial), number alpha, number beta) {
  local Sum sums[GROUP_SIZE];
  const uint item = get_local_id(0), group_elements = GROUP_SIZE >> lane_shift, lane = item / group_elements;
  const ulong element = get_group_id(0) * group_elements + (item & (group_elements - 1));

  Sum sum = sum_of(0);
#pragma unroll 1
  for (uint first = lane; first < slices && element < elements; first += BATCH * LANES) {
    number terms[BATCH];
#pragma unroll
    for (uint i = 0; i < BATCH; ++i)
      terms[i] = first + i * LANES < slices ? AT(partial, element, first + i * LANES) : 0;
#pragma unroll
    for (uint i = 0; i < BATCH; ++i) sum = add_sums(sum, sum_of(terms[i]));
  }

  sums[item] = sum;
#pragma unroll 1
  for (uint distance = LANES / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < distance) sums[item] = add_sums(sums[item], sums[item + distance * group_elements]);
  }
  if (lane != 0 || element >= elements) return;
  global number* out = &AT(c, element % rows, element / rows);
  *out = (wrapping)alpha * (wrapping)sum_value(sums[item]) + (beta != 0 ? (wrapping)beta * (wrapping)*out : 0);
}
