// Reductions and scans within a sub-group.
//
// Both targets combine the values in the same order, so that they round alike. The order is a binary tree over the
// lanes. At each level, every block of lanes is joined to its neighbour, and each lane of the upper block puts the
// lower block's total in front of its prefix. A lane that takes no part counts as the operation's identity.

typedef enum { OP_add, OP_mul, OP_min, OP_max, OP_and, OP_or, OP_xor } Operation;
typedef enum { KIND_reduce, KIND_scan_inclusive, KIND_scan_exclusive } Kind;

// identity() takes the type of its result from its second argument.
#define INTEGER_OPERATIONS(T, lowest, highest)                                                        \
  INTERNAL T identity(Operation op, T like) {                                                         \
    return op == OP_min ? highest : op == OP_max ? lowest : op == OP_and ? (T)-1 : (T)(op == OP_mul); \
  }                                                                                                   \
  INTERNAL T combine(Operation op, T a, T b) {                                                        \
    switch (op) {                                                                                     \
      case OP_add: return (ulong)a + (ulong)b;                                                        \
      case OP_mul: return (ulong)a * (ulong)b;                                                        \
      case OP_min: return a < b ? a : b;                                                              \
      case OP_max: return a < b ? b : a;                                                              \
      case OP_and: return a & b;                                                                      \
      case OP_or: return a | b;                                                                       \
      default: return a ^ b;                                                                          \
    }                                                                                                 \
  }
INTEGER_OPERATIONS(char, CHAR_MIN, CHAR_MAX) INTEGER_OPERATIONS(uchar, 0, UCHAR_MAX)
INTEGER_OPERATIONS(short, SHRT_MIN, SHRT_MAX) INTEGER_OPERATIONS(ushort, 0, USHRT_MAX)
INTEGER_OPERATIONS(int, INT_MIN, INT_MAX) INTEGER_OPERATIONS(uint, 0, UINT_MAX)
INTEGER_OPERATIONS(long, LONG_MIN, LONG_MAX) INTEGER_OPERATIONS(ulong, 0, ULONG_MAX)

#define FLOATING_OPERATIONS(unused, T)                                                           \
  INTERNAL T identity(Operation op, T like) {                                                    \
    return op == OP_min ? INFINITY : op == OP_max ? -INFINITY : op == OP_mul;                    \
  }                                                                                              \
  INTERNAL T combine(Operation op, T a, T b) {                                                   \
    return op == OP_min ? fmin(a, b) : op == OP_max ? fmax(a, b) : op == OP_add ? a + b : a * b; \
  }
EACH_FLOATING(FLOATING_OPERATIONS, )

#define UNROLLED _Pragma("unroll")

// scan_warp() reduces or scans each block of `width` lanes. A block's total is the result of a reduction.
#ifdef GPUSHIM_PTX

#define SCAN_WARP(unused, T)                                                                        \
  INTERNAL T scan_members(Operation op, Kind kind, T x, uint width, uint members, T* block_total) { \
    T total = x;                                                                                    \
    T prefix = kind == KIND_scan_inclusive ? x : identity(op, x);                                   \
    UNROLLED for (uint step = 1; step < WARP_SIZE; step *= 2) {                                     \
      if (step >= width) break;                                                                     \
      /* Every member of the neighbouring block has that block's total. */                          \
      const uint neighbours = members & lowest_lanes(step) << ((own_lane() ^ step) & -step);        \
      const bool is_whole = members == WHOLE_WARP;                                                  \
      T other = take(members, total, is_whole ? own_lane() ^ step : 31 - clz(neighbours));          \
      if (!is_whole && neighbours == 0) other = identity(op, x);                                    \
      if (own_lane() & step) prefix = combine(op, other, prefix);                                   \
      total = combine(op, total, other);                                                            \
    }                                                                                               \
    *block_total = total;                                                                           \
    return kind == KIND_reduce ? total : prefix;                                                    \
  }                                                                                                 \
  /* The usual case gets code of its own, in which the mask is a constant. */                       \
  INTERNAL T scan_met(Operation op, Kind kind, T x, uint width, uint members, T* block_total) {     \
    if (members == WHOLE_WARP) return scan_members(op, kind, x, width, WHOLE_WARP, block_total);    \
    return scan_members(op, kind, x, width, members, block_total);                                  \
  }                                                                                                 \
  INTERNAL T scan_warp(Operation op, Kind kind, T x, uint width) {                                  \
    T total;                                                                                        \
    return scan_met(op, kind, x, width, meet(x), &total);                                           \
  }

#else

// One work-item does the work of the whole warp. scan_offers() leaves each lane's result in the scratch memory, where
// result_of() finds it, and returns the first block's total.
#define SCAN_WARP(unused, T)                                                                                      \
  INTERNAL T scan_offers(Operation op, Kind kind, T like, uint width, uint members, size_t first) {               \
    Exchange* shared = exchange();                                                                                \
    T *totals = (T*)shared->scratch[0], *prefixes = (T*)shared->scratch[1];                                       \
    EACH_LANE(WARP_SIZE) {                                                                                        \
      const T offer = from_bits(shared->offers[first + i], like);                                                 \
      totals[i] = members >> i & 1 ? offer : identity(op, like);                                                  \
      if (kind != KIND_reduce) prefixes[i] = kind == KIND_scan_inclusive ? totals[i] : identity(op, like);        \
    }                                                                                                             \
    UNROLLED for (uint step = 1; step < WARP_SIZE; step *= 2) {                                                   \
      if (step >= width) break;                                                                                   \
      UNROLLED for (uint upper = step; upper < WARP_SIZE; upper += 2 * step) {                                    \
        const T lower_total = totals[upper - step];                                                               \
        totals[upper - step] = combine(op, lower_total, totals[upper]);                                           \
        if (kind == KIND_reduce) continue;                                                                        \
        UNROLLED for (uint i = upper; i < upper + step; ++i) prefixes[i] = combine(op, lower_total, prefixes[i]); \
      }                                                                                                           \
    }                                                                                                             \
    return totals[0];                                                                                             \
  }                                                                                                               \
  INTERNAL T result_of(Exchange* shared, Kind kind, T like, uint width, uint lane) {                              \
    return kind == KIND_reduce ? ((T*)shared->scratch[0])[lane & -width] : ((T*)shared->scratch[1])[lane];        \
  }                                                                                                               \
  /* No other wait has a rank between these two, so the scratch memory is still this warp's after the second. */  \
  INTERNAL T scan_warp(Operation op, Kind kind, T x, uint width) {                                                \
    const uint members = meet(x);                                                                                 \
    const size_t item = __gpushim_item(), lane = item % WARP_SIZE;                                                \
    if (lane == __builtin_ctz(members)) scan_offers(op, kind, x, width, members, item - lane);                    \
    __gpushim_converge(0);                                                                                        \
    return result_of(exchange(), kind, x, width, __gpushim_item() % WARP_SIZE);                                   \
  }

#endif
EACH_SCALAR(SCAN_WARP, )

#define EACH_KIND(define, ...) \
  define(reduce, __VA_ARGS__) define(scan_inclusive, __VA_ARGS__) define(scan_exclusive, __VA_ARGS__)

// The uniform and the non-uniform functions are the same, since both work on whichever work-items reach them.
#define SCAN(kind, family, op, T) \
  BUILTIN T family##_##kind##_##op(T x) { return scan_warp(OP_##op, KIND_##kind, x, get_max_sub_group_size()); }
#define UNIFORM(op, T) EACH_KIND(SCAN, sub_group, op, T)
#define NON_UNIFORM(op, T)                                                                \
  EACH_KIND(SCAN, sub_group_non_uniform, op, T)                                           \
  BUILTIN T sub_group_clustered_reduce_##op(T x, uint size) {                             \
    return scan_warp(OP_##op, KIND_reduce, x, clamp(size, 1u, get_max_sub_group_size())); \
  }
EACH_SCALAR(UNIFORM, add) EACH_SCALAR(UNIFORM, min) EACH_SCALAR(UNIFORM, max)
EACH_SCALAR(NON_UNIFORM, add) EACH_SCALAR(NON_UNIFORM, mul) EACH_SCALAR(NON_UNIFORM, min) EACH_SCALAR(NON_UNIFORM, max)
EACH_INTEGER(NON_UNIFORM, and) EACH_INTEGER(NON_UNIFORM, or) EACH_INTEGER(NON_UNIFORM, xor)

#define LOGICAL_SCAN(kind, op)                                              \
  BUILTIN int sub_group_non_uniform_##kind##_logical_##op(int predicate) {  \
    return sub_group_non_uniform_##kind##_##op(predicate != 0 ? 1 : 0) & 1; \
  }
#define LOGICAL(op)                                                               \
  EACH_KIND(LOGICAL_SCAN, op)                                                     \
  BUILTIN int sub_group_clustered_reduce_logical_##op(int predicate, uint size) { \
    return sub_group_clustered_reduce_##op(predicate != 0 ? 1 : 0, size);         \
  }
LOGICAL(and) LOGICAL(or) LOGICAL(xor)
