// The relational functions for half. Like an operator, each gives an int of 1 for a scalar that passes, and a short of
// -1 for each lane of a vector that does.

#define RELATIONS(Result, n)                                                           \
  BUILTIN Result##n isequal(half##n x, half##n y) { return x == y; }                   \
  BUILTIN Result##n isnotequal(half##n x, half##n y) { return x != y; }                \
  BUILTIN Result##n isgreater(half##n x, half##n y) { return x > y; }                  \
  BUILTIN Result##n isgreaterequal(half##n x, half##n y) { return x >= y; }            \
  BUILTIN Result##n isless(half##n x, half##n y) { return x < y; }                     \
  BUILTIN Result##n islessequal(half##n x, half##n y) { return x <= y; }               \
  BUILTIN Result##n islessgreater(half##n x, half##n y) { return x < y || x > y; }     \
  BUILTIN Result##n isordered(half##n x, half##n y) { return x == x && y == y; }       \
  BUILTIN Result##n isunordered(half##n x, half##n y) { return x != x || y != y; }     \
  BUILTIN Result##n isnan(half##n x) { return x != x; }                                \
  BUILTIN Result##n isinf(half##n x) { return fabs(x) > HALF_MAX; }                    \
  BUILTIN Result##n isfinite(half##n x) { return fabs(x) <= HALF_MAX; }                \
  BUILTIN Result##n isnormal(half##n x) { return isfinite(x) && fabs(x) >= HALF_MIN; } \
  BUILTIN Result##n signbit(half##n x) { return as_short##n(x) < (short)0; }
RELATIONS(int, )
EACH_VECTOR(RELATIONS, short)

#define SELECTIONS(T, n)                                                            \
  BUILTIN T##n select(T##n a, T##n b, short##n c) { return c ? b : a; }             \
  BUILTIN T##n select(T##n a, T##n b, ushort##n c) { return c ? b : a; }            \
  BUILTIN T##n bitselect(T##n a, T##n b, T##n c) {                                  \
    return as_##T##n(bitselect(as_ushort##n(a), as_ushort##n(b), as_ushort##n(c))); \
  }
EACH_WIDTH(SELECTIONS, half)
