// Asks each kind of image for its size.
kernel void describe(read_only image1d_t line, write_only image1d_buffer_t buffer, read_only image1d_array_t lines,
                     write_only image2d_t plane, read_only image2d_array_t planes, read_only image3d_t volume,
                     global int* out) {
  *out++ = get_image_width(line);
  *out++ = get_image_width(buffer);
  *out++ = get_image_width(lines);
  *out++ = get_image_array_size(lines);
  *out++ = get_image_width(plane);
  *out++ = get_image_height(plane);
  vstore2(get_image_dim(plane), 0, out);
  vstore2(get_image_dim(planes), 1, out);
  out += 4;
  *out++ = get_image_array_size(planes);
  vstore3(get_image_dim(volume).xyz, 0, out);
  out += 3;
  *out++ = get_image_depth(volume);
  *out++ = get_image_dim(volume).w;
  *out++ = get_image_channel_order(plane);
  *out++ = get_image_channel_data_type(volume);
#ifdef __IMAGE_SUPPORT__
  *out = 1;
#endif
}
