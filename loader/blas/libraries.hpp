// The functions of cuBLAS, cuSOLVER, CLBlast and the system's BLAS that gpushim calls, and the loaded libraries.
#pragma once

#include "loader/cuda/types.hpp"
#include "loader/opencl/driver.hpp"

struct cublasContext;
struct cusolverDnContext;

// clang-format off
#define GPUSHIM_CUBLAS_GEMM(X, name, real) \
  X(int, name, v2, required, \
    (cublasHandle_t handle, int transa, int transb, int M, int N, int K, const real* alpha, const real* A, int lda, \
     const real* B, int ldb, const real* beta, real* C, int ldc))
#define GPUSHIM_CUBLAS_FUNCTIONS(X) \
  X(int, cublasGetProperty, bare, required, (int type, Out<int> value)) \
  X(int, cublasCreate, v2, required, (Out<cublasHandle_t> handle)) \
  X(int, cublasSetStream, v2, required, (cublasHandle_t handle, CUstream streamId)) \
  GPUSHIM_CUBLAS_GEMM(X, cublasSgemm, float) \
  GPUSHIM_CUBLAS_GEMM(X, cublasDgemm, double)

#define GPUSHIM_CUSOLVER_ROUTINES(X, prefix, real) \
  X(int, prefix##getrf_bufferSize, bare, required, \
    (cusolverDnHandle_t handle, int M, int N, real* A, int lda, Out<int> Lwork)) \
  X(int, prefix##getrf, bare, required, \
    (cusolverDnHandle_t handle, int M, int N, real* A, int lda, real* Workspace, int* devIpiv, int* devInfo)) \
  X(int, prefix##getrs, bare, required, \
    (cusolverDnHandle_t handle, int trans, int N, int nrhs, const real* A, int lda, const int* devIpiv, real* B, \
     int ldb, int* devInfo)) \
  X(int, prefix##potrf_bufferSize, bare, required, \
    (cusolverDnHandle_t handle, int uplo, int N, real* A, int lda, Out<int> Lwork)) \
  X(int, prefix##potrf, bare, required, \
    (cusolverDnHandle_t handle, int uplo, int N, real* A, int lda, real* Workspace, int Lwork, int* devInfo))
#define GPUSHIM_CUSOLVER_FUNCTIONS(X) \
  X(int, cusolverGetProperty, bare, required, (int type, Out<int> value)) \
  X(int, cusolverDnCreate, bare, required, (Out<cusolverDnHandle_t> handle)) \
  X(int, cusolverDnSetStream, bare, required, (cusolverDnHandle_t handle, CUstream streamId)) \
  GPUSHIM_CUSOLVER_ROUTINES(X, cusolverDnS, float) \
  GPUSHIM_CUSOLVER_ROUTINES(X, cusolverDnD, double)

#define GPUSHIM_CLBLAST_GEMM(X, name, real) \
  X(int, name, bare, required, \
    (int layout, int a_transpose, int b_transpose, size_t M, size_t N, size_t K, real alpha, cl_mem a_buffer, \
     size_t a_offset, size_t a_ld, cl_mem b_buffer, size_t b_offset, size_t b_ld, real beta, cl_mem c_buffer, \
     size_t c_offset, size_t c_ld, cl_command_queue* queue, cl_event* event))
#define GPUSHIM_CLBLAST_FUNCTIONS(X) \
  GPUSHIM_CLBLAST_GEMM(X, CLBlastSgemm, float) \
  GPUSHIM_CLBLAST_GEMM(X, CLBlastDgemm, double)

// These use Fortran's calling convention: every argument is passed by address, and the length of each string follows at
// the end. The LAPACK routines are optional, because a BLAS may come without them.
#define GPUSHIM_BLAS_ROUTINES(X, prefix, real) \
  X(void, prefix##gemm_, bare, required, \
    (const char* transa, const char* transb, In<int> M, In<int> N, In<int> K, const real* alpha, const real* A, \
     In<int> lda, const real* B, In<int> ldb, const real* beta, real* C, In<int> ldc, size_t transa_length, \
     size_t transb_length)) \
  X(void, prefix##getrf_, bare, optional, (In<int> M, In<int> N, real* A, In<int> lda, int* ipiv, Out<int> info)) \
  X(void, prefix##getrs_, bare, optional, \
    (const char* trans, In<int> N, In<int> nrhs, const real* A, In<int> lda, const int* ipiv, real* B, In<int> ldb, \
     Out<int> info, size_t trans_length)) \
  X(void, prefix##potrf_, bare, optional, \
    (const char* uplo, In<int> N, real* A, In<int> lda, Out<int> info, size_t uplo_length))
#define GPUSHIM_BLAS_FUNCTIONS(X) GPUSHIM_BLAS_ROUTINES(X, s, float) GPUSHIM_BLAS_ROUTINES(X, d, double)

#define GPUSHIM_CUBLAS_STATUSES(X) \
  X(CUBLAS_STATUS_SUCCESS, 0) X(CUBLAS_STATUS_NOT_INITIALIZED, 1) X(CUBLAS_STATUS_ALLOC_FAILED, 3) \
  X(CUBLAS_STATUS_INVALID_VALUE, 7) X(CUBLAS_STATUS_ARCH_MISMATCH, 8) X(CUBLAS_STATUS_EXECUTION_FAILED, 13) \
  X(CUBLAS_STATUS_INTERNAL_ERROR, 14) X(CUBLAS_STATUS_NOT_SUPPORTED, 15)
#define GPUSHIM_CUSOLVER_STATUSES(X) \
  X(CUSOLVER_STATUS_SUCCESS, 0) X(CUSOLVER_STATUS_NOT_INITIALIZED, 1) X(CUSOLVER_STATUS_ALLOC_FAILED, 2) \
  X(CUSOLVER_STATUS_INVALID_VALUE, 3) X(CUSOLVER_STATUS_ARCH_MISMATCH, 4) X(CUSOLVER_STATUS_EXECUTION_FAILED, 6) \
  X(CUSOLVER_STATUS_INTERNAL_ERROR, 7) X(CUSOLVER_STATUS_NOT_SUPPORTED, 9)
#define GPUSHIM_CUDA_ALGEBRA_CONSTANTS(X) \
  GPUSHIM_CUBLAS_STATUSES(X) GPUSHIM_CUSOLVER_STATUSES(X) \
  X(CUBLAS_OP_N, 0) X(CUBLAS_OP_T, 1) X(CUBLAS_FILL_MODE_LOWER, 0) X(MAJOR_VERSION, 0) X(MINOR_VERSION, 1)
#define GPUSHIM_CLBLAST_CONSTANTS(X) \
  X(CLBlastSuccess, 0) X(CLBlastLayoutColMajor, 102) X(CLBlastTransposeNo, 111) X(CLBlastTransposeYes, 112)
// clang-format on

namespace shim::blas {

using cuda::CUstream;
using loader::In;
using loader::Out;
using cublasHandle_t = cublasContext*;
using cusolverDnHandle_t = cusolverDnContext*;

#define GPUSHIM_DEFINE_CONSTANT(name, value) inline constexpr int name = value;
GPUSHIM_CUDA_ALGEBRA_CONSTANTS(GPUSHIM_DEFINE_CONSTANT)
GPUSHIM_CLBLAST_CONSTANTS(GPUSHIM_DEFINE_CONSTANT)
#undef GPUSHIM_DEFINE_CONSTANT

struct Cublas {
  GPUSHIM_CUBLAS_FUNCTIONS(GPUSHIM_DECLARE_FUNCTION)
  loader::Report report;
};

struct Cusolver {
  GPUSHIM_CUSOLVER_FUNCTIONS(GPUSHIM_DECLARE_FUNCTION)
  loader::Report report;
};

struct ClBlast {
  GPUSHIM_CLBLAST_FUNCTIONS(GPUSHIM_DECLARE_FUNCTION)
  loader::Report report;
};

struct Blas {
  GPUSHIM_BLAS_FUNCTIONS(GPUSHIM_DECLARE_FUNCTION)
  loader::Report report;
  bool is_tuned = false;  // false for the reference BLAS, which is slower than gpushim's own code
};

// When to use these libraries. parse_use() parses a value of GPUSHIM_VENDOR_LIBRARIES, and use() parses its current
// value. Both fail with invalid_argument.
enum class Use { automatic, never, always };
Use parse_use(std::string_view setting);
Use use();

// Each searches on its first call. cublas() and cusolver() also open the CUDA driver, since they must not be newer.
const Cublas& cublas();
const Cusolver& cusolver();
const ClBlast& clblast();
const Blas& system_blas();

// Searches for "cublas", "cusolver", "clblast" or "blas", and gives the report. Any other name gives null.
const loader::Report* report_of(std::string_view name);

std::string cublas_status_name(int status);
std::string cusolver_status_name(int status);

}  // namespace shim::blas
