// Kilometres from each place to one, along a great circle. Places are in degrees.
kernel void haversine(global const float* latitudes, global const float* longitudes, global float* distances,
                      float latitude, float longitude) {
  size_t i = get_global_id(0);
  float north = sin(radians(latitudes[i] - latitude) / 2), east = sin(radians(longitudes[i] - longitude) / 2);
  float h = north * north + cos(radians(latitudes[i])) * cos(radians(latitude)) * east * east;
  distances[i] = 2 * 6371.0f * atan2(sqrt(h), sqrt(1 - h));
}
