// Lowers each value to the limit, and counts those that were above it.
kernel void clip(global float* values, float limit, global int* clipped) {
  size_t i = get_global_id(0);
  if (values[i] > limit) {
    values[i] = limit;
    atomic_inc(clipped);
  }
}
