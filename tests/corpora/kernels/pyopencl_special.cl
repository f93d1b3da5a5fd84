// PyOpenCL's special functions, over ranges that reach each of their expansions.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PYOPENCL_DEFINE_CDOUBLE
#include <pyopencl-complex.h>
#include <pyopencl-bessel-j-complex.cl>
#include <pyopencl-bessel-y.cl>
#include <pyopencl-hankel-complex.cl>

kernel void bessel_first_kind(global const double* in, global double* out) {
  size_t i = get_global_id(0);
  double x = 40 * in[i];
  vstore3((double3)(bessel_j0(x), bessel_j1(x), bessel_jv(i % 12 / 2.0, x)), i, out);
}

kernel void bessel_second_kind(global const double* in, global double* out) {
  size_t i = get_global_id(0);
  out[i] = bessel_yn(i % 6, 20 * in[i]);
}

kernel void airy_functions(global const double* in, global double* out) {
  double values[4];
  airy(20 * in[get_global_id(0)] - 12, values, values + 1, values + 2, values + 3);
  vstore4(vload4(0, values), get_global_id(0), out);
}

kernel void complex_bessel_and_hankel(global const double2* in, global double8* out) {
  size_t i = get_global_id(0);
  cdouble_t z = cdouble_new(25 * in[i].x, 6 * in[i].y - 3), j, next, h0, h1;
  bessel_j_complex(i % 5, z, &j, &next);
  hankel_01_complex(z, &h0, &h1, 1);
  out[i] = (double8)(j.real, j.imag, next.real, next.imag, h0.real, h0.imag, h1.real, h1.imag);
}
