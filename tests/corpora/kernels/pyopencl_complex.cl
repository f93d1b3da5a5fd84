// Each of PyOpenCL's complex functions that is more than a sum, in both widths.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PYOPENCL_DEFINE_CDOUBLE
#include <pyopencl-complex.h>

#define FUNCTIONS(scalar, c)                                                                                        \
  kernel void functions_##scalar(global const scalar* in, global scalar* out) {                                     \
    scalar##4 parts = 2 * vload4(get_global_id(0), in) - 1;                                                         \
    c##_t a = c##_new(parts.x, parts.y), b = c##_new(parts.z, parts.w);                                             \
    c##_t all[] = {c##_mul(a, b), c##_divide(a, b), c##_rdivide(parts.x, b), c##_fma(a, b, a), c##_pow(a, b),       \
                   c##_powr(a, parts.z), c##_rpow(2, b), c##_sqrt(a), c##_exp(a), c##_log(a), c##_sin(a),           \
                   c##_cos(a), c##_tan(a), c##_sinh(a), c##_cosh(a), c##_tanh(a), c##_fromreal(c##_abs(a))};        \
    size_t count = sizeof all / sizeof all[0];                                                                      \
    for (size_t k = 0; k < count; ++k) ((global c##_t*)out)[get_global_id(0) * count + k] = all[k];                 \
  }

FUNCTIONS(float, cfloat)
FUNCTIONS(double, cdouble)
