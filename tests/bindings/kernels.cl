typedef struct { int count; float scale; } Pair;

kernel void numbers(char small, uint medium, ulong large, float real, global double* out) {
  out[0] = small, out[1] = medium, out[2] = large, out[3] = real;
}

kernel void pair(Pair given, global float* out, global float* maybe) { out[0] = given.count * given.scale + (maybe == 0); }

kernel void places(global int* out, local int* shared) {
  shared[get_local_id(0)] = get_global_id(0) + 100 * get_global_id(1);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(1) * get_global_size(0) + get_global_id(0) - get_global_offset(0)] = shared[get_local_id(0)];
}

kernel void add(global float* x, float amount) { x[get_global_id(0)] += amount; }

kernel void spin(global uint* state, ulong turns) {
  uint value = *state;
  for (ulong turn = 0; turn < turns; ++turn) value = (value ^ value >> 7) * 1664525 + 1;
  *state = value;
}

kernel void divide(global int* x, int divisor) { *x /= divisor; }

kernel void carry(global const float* from, global float* to) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }

kernel void above(global const float* x, global int* count, float limit) { if (x[get_global_id(0)] > limit) atomic_inc(count); }

kernel void choose(global int* a, global int* b, int which, global ulong* chosen) {
  *chosen = which == 0 ? 0 : which == 1 ? (ulong)a : (ulong)(b + which - 2);
}

kernel void first(global float* found, global const float* x) { *found = *x; }

kernel void stretch(global float3* points) { points[get_global_id(0)] *= 2; }
