// Compiles only if our declarations of cuBLAS and cuSOLVER, or with CLBLAST those of CLBlast, agree with their headers.
#include "loader/blas/libraries.hpp"

#ifdef CLBLAST
#include <clblast_c.h>
#else
#include <cublas_v2.h>
#include <cusolverDn.h>
// cublas_v2.h defines these as macros for their _v2 names, and the lists add that suffix themselves.
#undef cublasCreate
#undef cublasSetStream
#undef cublasSgemm
#undef cublasDgemm
#endif

#include "signature_check.hpp"

#define CHECK_CONSTANT(name, value) static_assert(int(::name) == value, "differs: " #name);

namespace shim::blas {
#ifdef CLBLAST
GPUSHIM_CLBLAST_FUNCTIONS(CHECK_FUNCTION)
GPUSHIM_CLBLAST_CONSTANTS(CHECK_CONSTANT)
#else
GPUSHIM_CUBLAS_FUNCTIONS(CHECK_FUNCTION)
GPUSHIM_CUSOLVER_FUNCTIONS(CHECK_FUNCTION)
GPUSHIM_CUDA_ALGEBRA_CONSTANTS(CHECK_CONSTANT)
#endif
}  // namespace shim::blas
