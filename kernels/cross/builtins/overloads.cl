// Macros that define a built-in function for every type and vector width.
// This folder is joined into one source, in the order of embedded/compressed_texts.txt, so its files need no #include.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// BUILTIN is for a function of OpenCL C, and INTERNAL for one that only these files call.
#define BUILTIN __attribute__((overloadable, always_inline))
#define INTERNAL static __attribute__((overloadable, always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// Each of these calls the macro `define` with the other arguments and then a width or a type.
// A scalar's width is empty.
#define EACH_VECTOR(define, ...) \
  define(__VA_ARGS__, 2) define(__VA_ARGS__, 3) define(__VA_ARGS__, 4) define(__VA_ARGS__, 8) define(__VA_ARGS__, 16)
#define EACH_WIDTH(define, ...) define(__VA_ARGS__, ) EACH_VECTOR(define, __VA_ARGS__)
#define EACH_REAL(define, ...) define(__VA_ARGS__, float) define(__VA_ARGS__, double)
#define EACH_INTEGER(define, ...)                                                                             \
  define(__VA_ARGS__, char) define(__VA_ARGS__, uchar) define(__VA_ARGS__, short) define(__VA_ARGS__, ushort) \
  define(__VA_ARGS__, int) define(__VA_ARGS__, uint) define(__VA_ARGS__, long) define(__VA_ARGS__, ulong)

// Casts each lane of a vector, or a scalar.
#define CAST(T, n, x) CAST_##n(x, T##n)
#define CAST_(x, T) ((T)(x))
#define CAST_2 __builtin_convertvector
#define CAST_3 __builtin_convertvector
#define CAST_4 __builtin_convertvector
#define CAST_8 __builtin_convertvector
#define CAST_16 __builtin_convertvector

// A vector form calls the scalar form for each lane. For a GPU the loop is unrolled, so that the lanes stay in
// registers. For a CPU it is left to the loop vectoriser, which handles a whole function where the SLP vectoriser gives
// up halfway. The pragma makes that happen before the work-item loop is added, so that no inner loop of one iteration
// remains.
#ifdef GPUSHIM_PTX
#define EACH_LANE(n) _Pragma("unroll") for (int i = 0; i < n; ++i)
#else
#define EACH_LANE(n) _Pragma("clang loop vectorize(enable) unroll(disable)") for (int i = 0; i < (n == 3 ? 4 : n); ++i)
#endif
#define LANE(T, vector) ((T*)&vector)[i]

// A vector of three takes the room of four. This gives the fourth lane a value, so that EACH_LANE may run over it.
#define PADDED(n, x) PADDED_##n(x)
#define PADDED_(x) x
#define PADDED_2(x) x
#define PADDED_3(x) x.xyzz
#define PADDED_4(x) x
#define PADDED_8(x) x
#define PADDED_16(x) x

#define VECTOR_UNARY(name, T, n)                  \
  BUILTIN T##n name(T##n x) {                     \
    __auto_type xs = PADDED(n, x);                \
    EACH_LANE(n) LANE(T, xs) = name(LANE(T, xs)); \
    return *(T##n*)&xs;                           \
  }
#define VECTOR_BINARY(name, T, Y, n)                           \
  BUILTIN T##n name(T##n x, Y##n y) {                          \
    __auto_type xs = PADDED(n, x);                             \
    __auto_type ys = PADDED(n, y);                             \
    EACH_LANE(n) LANE(T, xs) = name(LANE(T, xs), LANE(Y, ys)); \
    return *(T##n*)&xs;                                        \
  }
#define VECTOR_WITH_OUTPUT(name, T, Out, n)                         \
  BUILTIN T##n name(T##n x, private Out##n* out) {                  \
    __auto_type xs = PADDED(n, x);                                  \
    __auto_type outs = PADDED(n, ((Out##n)0));                      \
    EACH_LANE(n) LANE(T, xs) = name(LANE(T, xs), &LANE(Out, outs)); \
    *out = *(Out##n*)&outs;                                         \
    return *(T##n*)&xs;                                             \
  }
#define OUTPUT_IN(space, name, T, Out, n)        \
  BUILTIN T##n name(T##n x, space Out##n* out) { \
    Out##n value;                                \
    x = name(x, &value);                         \
    *out = value;                                \
    return x;                                    \
  }

// These define the vector forms of a scalar function: of T name(T), T name(T, T), T name(T, int) and
// T name(T, private Out*). The last also defines the forms whose output is in global or local memory.
#define VECTORIZE_1(name, T) EACH_VECTOR(VECTOR_UNARY, name, T)
#define VECTORIZE_2(name, T) EACH_VECTOR(VECTOR_BINARY, name, T, T)
#define VECTORIZE_WITH_INT(name, T) EACH_VECTOR(VECTOR_BINARY, name, T, int)
#define VECTORIZE_WITH_OUTPUT(name, T, Out)     \
  EACH_VECTOR(VECTOR_WITH_OUTPUT, name, T, Out) \
  EACH_WIDTH(OUTPUT_IN, global, name, T, Out) EACH_WIDTH(OUTPUT_IN, local, name, T, Out)
