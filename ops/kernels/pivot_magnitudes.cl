// For each pivot, one work-group writes a row of `out`: the pivot, and the sum of the magnitudes of the products that
// were subtracted to give it. ops/linalg/pivot_check.hpp says what they are for.
KERNEL(GROUP_SIZE)(MATRIX(number, out), MATRIX(const number, lower), MATRIX(const number, upper)) {
  local number sums[GROUP_SIZE];
  const uint item = get_local_id(0), pivot = get_group_id(0);
  number sum = 0;
#pragma unroll 4
  for (uint earlier = item; earlier < pivot; earlier += GROUP_SIZE)
    sum += fabs(AT(lower, pivot, earlier) * AT(upper, earlier, pivot));
  sums[item] = sum;
#pragma unroll 1
  for (uint distance = GROUP_SIZE / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < distance) sums[item] += sums[item + distance];
  }
  if (item != 0) return;
  AT(out, pivot, 0) = AT(upper, pivot, pivot);
  AT(out, pivot, 1) = sums[0];
}
