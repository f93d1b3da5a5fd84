// The kernels that most conformance cases use. portable.cu has the same ones, with the same parameters.

kernel void saxpy(float factor, global const float* source, global float* target) {
  size_t i = get_global_id(0);
  target[i] += factor * source[i];
}

// Two of these give another result in the other order.
kernel void advance(global uint* state, uint term) {
  size_t i = get_global_id(0);
  state[i] = state[i] * 31 + term;
}

kernel void add_to_bytes(global uchar* bytes, uchar amount) { bytes[get_global_id(0)] += amount; }

// Counts the visits to each item, and stores the global size and then the local size.
kernel void census(global uint* visits, global uint* sizes) {
  size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  atomic_inc(&visits[i]);
  if (i != 0) return;
  for (uint axis = 0; axis < 3; ++axis) {
    sizes[axis] = get_global_size(axis);
    sizes[3 + axis] = get_local_size(axis);
  }
}

// The last item of every 2^28 stores its index.
kernel void milestones(global ulong* marks) {
  ulong i = get_global_id(0);
  if ((i & 0xfffffff) == 0xfffffff) marks[i >> 28] = i;
}

// For groups of 8.
kernel void reverse_groups(global int* values) {
  local int tile[8];
  tile[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = tile[7 - get_local_id(0)];
}

// For one item. Where the two overlap, it reads what it has written.
kernel void carry(global const uchar* source, global uchar* target, uint count) {
  for (uint i = 0; i < count; ++i) target[i] = source[i] + 1;
}

// For one item. It adds to the total, so that a total which does not start at zero shows.
kernel void sum(global const int* values, int count, global long* total) {
  for (int i = 0; i < count; ++i) *total += values[i];
}

kernel void is_null(global const int* pointer, global int* answer) { *answer = pointer == 0; }

// Stores how far each pointer is past a multiple of 16.
kernel void low_bits(global const char* first, global char* second) {
  second[0] = (size_t)first % 16;
  second[1] = (size_t)second % 16;
}

kernel void poke(global uchar* bytes, ulong index, uchar value) { bytes[index] = value; }
