// Host loops in place of the cuBLAS calls that slant-bench makes, for runs in the simulator.
#include <cublas_v2.h>

#include <complex>

#include "contract.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
struct cublasContext {};

namespace {

using namespace slant::stand_ins;

Registry<cublasContext> handles;

template <class Body>
cublasStatus_t call(const char* function, cublasHandle_t handle, const Body& body) {
  return checked_call(function, CUBLAS_STATUS_INVALID_VALUE, [&] {
    handles[handle];
    body();
  });
}

template <class T>
std::span<T> vector(const void* pointer, int count, int increment) {
  require(count >= 0, "a size is negative");
  require(increment == 1, "the stand-in knows an increment of 1 only");
  return device_array<T>(pointer, count);
}

double conjugate(double x) {
  return x;
}

std::complex<double> conjugate(std::complex<double> z) {
  return std::conj(z);
}

template <class T>
void gemv(cublasOperation_t op, int m, int n, const void* alpha_pointer, const void* a_pointer,
          int lda, const void* x_pointer, int incx, const void* beta_pointer, void* y_pointer,
          int incy) {
  require(m > 0 && n > 0, "the stand-in takes no empty matrix");
  require(lda >= m, "lda must be at least m");
  const bool plain = op == CUBLAS_OP_N;
  require(plain || op == CUBLAS_OP_T || op == CUBLAS_OP_C, "no such operation");
  const auto a = device_array<T>(a_pointer, std::int64_t{lda} * (n - 1) + m);
  const auto x = vector<T>(x_pointer, plain ? n : m, incx);
  const auto y = vector<T>(y_pointer, plain ? m : n, incy);
  require(
      !overlap(std::as_bytes(y), std::as_bytes(a)) && !overlap(std::as_bytes(y), std::as_bytes(x)),
      "y overlaps an input");

  const T alpha = host_scalar<T>(alpha_pointer);
  const T beta = host_scalar<T>(beta_pointer);
  const auto stride = static_cast<std::size_t>(lda);
  for (std::size_t i = 0; i < y.size(); ++i) {
    T sum{};
    for (std::size_t k = 0; k < x.size(); ++k) {
      const T entry = plain ? a[k * stride + i] : a[i * stride + k];
      sum += (op == CUBLAS_OP_C ? conjugate(entry) : entry) * x[k];
    }
    y[i] = beta == T{} ? alpha * sum : alpha * sum + beta * y[i];
  }
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : "the stand-in refused the call";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return checked_call(__func__, CUBLAS_STATUS_INVALID_VALUE, [&] { handles.create(handle, {}); });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return call(__func__, handle, [&] { handles.destroy(handle); });
}

// A view of device memory finishes the work of every stream, so the stream need not be kept.
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t /*stream*/) {
  return call(__func__, handle, [] {});
}

cublasStatus_t cublasDdot(cublasHandle_t handle, int n, const double* x, int incx, const double* y,
                          int incy, double* result) {
  return call(__func__, handle, [&] {
    require(result != nullptr, "the place for the result is null");
    const auto left = vector<double>(x, n, incx);
    const auto right = vector<double>(y, n, incy);
    *result = 0;
    for (std::size_t i = 0; i < left.size(); ++i) *result += left[i] * right[i];
  });
}

cublasStatus_t cublasDscal(cublasHandle_t handle, int n, const double* alpha, double* x, int incx) {
  return call(__func__, handle, [&] {
    for (double& element : vector<double>(x, n, incx)) element *= host_scalar<double>(alpha);
  });
}

cublasStatus_t cublasDaxpy(cublasHandle_t handle, int n, const double* alpha, const double* x,
                           int incx, double* y, int incy) {
  return call(__func__, handle, [&] {
    const auto from = vector<double>(x, n, incx);
    const auto to = vector<double>(y, n, incy);
    for (std::size_t i = 0; i < to.size(); ++i) to[i] += host_scalar<double>(alpha) * from[i];
  });
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t op, int m, int n,
                           const double* alpha, const double* a, int lda, const double* x, int incx,
                           const double* beta, double* y, int incy) {
  return call(__func__, handle,
              [&] { gemv<double>(op, m, n, alpha, a, lda, x, incx, beta, y, incy); });
}

cublasStatus_t cublasZgemv(cublasHandle_t handle, cublasOperation_t op, int m, int n,
                           const cuDoubleComplex* alpha, const cuDoubleComplex* a, int lda,
                           const cuDoubleComplex* x, int incx, const cuDoubleComplex* beta,
                           cuDoubleComplex* y, int incy) {
  return call(__func__, handle,
              [&] { gemv<std::complex<double>>(op, m, n, alpha, a, lda, x, incx, beta, y, incy); });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
