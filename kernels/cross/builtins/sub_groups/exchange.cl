// How the work-items of a warp meet and pass values to each other. All the other files build on this one.
//
// A warp is 32 consecutive work-items, on the host too, and a lane is a position in it. A sub-group is a whole warp,
// unless the kernel asks for a smaller size. ../../passes/sub_groups.hpp describes the placeholders.
#define WARP_SIZE 32
#define WHOLE_WARP 0xffffffffu

uint __gpushim_converge(uint rank);
uint __gpushim_sub_group_size(void);

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define IF_HALF(...) __VA_ARGS__
#else
#define IF_HALF(...)
#endif
#define EACH_FLOATING(define, ...) EACH_REAL(define, __VA_ARGS__) IF_HALF(define(__VA_ARGS__, half))
#define EACH_SCALAR(define, ...) EACH_INTEGER(define, __VA_ARGS__) EACH_FLOATING(define, __VA_ARGS__)

// Values travel as their bits. from_bits() takes the type of its result from its second argument.
#define BITS(T, Unsigned)                                               \
  INTERNAL ulong to_bits(T x) { return __builtin_astype(x, Unsigned); } \
  INTERNAL T from_bits(ulong bits, T like) { return __builtin_astype((Unsigned)bits, T); }
BITS(char, uchar) BITS(uchar, uchar) BITS(short, ushort) BITS(ushort, ushort) BITS(int, uint) BITS(uint, uint)
BITS(long, ulong) BITS(ulong, ulong) BITS(float, uint) BITS(double, ulong) IF_HALF(BITS(half, ushort))

// The mask of lanes 0 to count - 1, where count is 1 to 32.
INTERNAL uint lowest_lanes(uint count) { return WHOLE_WARP >> (WARP_SIZE - count); }

INTERNAL uint linear_id(uint x, uint y, uint z) {
  return (z * (uint)get_local_size(1) + y) * (uint)get_local_size(0) + x;
}
INTERNAL uint own_linear_id(void) { return linear_id(get_local_id(0), get_local_id(1), get_local_id(2)); }
INTERNAL uint work_group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// Both targets provide these:
// - meet(x) waits for the other lanes that reach the same call, offers them x, and returns their mask: the members.
// - take(members, x, lane) follows meet(x), and returns the x of that lane.
// - warp_ballot(condition) is a meeting that returns the mask of the members whose condition is true.
#ifdef GPUSHIM_PTX

INTERNAL uint own_lane(void) { return __nvvm_read_ptx_sreg_laneid(); }

#define EXCHANGE(unused, T)                                                                      \
  INTERNAL uint meet(T x) { return __gpushim_converge(0); }                                      \
  INTERNAL T take(uint members, T x, uint lane) {                                                \
    const uint2 words = as_uint2(to_bits(x));                                                    \
    uint2 taken = (uint2)(__nvvm_shfl_sync_idx_i32(members, words.x, lane, WARP_SIZE - 1), 0);   \
    if (sizeof x > 4) taken.y = __nvvm_shfl_sync_idx_i32(members, words.y, lane, WARP_SIZE - 1); \
    return from_bits(as_ulong(taken), x);                                                        \
  }
EACH_SCALAR(EXCHANGE, )

INTERNAL uint warp_ballot(bool condition) { return __nvvm_vote_ballot_sync(__gpushim_converge(0), condition); }

#else

// The Exchange of ../../work_item_state.hpp, which describes the members.
typedef struct {
  ulong offers[1024];
  ulong received[WARP_SIZE];
  ulong scratch[2][WARP_SIZE];
  uint members;
  uint ballot;
  uint live_lanes[WARP_SIZE];
  uint first_live_item;
  uint unused[29];
  uint ranks[1024];
} Exchange;

// A region is given these two anew, so their results must not be kept across a wait.
char* __gpushim_frames(void);
size_t __gpushim_item(void);
INTERNAL Exchange* exchange(void) { return (Exchange*)__gpushim_frames() - 1; }

INTERNAL uint own_lane(void) { return own_linear_id() % WARP_SIZE; }

#define EXCHANGE(unused, T)                            \
  INTERNAL uint meet(T x) {                            \
    exchange()->offers[__gpushim_item()] = to_bits(x); \
    __gpushim_converge(0);                             \
    return exchange()->members;                        \
  }                                                    \
  INTERNAL T take(uint members, T x, uint lane) { return from_bits(exchange()->received[lane % WARP_SIZE], x); }
EACH_SCALAR(EXCHANGE, )

INTERNAL uint warp_ballot(bool condition) {
  meet((uint)condition);
  return exchange()->ballot;
}

#endif

// The lane of the sub-group's first work-item.
INTERNAL uint first_lane(void) { return own_lane() & -__gpushim_sub_group_size(); }

// The sub-group's part of a mask of lanes, with its first work-item as bit 0.
INTERNAL uint own_part(uint lanes) { return lanes >> first_lane() & lowest_lanes(__gpushim_sub_group_size()); }
