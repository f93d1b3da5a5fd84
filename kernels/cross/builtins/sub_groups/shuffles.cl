// The functions that read another work-item's value: broadcasts and shuffles, with Intel's forms of them.

// As in CUDA, an index wraps around, and a shift beyond either end gives the work-item its own value.
#define SCALAR_SHUFFLES(unused, T)                                               \
  INTERNAL T value_at(T x, uint index) {                                         \
    return take(meet(x), x, first_lane() + index % get_max_sub_group_size());    \
  }                                                                              \
  BUILTIN T sub_group_shuffle(T x, uint index) { return value_at(x, index); }    \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) {                              \
    return value_at(x, get_sub_group_local_id() ^ mask);                         \
  }                                                                              \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) {                              \
    const uint id = get_sub_group_local_id();                                    \
    return value_at(x, delta <= id ? id - delta : id);                           \
  }                                                                              \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) {                            \
    const uint id = get_sub_group_local_id();                                    \
    return value_at(x, delta < get_max_sub_group_size() - id ? id + delta : id); \
  }                                                                              \
  BUILTIN T sub_group_broadcast_first(T x) {                                     \
    const uint members = meet(x);                                                \
    return take(members, x, first_lane() + __builtin_ctz(own_part(members)));    \
  }
EACH_SCALAR(SCALAR_SHUFFLES, )

#define VALUE_BY_HALVES(T) \
  INTERNAL T value_at(T x, uint index) { return (T)(value_at(x.lo, index), value_at(x.hi, index)); }
#define VECTOR_VALUES(unused, T)                                                           \
  VALUE_BY_HALVES(T##2) VALUE_BY_HALVES(T##4) VALUE_BY_HALVES(T##8) VALUE_BY_HALVES(T##16) \
  INTERNAL T##3 value_at(T##3 x, uint index) { return (T##3)(value_at(x.xy, index), value_at(x.z, index)); }
EACH_SCALAR(VECTOR_VALUES, )

#define BROADCAST(name, T, n) \
  BUILTIN T##n name(T##n x, uint index) { return value_at(x, index); }
EACH_SCALAR(EACH_WIDTH, BROADCAST, sub_group_broadcast)
EACH_SCALAR(EACH_WIDTH, BROADCAST, sub_group_non_uniform_broadcast)

// Intel's shifts take a second value, which continues the first beyond the end of the sub-group.
#define INTEL_SHUFFLES(T, n)                                                                  \
  BROADCAST(intel_sub_group_shuffle, T, n)                                                    \
  BUILTIN T##n intel_sub_group_shuffle_xor(T##n x, uint mask) {                               \
    return value_at(x, get_sub_group_local_id() ^ mask);                                      \
  }                                                                                           \
  BUILTIN T##n intel_sub_group_shuffle_down(T##n current, T##n next, uint delta) {            \
    const uint index = get_sub_group_local_id() + delta;                                      \
    const T##n within = value_at(current, index), beyond = value_at(next, index);             \
    return index < get_max_sub_group_size() ? within : beyond;                                \
  }                                                                                           \
  BUILTIN T##n intel_sub_group_shuffle_up(T##n previous, T##n current, uint delta) {          \
    return intel_sub_group_shuffle_down(previous, current, get_max_sub_group_size() - delta); \
  }
EACH_WIDTH(INTEL_SHUFFLES, float) EACH_WIDTH(INTEL_SHUFFLES, int) EACH_WIDTH(INTEL_SHUFFLES, uint)
INTEL_SHUFFLES(long, ) INTEL_SHUFFLES(ulong, ) INTEL_SHUFFLES(double, ) IF_HALF(INTEL_SHUFFLES(half, ))

// In a block, each of a work-item's words is a whole sub-group after the one before.
INTERNAL uint place_in_block(uint word) { return word * get_max_sub_group_size() + get_sub_group_local_id(); }
#define INTEL_BLOCKS(n, count)                                                         \
  BUILTIN uint##n intel_sub_group_block_read##n(const global uint* block) {            \
    uint##n x;                                                                         \
    for (int i = 0; i < count; ++i) ((private uint*)&x)[i] = block[place_in_block(i)]; \
    return x;                                                                          \
  }                                                                                    \
  BUILTIN void intel_sub_group_block_write##n(global uint* block, uint##n x) {         \
    for (int i = 0; i < count; ++i) block[place_in_block(i)] = ((private uint*)&x)[i]; \
  }
INTEL_BLOCKS(, 1) INTEL_BLOCKS(2, 2) INTEL_BLOCKS(4, 4) INTEL_BLOCKS(8, 8)
