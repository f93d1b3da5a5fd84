// The pull of all bodies on each. A body is its position, and its mass in w.
kernel void nbody(global const float4* bodies, global float4* pulls, int count) {
  int i = get_global_id(0);
  float3 here = bodies[i].xyz, pull = 0;
  for (int j = 0; j < count; ++j) {
    float4 other = bodies[j];
    float3 offset = other.xyz - here;
    float inverse = rsqrt(dot(offset, offset) + 0.01f);
    pull += offset * (other.w * inverse * inverse * inverse);
  }
  pulls[i] = (float4)(pull, 0);
}
