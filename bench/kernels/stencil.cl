// One step of heat flow on a grid, whose edges are insulated.
kernel void stencil(global const float* in, global float* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float centre = in[y * width + x];
  float west = in[y * width + max(x - 1, 0)], east = in[y * width + min(x + 1, width - 1)];
  float north = in[max(y - 1, 0) * width + x], south = in[min(y + 1, height - 1) * width + x];
  out[y * width + x] = centre + 0.2f * (west + east + north + south - 4 * centre);
}
