// OpenCL C 2.0's work-group functions. Each warp is scanned as in reductions.cl, and then the warps' totals are
// combined from first to last. Work-items that have returned take no part.
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)

#ifdef GPUSHIM_PTX

// Every function ends with a barrier, so that the next one may write this at once.
typedef struct {
  ulong totals[WARP_SIZE];
  uint live_warps;
} GroupScratch;

local char* __gpushim_group_scratch(void);
INTERNAL local GroupScratch* group_scratch(void) { return (local GroupScratch*)__gpushim_group_scratch(); }

#define GROUP_EXCHANGE(unused, T)                                                         \
  INTERNAL T scan_group(Operation op, Kind kind, T x) {                                   \
    local GroupScratch* scratch = group_scratch();                                        \
    const uint members = meet(x), warp = own_linear_id() / WARP_SIZE;                     \
    T total;                                                                              \
    const T prefix = scan_met(op, kind, x, WARP_SIZE, members, &total);                   \
    const bool leads_warp = own_lane() == __builtin_ctz(members);                         \
    if (leads_warp) {                                                                     \
      scratch->totals[warp] = to_bits(total);                                             \
      scratch->live_warps = 0;                                                            \
    }                                                                                     \
    SYNCHRONIZE();                                                                        \
    if (leads_warp) atomic_or(&scratch->live_warps, 1u << warp);                          \
    SYNCHRONIZE();                                                                        \
    T earlier = identity(op, x);                                                          \
    const uint wanted = kind == KIND_reduce ? WHOLE_WARP : (1u << warp) - 1;              \
    for (uint rest = scratch->live_warps & wanted; rest != 0; rest &= rest - 1) {         \
      earlier = combine(op, earlier, from_bits(scratch->totals[__builtin_ctz(rest)], x)); \
    }                                                                                     \
    SYNCHRONIZE();                                                                        \
    return kind == KIND_reduce ? earlier : combine(op, earlier, prefix);                  \
  }                                                                                       \
  INTERNAL T value_in_group(T x, uint item) {                                             \
    if (own_linear_id() == item) group_scratch()->totals[0] = to_bits(x);                 \
    SYNCHRONIZE();                                                                        \
    const T value = from_bits(group_scratch()->totals[0], x);                             \
    SYNCHRONIZE();                                                                        \
    return value;                                                                         \
  }

#else

// Between the two barriers, one work-item does the work of the whole work-group.
#define GROUP_EXCHANGE(unused, T)                                                                               \
  INTERNAL T scan_all_offers(Operation op, Kind kind, T like) {                                                 \
    T earlier = identity(op, like);                                                                             \
    Exchange* shared = exchange();                                                                              \
    _Pragma("nounroll") for (uint first = 0; first < work_group_size(); first += WARP_SIZE) {                   \
      const T total = scan_offers(op, kind, like, WARP_SIZE, shared->live_lanes[first / WARP_SIZE], first);     \
      if (kind != KIND_reduce) EACH_LANE(WARP_SIZE) {                                                           \
        shared->offers[first + i] = to_bits(combine(op, earlier, result_of(shared, kind, like, WARP_SIZE, i))); \
      }                                                                                                         \
      earlier = combine(op, earlier, total);                                                                    \
    }                                                                                                           \
    return earlier;                                                                                             \
  }                                                                                                             \
  INTERNAL T scan_group(Operation op, Kind kind, T x) {                                                         \
    exchange()->offers[__gpushim_item()] = to_bits(x);                                                          \
    SYNCHRONIZE();                                                                                              \
    const bool leads_group = __gpushim_item() == exchange()->first_live_item;                                   \
    if (leads_group) exchange()->received[0] = to_bits(scan_all_offers(op, kind, x));                           \
    SYNCHRONIZE();                                                                                              \
    return from_bits(kind == KIND_reduce ? exchange()->received[0] : exchange()->offers[__gpushim_item()], x);  \
  }                                                                                                             \
  INTERNAL T value_in_group(T x, uint item) {                                                                   \
    exchange()->offers[__gpushim_item()] = to_bits(x);                                                          \
    SYNCHRONIZE();                                                                                              \
    const T value = from_bits(exchange()->offers[item % 1024], x);                                              \
    SYNCHRONIZE();                                                                                              \
    return value;                                                                                               \
  }

#endif

#define GROUP_SCAN(kind, op, T) \
  BUILTIN T work_group_##kind##_##op(T x) { return scan_group(OP_##op, KIND_##kind, x); }
#define GROUP_FUNCTIONS(unused, T)                                                                          \
  GROUP_EXCHANGE(, T)                                                                                       \
  EACH_KIND(GROUP_SCAN, add, T) EACH_KIND(GROUP_SCAN, min, T) EACH_KIND(GROUP_SCAN, max, T)                 \
  BUILTIN T work_group_broadcast(T a, size_t x) { return value_in_group(a, x); }                            \
  BUILTIN T work_group_broadcast(T a, size_t x, size_t y) { return value_in_group(a, linear_id(x, y, 0)); } \
  BUILTIN T work_group_broadcast(T a, size_t x, size_t y, size_t z) { return value_in_group(a, linear_id(x, y, z)); }
GROUP_FUNCTIONS(, int) GROUP_FUNCTIONS(, uint) GROUP_FUNCTIONS(, long) GROUP_FUNCTIONS(, ulong)
EACH_FLOATING(GROUP_FUNCTIONS, )

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0 ? 1 : 0); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0 ? 1 : 0); }
