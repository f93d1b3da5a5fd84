// vstore_half with directed rounding, which libclc gets wrong below the normal range of a half.

// may_alias, because the same memory is also accessed as half.
typedef ushort __attribute__((may_alias)) any_ushort;

// This rounds to the nearest half, and moves to its neighbour if that is on the wrong side of x.
#define HALF_ROUNDINGS(T)                                         \
  INTERNAL ushort half_beside(T x, bool upwards) {                \
    any_ushort bits;                                              \
    vstore_half_rte(x, 0, (half*)&bits);                          \
    T near = vload_half(0, (half*)&bits);                         \
    bool is_on_wrong_side = upwards ? near < x : near > x;        \
    bool away_from_zero = upwards == (x > 0);                     \
    if (is_on_wrong_side) bits += away_from_zero ? 1 : -1;        \
    return bits;                                                  \
  }                                                               \
  INTERNAL ushort half_rtp(T x) { return half_beside(x, true); }  \
  INTERNAL ushort half_rtn(T x) { return half_beside(x, false); } \
  INTERNAL ushort half_rtz(T x) { return half_beside(x, x < 0); }
HALF_ROUNDINGS(float)
HALF_ROUNDINGS(double)

#define STORE_HALVES(mode, space, T, n)                                         \
  BUILTIN void vstore_half##n##_##mode(T##n x, size_t offset, space half* p) {  \
    EACH_LANE(n) if (i < n) vstore_half_##mode(LANE(T, x), offset * n + i, p);  \
  }                                                                             \
  BUILTIN void vstorea_half##n##_##mode(T##n x, size_t offset, space half* p) { \
    vstore_half##n##_##mode(x, 0, p + offset * vec_step(x));                    \
  }
#define HALF_STORES(mode, space, T)                                    \
  BUILTIN void vstore_half_##mode(T x, size_t offset, space half* p) { \
    ((space any_ushort*)p)[offset] = half_##mode(x);                   \
  }                                                                    \
  EACH_VECTOR(STORE_HALVES, mode, space, T)
#define HALF_STORES_IN(space) \
  EACH_REAL(HALF_STORES, rtp, space) EACH_REAL(HALF_STORES, rtn, space) EACH_REAL(HALF_STORES, rtz, space)
HALF_STORES_IN(global)
HALF_STORES_IN(local)
HALF_STORES_IN(private)
