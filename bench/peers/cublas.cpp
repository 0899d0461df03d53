#include <cublas_v2.h>
#include <fmt/core.h>

#include "peers/vendors.hpp"
#include "slant/error.hpp"

namespace slant::bench {
namespace {

void check(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(fmt::format("{} failed: {}", call, cublasGetStatusString(status)));
  }
}

class Cublas final : public Blas {
public:
  explicit Cublas(const Device& device) {
    cublasHandle_t raw = nullptr;
    check(cublasCreate(&raw), "cublasCreate");
    handle_.reset(raw);
    check(cublasSetStream(raw, device.stream()), "cublasSetStream");
  }

  double dot(int count, const double* x, const double* y) override {
    double result = 0;
    check(cublasDdot(handle_.get(), count, x, 1, y, 1, &result), "cublasDdot");
    return result;
  }

  void scale(int count, double alpha, double* x) override {
    check(cublasDscal(handle_.get(), count, &alpha, x, 1), "cublasDscal");
  }

  void axpy(int count, double alpha, const double* x, double* y) override {
    check(cublasDaxpy(handle_.get(), count, &alpha, x, 1, y, 1), "cublasDaxpy");
  }

  void gemv(Transpose op, double alpha, DenseMatrix<double> a, const double* x, double beta,
            double* y) override {
    check(cublasDgemv(handle_.get(), op == Transpose::no ? CUBLAS_OP_N : CUBLAS_OP_T, a.rows,
                      a.cols, &alpha, a.data, a.stride, x, 1, &beta, y, 1),
          "cublasDgemv");
  }

  void gemv(Transpose op, Complex alpha, DenseMatrix<Complex> a, const Complex* x, Complex beta,
            Complex* y) override {
    const cuDoubleComplex aligned_alpha{alpha.real(), alpha.imag()};
    const cuDoubleComplex aligned_beta{beta.real(), beta.imag()};
    check(cublasZgemv(handle_.get(), op == Transpose::no ? CUBLAS_OP_N : CUBLAS_OP_C, a.rows,
                      a.cols, &aligned_alpha, reinterpret_cast<const cuDoubleComplex*>(a.data),
                      a.stride, reinterpret_cast<const cuDoubleComplex*>(x), 1, &aligned_beta,
                      reinterpret_cast<cuDoubleComplex*>(y), 1),
          "cublasZgemv");
  }

private:
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> handle_{nullptr, cublasDestroy};
};

}  // namespace

std::unique_ptr<Blas> make_cublas(const Device& device) {
  return std::make_unique<Cublas>(device);
}

}  // namespace slant::bench
