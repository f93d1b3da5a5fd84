// Nearly no work, so that a launch's own cost shows. The total proves that every launch ran.
kernel void count(int step, global const int* factor, global int* total) {
  if (get_global_id(0) == 0) *total += step * *factor;
}
