// The built-in functions of the reference build, written from the OpenCL C specification.
#include <opencl-c-base.h>

#define BUILT_IN static __attribute__((overloadable, unused))

// reference.c defines these.
size_t get_global_id(uint axis), get_global_size(uint axis), get_global_offset(uint axis);
size_t get_local_id(uint axis), get_local_size(uint axis), get_group_id(uint axis), get_num_groups(uint axis);
void barrier(uint flags);

// clang-format off
#define FOR_WIDTHS(F, ...) F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)

// T is the type, S and U are the signed and the unsigned integer of its size, and W holds the product of two.
#define VECTOR(N, T, S) \
  BUILT_IN T##N select(T##N a, T##N b, S##N c) { for (int k = 0; k < N; ++k) if (c[k] < 0) a[k] = b[k]; return a; } \
  BUILT_IN T##N vload##N(size_t at, global const T* p) { T##N v; for (int k = 0; k < N; ++k) v[k] = p[at * N + k]; return v; } \
  BUILT_IN void vstore##N(T##N v, size_t at, global T* p) { for (int k = 0; k < N; ++k) p[at * N + k] = v[k]; }

#define INTEGER_VECTOR(N, T) \
  BUILT_IN T##N min(T##N a, T##N b) { for (int k = 0; k < N; ++k) if (b[k] < a[k]) a[k] = b[k]; return a; } \
  BUILT_IN int any(T##N a) { for (int k = 0; k < N; ++k) if (a[k] < 0) return 1; return 0; } \
  BUILT_IN int all(T##N a) { for (int k = 0; k < N; ++k) if (a[k] >= 0) return 0; return 1; }

#define INTEGER(T, S, U, W, LOWEST, HIGHEST) \
  FOR_WIDTHS(VECTOR, T, S) \
  FOR_WIDTHS(INTEGER_VECTOR, T) \
  BUILT_IN T min(T a, T b) { return b < a ? b : a; } \
  BUILT_IN T max(T a, T b) { return b > a ? b : a; } \
  BUILT_IN T clamp(T a, T low, T high) { return min(max(a, low), high); } \
  BUILT_IN T select(T a, T b, T c) { return c ? b : a; } \
  BUILT_IN U abs(T a) { return a < 0 ? -(W)a : a; } \
  BUILT_IN T hadd(T a, T b) { return ((W)a + b) >> 1; } \
  BUILT_IN T mul_hi(T a, T b) { return (W)a * b >> 8 * sizeof(T); } \
  BUILT_IN T add_sat(T a, T b) { W sum = (W)a + b; return sum < LOWEST ? LOWEST : sum > HIGHEST ? HIGHEST : sum; } \
  BUILT_IN T sub_sat(T a, T b) { return a < (W)LOWEST + b ? LOWEST : (W)a - b > HIGHEST ? HIGHEST : (W)a - b; } \
  BUILT_IN T bitselect(T a, T b, T c) { return (a & ~c) | (b & c); } \
  BUILT_IN T popcount(T a) { return __builtin_popcountl((U)a); } \
  BUILT_IN T clz(T a) { return a == 0 ? 8 * sizeof(T) : __builtin_clzl((U)a) - 64 + 8 * sizeof(T); } \
  BUILT_IN T rotate(T a, T b) { uint by = (U)b % (8 * sizeof(T)); return by == 0 ? a : (ulong)(U)a << by | (U)a >> (8 * sizeof(T) - by); }

INTEGER(char, char, uchar, long, CHAR_MIN, CHAR_MAX)
INTEGER(uchar, char, uchar, ulong, 0, UCHAR_MAX)
INTEGER(short, short, ushort, long, SHRT_MIN, SHRT_MAX)
INTEGER(ushort, short, ushort, ulong, 0, USHRT_MAX)
INTEGER(int, int, uint, long, INT_MIN, INT_MAX)
INTEGER(uint, int, uint, ulong, 0, UINT_MAX)
INTEGER(long, long, ulong, __int128, LONG_MIN, LONG_MAX)
INTEGER(ulong, long, ulong, unsigned __int128, 0, ULONG_MAX)

#define REAL(T, S, SUFFIX) \
  FOR_WIDTHS(VECTOR, T, S) \
  BUILT_IN T fabs(T a) { return __builtin_fabs##SUFFIX(a); } \
  BUILT_IN T floor(T a) { return __builtin_floor##SUFFIX(a); } \
  BUILT_IN T ceil(T a) { return __builtin_ceil##SUFFIX(a); } \
  BUILT_IN T rint(T a) { return __builtin_rint##SUFFIX(a); } \
  BUILT_IN T trunc(T a) { return __builtin_trunc##SUFFIX(a); } \
  BUILT_IN T sqrt(T a) { return __builtin_sqrt##SUFFIX(a); }

REAL(float, int, f)
REAL(double, long, )

// One work-item runs at a time, so these need not be atomic.
#define ATOMIC(NAME, RESULT) \
  BUILT_IN uint atomic_##NAME(global uint* p, uint v) { uint old = *p; *p = RESULT; return old; } \
  BUILT_IN uint atomic_##NAME(local uint* p, uint v) { uint old = *p; *p = RESULT; return old; }

ATOMIC(add, old + v) ATOMIC(sub, old - v) ATOMIC(xor, old ^ v) ATOMIC(or, old | v) ATOMIC(max, max(old, v)) ATOMIC(xchg, v)
BUILT_IN uint atomic_cmpxchg(global uint* p, uint expected, uint v) { return atomic_xchg(p, *p == expected ? v : *p); }
#define atomic_inc(p) atomic_add(p, 1)
// clang-format on
