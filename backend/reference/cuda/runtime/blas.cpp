#include "assay/reference/cuda/runtime/blas.h"

#include <cublas_v2.h>

#include "assay/reference/cuda/start.h"

namespace assay::reference::cuda {
namespace {

void check(cublasStatus_t status, const char* action) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(Error::Kind::failed,
                std::string("cuBLAS could not ") + action + ": " + cublasGetStatusString(status));
  }
}

cublasOperation_t operation(BlasLayout layout) {
  return layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

void Blas::multiply(const MatrixProduct& product, const GemmPlan& plan) {
  const bool is_double = product.dtype == Dtype::float64 || product.dtype == Dtype::complex128;
  const cudaDataType type = is_complex(product.dtype) ? (is_double ? CUDA_C_64F : CUDA_C_32F)
                                                      : (is_double ? CUDA_R_64F : CUDA_R_32F);
  AnyElement one;
  const AnyElement zero = {};
  Scalar(1).write(&one, product.dtype);
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    check(cublasCreate(&handle_), "start");
  }
  check(cublasSetStream(handle_, current_stream()), "take the stream");
  // cuBLAS counts in columns, so it is asked for the transposed product. The pedantic compute type
  // rules out TF32.
  check(
      cublasGemmStridedBatchedEx(
          handle_, operation(plan.right), operation(plan.left), static_cast<int>(product.columns),
          static_cast<int>(product.rows), static_cast<int>(product.depth), &one, product.right.data,
          type, plan.right.leading, product.right.batch_stride, product.left.data, type,
          plan.left.leading, product.left.batch_stride, &zero, product.out.data, type,
          plan.out_leading, product.out.batch_stride, static_cast<int>(product.batches),
          is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT),
      "multiply matrices");
}

}  // namespace assay::reference::cuda
