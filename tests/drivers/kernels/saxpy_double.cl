// Takes and gives floats, and needs fp64 in between.
kernel void saxpy(float a, global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] = (float)((double)a * x[i] + y[i]);
}
