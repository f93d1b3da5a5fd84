// What PTX has no counterpart of.

// Stores each item's global ids at its place in the range.
kernel void ids(global uint2* found) {
  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  found[y * get_global_size(0) + x] = (uint2)((uint)get_global_id(0), (uint)get_global_id(1));
}

// For one group. Each local array holds one element an item.
kernel void two_scratches(local char* small, global long* values, local long* wide) {
  size_t me = get_local_id(0), mirror = get_local_size(0) - 1 - me;
  small[me] = me;
  wide[me] = values[me];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[me] = wide[mirror] + small[mirror];
}

kernel void from_constant(constant int* table, global int* values) {
  values[get_global_id(0)] = table[get_global_id(0)];
}

typedef struct { float4 position, speed; } Body;
struct Pair { long first, second; };
kernel void from_structs(global Body* body, global struct Pair* pair) { body->position += body->speed * (float)pair->first; }

kernel void await(volatile global int* opened) {
  while (*opened == 0) continue;
}

kernel void address_in(global int* values, global ulong* result) { *result = (ulong)(values + 7); }
