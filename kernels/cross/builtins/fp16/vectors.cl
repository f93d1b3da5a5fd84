// The functions that only move halves: vload, vstore, shuffle and the async copies.

// The pointer need only be aligned as a half is. Clang 14 also declares the forms for one half.
#define LOAD(space, n)                                           \
  BUILTIN half##n vload##n(size_t offset, const space half* p) { \
    half##n x = 0;                                               \
    EACH_ELEMENT(n) LANE(half, x) = p[offset * COUNT(n) + i];    \
    return x;                                                    \
  }
#define LOAD_AND_STORE(space, n)                                    \
  LOAD(space, n)                                                    \
  BUILTIN void vstore##n(half##n x, size_t offset, space half* p) { \
    EACH_ELEMENT(n) p[offset * COUNT(n) + i] = LANE(half, x);       \
  }
EACH_WIDTH(LOAD, constant)
EACH_WIDTH(LOAD_AND_STORE, global)
EACH_WIDTH(LOAD_AND_STORE, local)
EACH_WIDTH(LOAD_AND_STORE, private)

#define SHUFFLE(from, n)                                                                                          \
  BUILTIN half##n shuffle(half##from x, ushort##n mask) { return as_half##n(shuffle(as_ushort##from(x), mask)); } \
  BUILTIN half##n shuffle2(half##from x, half##from y, ushort##n mask) {                                          \
    return as_half##n(shuffle2(as_ushort##from(x), as_ushort##from(y), mask));                                    \
  }
#define SHUFFLES_FROM(from) SHUFFLE(from, 2) SHUFFLE(from, 4) SHUFFLE(from, 8) SHUFFLE(from, 16)
SHUFFLES_FROM(2)
SHUFFLES_FROM(4)
SHUFFLES_FROM(8)
SHUFFLES_FROM(16)

#define ASYNC_COPY(to_space, from_space, T, Bits)                                                                      \
  BUILTIN event_t async_work_group_strided_copy(to_space T* to, const from_space T* from, size_t count, size_t stride, \
                                                event_t event) {                                                       \
    return async_work_group_strided_copy((to_space Bits*)to, (const from_space Bits*)from, count, stride, event);      \
  }                                                                                                                    \
  BUILTIN event_t async_work_group_copy(to_space T* to, const from_space T* from, size_t count, event_t event) {       \
    return async_work_group_strided_copy(to, from, count, 1, event);                                                   \
  }
#define ASYNC_COPIES(T, n)                   \
  ASYNC_COPY(local, global, T##n, ushort##n) \
  ASYNC_COPY(global, local, T##n, ushort##n) \
  BUILTIN void prefetch(const global T##n* p, size_t count) {}
EACH_WIDTH(ASYNC_COPIES, half)
