// Kernels for OpenCL C 2.0 and 3.0.

// ---- Generic pointers ----

// 1 for global, 2 for local and 4 for private memory, and then the fence times 10.
int space_of(int* p) {
  return (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0) + 10 * get_fence(p);
}

typedef struct {
  int values[3];
} Triple;

// `order` is 0 to 6, so the compiler cannot tell which pointer is which. Each work-item writes 14 numbers.
#define SPACES(name, wait)                                                                                         \
  kernel void name(global int* out, global const int* order, local int* first, local int* second, Triple triple) { \
    local int table[64], scalar;                                                                                   \
    int own[2];                                                                                                    \
    size_t id = get_local_id(0);                                                                                   \
    out += 14 * get_global_id(0);                                                                                  \
    int* pointers[] = {out + 13, first + id, second + id, table + id, &scalar, own + 1, triple.values + 2};        \
    for (int i = 0; i < 7; ++i) {                                                                                  \
      if (order[i] != 4) *pointers[order[i]] = 100 * id + i;                                                       \
    }                                                                                                              \
    wait;                                                                                                          \
    for (int i = 0; i < 7; ++i) out[i] = space_of(pointers[order[i]]);                                             \
    out[7] = *to_local(pointers[order[1]]);                                                                        \
    out[8] = second[id];                                                                                           \
    out[9] = table[id];                                                                                            \
    out[10] = *to_private(pointers[order[5]]);                                                                     \
    out[11] = triple.values[2];                                                                                    \
    out[12] = *to_global(pointers[order[0]]);                                                                      \
  }
SPACES(spaces, )
SPACES(spaces_across_a_barrier, barrier(CLK_LOCAL_MEM_FENCE))

kernel void null_pointers(global int* out, global int* null) {
  local int only;
  local int* local_null = 0;
  int* from_local = local_null;
  int* from_global = null;
  int* generic_null = 0;
  out[0] = from_local == 0;
  out[1] = from_global == 0;
  out[2] = (local int*)generic_null == 0;
  out[3] = to_local((int*)&only) == &only;
  out[4] = space_of(&only);
}

kernel void reinterpret(global uint* out, int index) {
  uint2 pair = vload2(0, out);
  uint* lanes = (uint*)&pair;
  private ushort* halves = (private ushort*)lanes;
  uchar* bytes = (uchar*)out;
  out[2] = lanes[index];
  out[3] = halves[index];
  out[4] = ((global ushort*)bytes)[2 + index];
}

void use_built_ins(float* p, int* exponents) {
  float4 x = vload4(0, p);
  p[4] = frexp(x.x, exponents);
  p[5] = fract(x.y, p + 6);
  p[7] = modf(x.z, p + 8);
  p[9] = remquo(x.w, 2.0f, exponents + 1);
  p[10] = sincos(0.0f * x.x, p + 11);
  vstore_half(x.y, 0, (half*)(p + 12));
  p[12] = vload_half(0, (half*)(p + 12));
  p[13] = lgamma_r(x.x / 12, exponents + 2);
  vstore2(x.wx, 7, p);
}

// Each of the three rows starts with the same four numbers.
kernel void built_ins(global float* rows, global int* exponents, int count) {
  local float shared[16];
  float own[16];
  float* pointers[] = {rows, shared, own};
  for (int row = count - 1; row >= 0; --row) {
    for (int i = 0; i < 4; ++i) pointers[row][i] = rows[16 * row + i];
    use_built_ins(pointers[row], exponents + 3 * row);
    for (int i = 0; i < 16; ++i) rows[16 * row + i] = pointers[row][i];
  }
}

// ---- Atomics ----

// Every work-item applies each operation to a number of its own, with its value.
#define APPLY(numbers, T, value, scope)                                       \
  atomic_fetch_add(numbers, value);                                           \
  atomic_fetch_sub_explicit(numbers + 1, value, memory_order_relaxed);        \
  atomic_fetch_or_explicit(numbers + 2, value, memory_order_acquire, scope);  \
  atomic_fetch_and_explicit(numbers + 3, value, memory_order_release, scope); \
  atomic_fetch_xor_explicit(numbers + 4, value, memory_order_acq_rel, scope); \
  atomic_fetch_min(numbers + 5, value);                                       \
  atomic_fetch_max(numbers + 6, value);                                       \
  atomic_fetch_add(numbers + 7, atomic_exchange(numbers + 8, value));         \
  T seen = atomic_load_explicit(numbers + 9, memory_order_relaxed, scope);    \
  while (!atomic_compare_exchange_weak(numbers + 9, &seen, seen ^ value)) {}
#define FETCHES(T)                                                             \
  kernel void global_##T(global atomic_##T* numbers, global const T* values) { \
    APPLY(numbers, T, values[get_global_id(0)], memory_scope_device)           \
  }                                                                            \
  kernel void local_##T(global atomic_##T* numbers, global const T* values) {  \
    local atomic_##T shared[10];                                               \
    size_t id = get_local_id(0);                                               \
    if (id < 10) atomic_init(shared + id, atomic_load(numbers + id));          \
    work_group_barrier(CLK_LOCAL_MEM_FENCE);                                   \
    APPLY(shared, T, values[id], memory_scope_work_group)                      \
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);          \
    if (id < 10) atomic_store(numbers + id, atomic_load(shared + id));         \
  }
FETCHES(int)
FETCHES(uint)
FETCHES(long)
FETCHES(ulong)

#define ADD_REAL(T, p, x) \
  for (T seen = atomic_load(p); !atomic_compare_exchange_strong(p, &seen, seen + x);) {}
kernel void add_reals(global atomic_float* floats, global atomic_double* doubles) {
  ADD_REAL(float, floats, 0.5f)
  ADD_REAL(double, doubles, 0.25)
  if (get_global_id(0) != 0) return;
  atomic_store(floats + 1, atomic_exchange(floats + 2, 1.5f));
  atomic_store(doubles + 1, atomic_exchange(doubles + 2, 2.5));
}

// The counts are plain numbers, so only the lock's order keeps an increment from being lost.
kernel void count_under_lock(global atomic_flag* lock, global int* counts, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    while (atomic_flag_test_and_set_explicit(lock, memory_order_acquire, memory_scope_device)) {}
    ++counts[0];
    counts[64] += 2;
    atomic_flag_clear_explicit(lock, memory_order_release, memory_scope_device);
  }
}

// Each work-group publishes a plain number, and the last to finish adds them up.
kernel void last_group_sums(global int* parts, global atomic_int* finished, global int* sum) {
  parts[get_group_id(0)] = get_group_id(0) + 1;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
  if (atomic_fetch_add_explicit(finished, 1, memory_order_relaxed) != get_num_groups(0) - 1) return;
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
  for (size_t group = 0; group < get_num_groups(0); ++group) *sum += parts[group];
}

// ---- The other additions ----

kernel void linear_ids(global int* out) {
  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  size_t z = get_global_id(2) - get_global_offset(2);
  out += 3 * ((z * get_global_size(1) + y) * get_global_size(0) + x);
  out[0] = get_global_linear_id();
  out[1] = get_local_linear_id();
  out[2] = get_enqueued_local_size(0) + 10 * get_enqueued_local_size(2) + 100 * get_enqueued_local_size(3);
}

kernel void trailing_zeros(global const long* values, global int4* out) {
  long x = values[get_global_id(0)];
  out[get_global_id(0)] = (int4)(ctz((char)x), ctz((ushort3)((ushort)x)).z, ctz((int)x), ctz((long2)x).y);
}

const int kSquares[] = {0, 1, 4, 9};
kernel void read_constant_variable(global int* out) { *out = kSquares[*out]; }
