// Kernels whose results could show that work-items run as the lanes of a vector.
#define ID ((int)get_global_id(0))

// ---- Waiting for other work-items ----

kernel void spin_lock(global int* lock, volatile global int* count) {
  while (atomic_cmpxchg(lock, 0, 1) != 0) continue;
  *count += 1;
  atomic_xchg(lock, 0);
}

// Its compare-and-exchange takes a value that was just read, as one that adds a float does.
kernel void semaphore(volatile global int* free_places, volatile global int* count) {
  int seen;
  do seen = *free_places;
  while (seen == 0 || atomic_cmpxchg(free_places, seen, seen - 1) != seen);
  *count += 1;
  atomic_inc(free_places);
}

// So does this one, but from another address.
kernel void ticket_lock(global int* turn, global const int* tickets) {
  int ticket;
  do ticket = tickets[ID];
  while (atomic_cmpxchg(turn, ticket, -1) != ticket);
  atomic_xchg(turn, ticket + 1);
}

kernel void wait_with_fence(global int* turn) {
  while (*turn != ID) mem_fence(CLK_GLOBAL_MEM_FENCE);
  *turn = ID + 1;
}

typedef struct {
  int turn, counts[7];
} Queue;

kernel void wait_with_copy(volatile global Queue* queue) {
  Queue seen;
  do seen = *queue;
  while (seen.turn != ID);
  queue->counts[ID % 7] = seen.counts[ID % 7] + 1;
  queue->turn = ID + 1;
}

kernel void add_floats(volatile global uint* bits) {
  uint seen;
  do seen = *bits;
  while (atomic_cmpxchg(bits, seen, as_uint(as_float(seen) + ID)) != seen);
}

// ---- Barriers that only some work-items reach ----

// Work-item N leaves in round N % 4. What it writes then must be there after that round's barrier.
kernel void leave_a_note(global int* out, int rounds) {
  local int notes[64];
  int me = get_local_id(0), sum = 0;
  notes[me] = 0;
  for (int round = 0; round < rounds; ++round) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % 4 == round) {
      notes[me] = 100 + me;
      return;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += notes[me / 4 * 4 + round];
    out[ID] = sum;
  }
}

// ---- Indices ----

kernel void signed_index(global int* out, uint start, long lowest) {
  int index = start + (uint)ID;
  if (index < 0) out[index - lowest] = ID;
}

kernel void byte_index(global int* out, int start) { out[(uchar)(start + ID)] = ID + 1; }

kernel void rows_and_columns(global int* out, global const int* row_values, int width) {
  int row = ID / width, column = ID % width;
  out[row * width + width - 1 - column] = row_values[row] + column;
}

kernel void shared_divisor(global int* out, global const int* table, uint dividend, uint divisor) {
  if (out[ID] != 0) out[ID] = table[dividend % divisor];
}

kernel void quotients(global int* values, global int* remainders, int divisor) {
  remainders[ID] = values[ID] % divisor;
  values[ID] /= divisor;
}

// ---- Memory of a work-item or a work-group ----

typedef struct {
  int first, others[3];
} Record;

kernel void record_across_barrier(global int* out, global const Record* records) {
  Record record = records[ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = record.others[out[ID] % 3];
}

kernel void local_atomics(global int* out) {
  local int results[7];
  int me = get_local_id(0);
  if (me < 7) results[me] = me == 4 ? -1 : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&results[0], me);
  atomic_min(&results[1], 5 - me);
  atomic_max((local uint*)&results[2], (uint)(5 - me));
  atomic_xor(&results[3], me * me);
  atomic_and(&results[4], ~(1 << me % 20));
  atomic_max(&results[5], atomic_inc(&results[6]));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me < 7) out[me] = results[me];
}

kernel void volatile_pointer(global int* out) {
  global int* volatile mine = out + ID;
  *mine = ID;
}

// LLVM 14 makes the comparison a constant expression.
kernel void compare_addresses(global int* out) {
  local int first[4], second[4];
  out[ID] = (size_t)first < (size_t)second ? ID : -ID;
}

// ---- Elements that share a word ----

kernel void alpha_out_of_range(global uchar4* pixels) {
  float4 pixel = convert_float4(pixels[ID]);
  pixel.w = 128;
  pixels[ID] = convert_uchar4(2 * pixel);
}

// ---- The cost model ----

kernel void own_loop(global float* out, int count) {
  float x = out[ID];
  for (int step = 0; step < count && x < 1000; ++step) x = x * x + 1;
  out[ID] = x;
}

kernel void own_row(global float* out, int count) {
  for (int column = 0; column < count; ++column) out[ID * count + column] *= 3;
}

kernel void sum_of_own_row(global float* sums, global const float* rows, int count) {
  int row = get_global_id(1) * get_global_size(0) + ID;
  float sum = 0;
  for (int column = 0; column < count; ++column) sum += sqrt(rows[row * count + column]) / (column + 1);
  sums[row] = sum + get_local_id(0);
}
