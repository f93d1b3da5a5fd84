// Reads the first row, from one pixel left of the image, where the sampler decides what is found.
kernel void sample_row(read_only image2d_t picture, sampler_t sampler, global float* row) {
  int x = get_global_id(0);
  row[x] = read_imagef(picture, sampler, (int2)(x - 1, 0)).x;
}
