// Stretches each key by rounds of adding, rotating and multiplying, and picks one of the buckets.
kernel void hash(global const uint* keys, global uint* chosen, uint buckets) {
  size_t i = get_global_id(0);
  uint a = keys[i], b = i;
  for (uint round = 0; round < 16; ++round) {
    a = (a + b + round) * 0x9e3779b1u;
    b = rotate(b, 13u) ^ a;
    a ^= a >> 15;
  }
  chosen[i] = (a ^ b) % buckets;
}
