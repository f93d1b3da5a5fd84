// Tells which options it was built with.
#include "parts/base.h"

#ifndef A
#define A 0
#endif
#ifndef B
#define B 0
#endif
#ifndef real
#define real int
#endif
#ifdef EXTRA
#include "extra.h"
#endif

kernel void report(global int* seen) {
  seen[0] = BASE + 10 * A + B;
#ifdef __FAST_RELAXED_MATH__
  seen[1] = 1;
#endif
}

kernel void fill(real value, global real* values) { values[get_global_id(0)] = value; }

// The product is 1 + 2^-11 + 2^-24, whose last term is kept only if the subtraction is fused with it.
kernel void residue(global float* values) { values[0] = values[0] * values[0] - values[1]; }
