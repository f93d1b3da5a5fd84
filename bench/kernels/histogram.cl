// Counts values from 0 up to 1 in equal bins.
kernel void histogram(global const float* values, global int* counts, int bins) {
  int bin = values[get_global_id(0)] * bins;
  atomic_inc(&counts[clamp(bin, 0, bins - 1)]);
}
